/* SPDX-License-Identifier: MIT */
/*
 * Calls that have not ended. A snapshot only says how many there are. The report at the end of the
 * process counts them up to then, by adding each to a private copy of its node.
 */
#include "base/clock.h"
#include "region/copy.h"

/*
 * Another thread's hardware events may not be readable from here. They then count as having been
 * off the PMU for the time that the thread has run since its last reading.
 */
void smi_copy_read_now(struct smi_copy *copy, struct selfmon_count *counts, bool is_paused)
{
	const struct smi_track *tracks = copy->facts->tracks;
	struct selfmon_set *set = is_paused ? NULL : copy->recorder->set;
	bool was_read = set && !selfmon_set_count(set, counts, smi_config.event_count);
	uint64_t elapsed, ran;

	copy->now_ns = smi_clock_ns(CLOCK_MONOTONIC_RAW);
	elapsed = ran = is_paused ? 0 : smi_growth(tracks[0].raw.value, copy->now_ns);
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		copy->now[slot] = tracks[slot].total;
	copy->now[0].value += elapsed;
	for (size_t i = 0; was_read && i < smi_config.event_count; i++) {
		size_t slot = smi_config.slot_of[i];

		smi_total_advance(&copy->now[slot], &tracks[slot], &counts[i]);
		if (copy->now[slot].failures == tracks[slot].total.failures)
			ran = smi_least(ran, copy->now[slot].enabled - tracks[slot].total.enabled);
	}
	for (size_t slot = 1; slot < smi_config.slots; slot++) {
		if (was_read && copy->now[slot].failures == tracks[slot].total.failures)
			continue;
		copy->now[slot] = tracks[slot].total;
		copy->now[slot].enabled += ran;
	}
}

static void add_to_trace(const struct smi_copy *copy, const struct smi_node_copy *own)
{
	struct selfmon_result *result = copy->result;
	struct selfmon_result_call *call;

	if (!smi_config.trace_calls || own->open_values[0] < smi_config.trace_over_ns)
		return;
	call = SELFMON_RESULT_APPEND(result, result->trace, result->trace_count);
	if (!call)
		return;
	call->name = own->node->rest->name->text;
	smi_copy_values(copy, call, own->open->start_ns, own->open_values);
	call->tid = copy->facts->tid;
	call->async = smi_is_async(own->open);
	if (call->values)
		call->values[0] = smi_growth(own->open->start_ns, copy->now_ns);
}

/* Adds own->open, which is complete, to the copy of its node. */
static void add_open(const struct smi_copy *copy, struct selfmon_result_region *region,
		     struct smi_node_copy *own)
{
	struct smi_node *node = own->node;
	struct smi_progress *call = own->open;

	region->unfinished_calls = 1;
	smi_progress_spread(call);
	node->items.settled = node->items.now + call->items;
	node->series[SMI_QUIET].nested.settled = node->series[SMI_QUIET].nested.now;
	for (size_t slot = 0; slot < smi_config.slots; slot++) {
		struct smi_series *series = &node->series[smi_series_of(slot)];
		struct selfmon_count span;

		series->nested.settled = series->nested.now + call->parts[slot].nested;
		if (!call->weight)
			continue;
		span = smi_add_part(&copy->facts->tracks[slot], node, slot, &call->parts[slot]);
		own->open_values[slot] =
			smi_has_value(span.status) ? span.estimate : SELFMON_NO_VALUE;
		if (smi_has_value(span.status))
			smi_series_widen(series, span.estimate);
	}
	own->has_open = call->weight;
	node->steps += call->weight ? 2 : 0;
	node->skipped += !call->weight;
	if (call->weight)
		add_to_trace(copy, own);
}

static void count_open_call(const struct smi_copy *copy, struct selfmon_result_region *region,
			    struct smi_node_copy *own)
{
	const struct smi_node *node = own->node;
	struct smi_progress *call = own->open;
	bool was_suspended;

	smi_progress_clear(call);
	if (node->rest->carried)
		smi_copy_words(call, node->rest->carried, smi_progress_bytes());
	was_suspended = call->start_ns;
	call->weight = smi_state_of(node) != SMI_UNMEASURED;
	if (call->weight && !was_suspended)
		call->start_ns = smi_state_of(node) == SMI_LOUD
					 ? node->rest->start_ns
					 : smi_ticks_to_ns(&copy->facts->clock, smi_state_of(node));
	/* Its thread has gone on running, and began this call after the end. */
	if (call->start_ns > copy->now_ns)
		return;
	for (size_t slot = 0; call->weight && slot < smi_config.slots; slot++) {
		struct smi_total start = smi_start_total(copy->facts, node, slot);

		start.failures = smi_least(start.failures, copy->now[slot].failures);
		smi_total_add(&call->parts[slot].total, &start, &copy->now[slot]);
	}
	if (was_suspended)
		smi_progress_reach(call, copy->now_ns);
	add_open(copy, region, own);
}

/* A variable also changes when its call ends, so the call must still be the same afterwards. */
static bool was_left(const struct smi_node_copy *own, const struct smi_node *node)
{
	const struct smi_node *seen = own->node;
	uint64_t skipped;

	if (seen->scope == &node->own || seen->frame == SMI_NO_FRAME ||
	    !smi_scope_is_gone(seen->scope, node))
		return false;
	smi_copy_words(&skipped, &node->skipped, sizeof(skipped));
	return smi_steps_at(&node->steps) == seen->steps && skipped == seen->skipped;
}

void smi_copy_open_call(const struct smi_copy *copy, struct selfmon_result_region *region,
			struct smi_node_copy *own, const struct smi_node *node)
{
	const struct smi_node_rest *rest = own->node->rest;
	bool is_open = smi_state_of(own->node) != SMI_CLOSED;
	bool left = is_open && (rest->ended_elsewhere > rest->abandoned ||
				(copy->counts_open_calls && was_left(own, node)));

	region->abandoned_calls = smi_growth(rest->ended_elsewhere, rest->abandoned + left);
	if (!is_open || left)
		return;
	if (copy->counts_open_calls)
		count_open_call(copy, region, own);
	else
		region->open_calls = 1;
}

/* Appends a region for the call in own->open. Returns its index. */
static size_t append(const struct smi_copy *copy, struct selfmon_result_tree *tree, size_t parent,
		     struct smi_node_copy *own, bool shared)
{
	struct selfmon_result_region *region =
		SELFMON_RESULT_APPEND(copy->result, tree->regions, tree->count);
	struct smi_node *node = own->node;

	if (!region)
		return SELFMON_NO_PARENT;
	/* A root has no calls, so its copy is a blank node. */
	smi_copy_node(own, copy->recorder->strays);
	node->rest->name = own->open->node->rest->name;
	node->rest->shared = shared;
	own->open->weight = 1;
	if (copy->counts_open_calls)
		add_open(copy, region, own);
	else
		region->open_calls = 1;
	smi_copy_region(copy, region, own);
	region->parent = parent;
	return tree->count - 1;
}

/* Another thread may take the task up meanwhile, so each copy is checked before it is followed. */
static void add_task(const struct smi_copy *copy, struct selfmon_result_tree *tree,
		     struct smi_node_copy *own, const struct smi_progress *task)
{
	struct smi_progress *call = own->open;
	size_t parent = SELFMON_NO_PARENT, depth = 0;

	for (const struct smi_progress *at = task; at && depth++ < SELFMON_RESULT_MAX_DEPTH;
	     at = call->next) {
		smi_copy_words(call, at, smi_progress_bytes());
		if (!call->node || !call->start_ns ||
		    (at != task && call->use != SMI_IN_TASK && call->use != SMI_LIFTED))
			return;
		smi_progress_reach(call, copy->now_ns);
		parent = append(copy, tree, parent, own, false);
	}
}

static void add_detached(const struct smi_copy *copy, struct selfmon_result_tree *tree,
			 struct smi_node_copy *own, size_t place)
{
	struct smi_progress *call = own->open;

	if (place == SELFMON_NO_PARENT || !tree->regions[place].abandoned_calls ||
	    (call->scope && smi_scope_is_gone(call->scope, call->node)))
		return;
	tree->regions[place].abandoned_calls--;
	for (size_t slot = 0; slot < smi_config.slots; slot++) {
		struct smi_total *total = &call->parts[slot].total;

		smi_total_shift(total, &copy->now[slot], 1);
		/* The call may have begun after the totals were read. */
		if ((int64_t)(total->value | total->enabled | total->running | total->failures) < 0)
			*total = (struct smi_total){ 0 };
	}
	append(copy, tree, tree->regions[place].parent, own, call->use == SMI_DETACHED);
}

void smi_copy_calls_outside(const struct smi_copy *copy, struct selfmon_result_tree *tree,
			    struct smi_node_copy *scratch, const size_t *places, size_t count)
{
	const struct smi_progress *call = scratch->open;

	for (const struct smi_progress *at =
		     __atomic_load_n(&copy->recorder->owned, __ATOMIC_ACQUIRE);
	     at; at = at->next_owned) {
		enum smi_use use = smi_use_of(at);

		if (use == SMI_SUSPENDED || use == SMI_WAITING)
			add_task(copy, tree, scratch, at);
		if (use < SMI_DETACHED)
			continue;
		smi_copy_words(scratch->open, at, smi_progress_bytes());
		if (call->use == use && call->node &&
		    call->node->rest->recorder == copy->recorder && call->node->rest->index < count)
			add_detached(copy, tree, scratch, places[call->node->rest->index]);
	}
}
