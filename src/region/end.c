/* SPDX-License-Identifier: MIT */
/* The slow path of an end: finding the call that it belongs to. The recorder is held on entry. */
#include "region/progress.h"

static bool is_wanted(const struct smi_node *node, const struct smi_wanted *wanted)
{
	return wanted->scope ? node->scope == wanted->scope
			     : smi_name_is(node->rest->name, wanted->text, wanted->length);
}

/* Looks no further out than the task that a node is in. */
static struct smi_node *find_open(const struct smi_recorder *recorder, struct smi_node *node,
				  const struct smi_wanted *wanted)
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
static void end_not_open(struct smi_recorder *recorder, const struct smi_wanted *wanted)
{
	const struct smi_node *node = wanted->scope ? wanted->scope->node : NULL;
	struct smi_given name;

	if (wanted->scope && !(node && node->rest))
		return;
	name = node ? smi_given_of(node->rest->name) : smi_give(wanted->text, wanted->length);
	if (smi_end_detached(recorder, node && wanted->scope != &node->own ? wanted->scope : NULL,
			     &name))
		return;
	if (node && wanted->scope != &node->own && node->rest->recorder != recorder)
		smi_end_foreign(recorder, wanted->scope);
	else if (node || selfmon_is_on_())
		count_stray(recorder, &name);
}

/* A call that was suspended with its task lasts for all that time, and so does its parent. */
static void add_time_suspended(struct smi_progress *call, struct smi_node *parent, uint64_t end_ns)
{
	uint64_t more =
		smi_growth(call->start_ns + call->quiet_ns + call->parts[0].total.value, end_ns);

	call->parts[0].total.value += more;
	parent->series[smi_series_of(0)].nested.now += more;
}

static SMI_NOINLINE void end_lifted(struct smi_recorder *recorder, struct smi_node *node)
{
	bool measured = smi_state_of(node) != SMI_UNMEASURED;
	bool loud = measured && !smi_is_quiet(recorder, node);
	struct smi_progress *call;
	uint64_t end_ns;

	if (loud)
		smi_totals_update(recorder);
	end_ns = loud ? smi_reading_ns(recorder)
		      : smi_ticks_to_ns(&recorder->clock, recorder->edge.values[0]);
	if (!node->rest->carried)
		smi_progress_clear(recorder->scratch);
	call = smi_lift(recorder, node, recorder->scratch, smi_enclosing(recorder, node));
	if (call->resumptions && measured)
		add_time_suspended(call, node->parent, end_ns);
	smi_record(recorder, node, call, end_ns);
	if (call != recorder->scratch)
		smi_progress_free(call);
	if (loud)
		smi_skip_own_work(recorder);
}

void smi_end_call(struct smi_recorder *recorder, struct smi_node *node)
{
	if (recorder->at != node)
		smi_detach_inside(recorder, node, false);
	if (smi_is_quiet(recorder, node) && !node->rest->carried && smi_has_row_room(recorder))
		smi_record_quiet(recorder);
	else
		end_lifted(recorder, node);
	recorder->too_deep = 0;
	recorder->at = smi_enclosing(recorder, node);
}

/* The region that a task runs in may end first. The task is then lifted, to go on outside it. */
static SMI_NOINLINE struct smi_progress *end_wanted(struct smi_recorder *recorder)
{
	struct smi_wanted wanted = recorder->wanted;
	struct smi_progress *task = NULL;
	struct smi_node *node;

	recorder->wanted = (struct smi_wanted){ 0 };
	if (wanted.scope == &smi_deep_scope || (wanted.text && recorder->too_deep)) {
		recorder->too_deep -= recorder->too_deep != 0;
		return NULL;
	}
	if (wanted.text)
		wanted.length = smi_length_of(wanted.text, wanted.length);
	node = find_open(recorder, recorder->at, &wanted);
	if (!node && recorder->task && (node = find_open(recorder, recorder->host, &wanted)))
		task = smi_task_lift(recorder);
	if (node)
		smi_end_call(recorder, node);
	else
		end_not_open(recorder, &wanted);
	if (node && wanted.site) {
		node->rest->searches++;
		smi_site_fill(recorder, wanted.site, node->rest->name);
	}
	return task;
}

void smi_finish_slow(struct smi_recorder *recorder)
{
	struct smi_progress *task = NULL;

	/* An end by name may match a task, but does not end it. */
	if (!recorder->wanted.scope && !recorder->wanted.text &&
	    !smi_is_plain(recorder, recorder->at))
		recorder->wanted = (struct smi_wanted){ .text = recorder->at->rest->name->text,
							.length = SMI_TO_ZERO };
	if (recorder->wanted.scope || recorder->wanted.text)
		task = end_wanted(recorder);
	else
		smi_end_call(recorder, recorder->at);
	smi_keep_row_room(recorder);
	if (recorder->edge.reread)
		smi_totals_update(recorder);
	if (task)
		smi_task_run(recorder, task);
	else
		smi_hand_back(recorder, recorder->at);
}

void smi_end_missed(struct smi_recorder *recorder)
{
	smi_reread_edge(recorder);
	smi_finish_slow(recorder);
}

void smi_end_slow(SMI_END_PARAMETERS)
{
	(void)node;
	recorder->edge.kind = SMI_EDGE_NONE;
	smi_finish_slow(recorder);
}
