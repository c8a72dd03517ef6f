/* SPDX-License-Identifier: MIT */
/* The slow path of an end: finding the call that it belongs to. The recorder is held on entry. */
#include "region/progress.h"

static bool is_wanted(const struct smi_node *node, const struct smi_wanted *wanted)
{
	const struct selfmon_scope *scope = wanted->scope;

	if (!scope)
		return wanted->text && smi_name_is(node->rest->name, wanted->text, wanted->length);
	return node->scope == scope &&
	       (scope->node == node ||
		(node->rest->carried && smi_is_call_of(node->rest->carried, scope)));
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
	struct selfmon_scope *variable = node && wanted->scope != &node->own ? wanted->scope : NULL;
	struct smi_given name;

	if (wanted->scope && !(node && node->rest))
		return;
	name = node ? smi_given_of(node->rest->name) : smi_give(wanted->text, wanted->length);
	if (smi_end_detached(recorder, variable, &name) ||
	    (variable && smi_end_suspended(recorder, variable)))
		return;
	if (variable && node->rest->recorder != recorder)
		smi_end_foreign(recorder, variable);
	else if (node || selfmon_is_on_())
		count_stray(recorder, &name);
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
	/* A call lasts while it is suspended too, and so does its parent. */
	if (call->resumptions && measured)
		node->parent->series[smi_series_of(0)].nested.now +=
			smi_progress_reach(call, end_ns);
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

	/* An end by name has matched the task itself. It has to look for a plain region instead. */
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
