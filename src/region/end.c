/* SPDX-License-Identifier: MIT */
/* The slow path of an end: finding the call that it belongs to. The recorder is held on entry. */
#include "region/progress.h"

struct selfmon_site smi_no_site;

/* What an end is looking for: a scope, or else a name. */
struct wanted {
	struct selfmon_scope *scope;
	struct selfmon_site *site;
	struct smi_given name; /* without its hash */
};

static bool is_wanted(const struct smi_node *node, const struct wanted *wanted)
{
	return wanted->scope ? node->scope == wanted->scope
			     : smi_name_is(node->rest->name, &wanted->name);
}

/* Looks no further out than the task that a node is in. */
static struct smi_node *find_open(const struct smi_recorder *recorder, struct smi_node *node,
				  const struct wanted *wanted)
{
	while (smi_is_plain(recorder, node) && !is_wanted(node, wanted))
		node = node->parent;
	return smi_is_plain(recorder, node) ? node : NULL;
}

static void count_stray(struct smi_recorder *recorder, const struct smi_given *name)
{
	struct smi_node *node = smi_node_find(recorder, recorder->strays, 0, name);

	if (!node && smi_node_fits(recorder, name, false))
		node = smi_node_get(recorder, recorder->strays, name);
	if (node)
		node->steps += 2;
	else
		smi_drop(recorder, SMI_DROP_LIMIT);
}

/*
 * A zeroed node is from before a fork. An end by name is not unmatched while regions are off, as
 * its begin was skipped.
 */
static void end_not_open(struct smi_recorder *recorder, const struct wanted *wanted)
{
	const struct smi_node *node = wanted->scope ? wanted->scope->node : NULL;
	struct smi_given name;

	if (wanted->scope && !(node && node->rest))
		return;
	name = node ? smi_given_of(node->rest->name)
		    : smi_give(wanted->name.text, wanted->name.length);
	if (smi_end_detached(recorder, node && wanted->scope != &node->own ? wanted->scope : NULL,
			     &name))
		return;
	if (node && wanted->scope != &node->own && node->rest->recorder != recorder)
		smi_end_foreign(recorder, wanted->scope);
	else if (node || selfmon_is_on_())
		count_stray(recorder, &name);
}

/* A call that was suspended with its task lasts for all that time, and so does its parent. */
static void add_time_suspended(const struct smi_recorder *recorder, struct smi_progress *call,
			       struct smi_node *parent)
{
	const struct smi_track *wall = &recorder->tracks[0];
	uint64_t more = smi_growth(call->start_ns + call->quiet_ns + call->parts[0].total.value,
				   wall->raw.value - wall->late);

	call->parts[0].total.value += more;
	parent->series[smi_series_of(0)].nested.now += more;
}

void smi_end_call(struct smi_recorder *recorder, struct smi_node *node)
{
	struct smi_progress *call;

	if (recorder->at != node)
		smi_detach_inside(recorder, node, false);
	if (smi_is_quiet(recorder, node) && !node->rest->carried && smi_has_row_room(recorder)) {
		smi_record_quiet(recorder);
	} else {
		bool measured = smi_state_of(node) != SMI_UNMEASURED;

		if (measured)
			smi_totals_update(recorder);
		smi_progress_clear(recorder->scratch);
		call = smi_lift(recorder, node, recorder->scratch, smi_enclosing(recorder, node));
		if (call != recorder->scratch && measured)
			add_time_suspended(recorder, call, node->parent);
		smi_record(recorder, node, call);
		if (call != recorder->scratch)
			smi_progress_free(call);
		if (measured)
			smi_skip_own_work(recorder);
	}
	recorder->too_deep = 0;
	recorder->at = smi_enclosing(recorder, node);
}

/* Prepares for the next call, without charging the work to any region. */
static void tidy_up(struct smi_recorder *recorder, struct selfmon_site *site,
		    const struct smi_node *node)
{
	smi_pause_now(recorder);
	if (site)
		smi_site_fill(site, node->rest->name);
	smi_reserve_rows(recorder);
	smi_resume(recorder);
}

static struct wanted wanted_by(struct smi_recorder *recorder, void *key, const char *name)
{
	size_t length = recorder->end_length;

	if (!name || (key == recorder->at->scope && smi_is_plain(recorder, recorder->at)))
		return (struct wanted){ .scope = key };
	recorder->end_length = SMI_TO_ZERO;
	return (struct wanted){
		.site = key == &smi_no_site || key == recorder->at->scope ? NULL : key,
		.name = { name, length == SMI_TO_ZERO ? strlen(name) : strnlen(name, length) }
	};
}

void smi_finish_slow(void *key, const char *name, struct smi_recorder *recorder)
{
	struct wanted wanted = wanted_by(recorder, key, name);
	struct smi_node *node = find_open(recorder, recorder->at, &wanted);
	struct smi_progress *task = NULL;

	/* The region that a task runs in may end first. The task then goes on outside it. */
	if (!node && recorder->task && (node = find_open(recorder, recorder->host, &wanted)))
		task = smi_task_lift(recorder);
	if (key == &smi_deep_scope || (name && recorder->too_deep && !task)) {
		recorder->too_deep -= recorder->too_deep != 0;
	} else if (node) {
		node->rest->by_name = name;
		smi_end_call(recorder, node);
	} else {
		end_not_open(recorder, &wanted);
	}
	if (!node || (wanted.site && SMI_LOAD(wanted.site->id)))
		wanted.site = NULL;
	if (wanted.site || !smi_has_row_room(recorder))
		tidy_up(recorder, wanted.site, node);
	if (recorder->edge.reread)
		smi_totals_update(recorder);
	if (task)
		smi_task_run(recorder, task);
	else
		smi_hand_back(recorder, recorder->at);
}

void smi_end_missed(void *key, const char *name, struct smi_recorder *recorder)
{
	smi_reread_edge(recorder);
	smi_finish_slow(key, name, recorder);
}

void smi_end_slow(void *key, const char *name, struct smi_recorder *recorder, struct smi_node *node,
		  struct smi_plan *plan)
{
	(void)node;
	(void)plan;
	recorder->edge.kind = SMI_EDGE_NONE;
	smi_finish_slow(key, name, recorder);
}
