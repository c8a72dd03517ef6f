/* SPDX-License-Identifier: MIT */
/*
 * Adding a call to its node in the cases that the fast path leaves: a new row of buckets, a new
 * minimum or maximum, one of the slowest calls, or an entry of the trace.
 */
#include <string.h>

#include "base/count.h"
#include "region/recorder.h"

enum {
	/* A thread takes this many entries of the trace at once, so that threads seldom meet. */
	TRACE_BLOCK = 32
};

static void step(uint64_t *steps)
{
	SELFMON_HOT_BARRIER();
	++*steps;
	SELFMON_HOT_BARRIER();
}

static void distribute(struct smi_recorder *recorder, struct smi_series *series, uint64_t value)
{
	uint64_t place, **row = smi_series_locate(series, value, &place);

	if (!*row)
		__atomic_store_n(row, smi_row_take(recorder), __ATOMIC_RELEASE);
	series->min = value < series->min ? value : series->min;
	series->max = value > series->max ? value : series->max;
	series->window = series->max - series->min + 1;
	(*row)[place]++;
}

static void write_call(struct smi_call *call, const struct smi_recorder *recorder,
		       uint64_t start_ns, const uint64_t *values)
{
	call->start_ns = start_ns;
	call->tid = (uint64_t)recorder->tid;
	memcpy(call->values, values, smi_config.slots * sizeof(*values));
	__atomic_store_n(&call->name, recorder->at->rest->name, __ATOMIC_RELEASE);
}

static struct smi_call *least_slow(struct smi_node_rest *rest)
{
	struct smi_call *least = smi_slowest(rest, 0);

	for (size_t i = 1; least->name && i < SELFMON_RESULT_SLOWEST; i++) {
		struct smi_call *call = smi_slowest(rest, i);

		if (!call->name || call->values[0] < least->values[0])
			least = call;
	}
	return least;
}

static void keep_if_slow(struct smi_recorder *recorder, uint64_t start_ns, const uint64_t *values)
{
	struct smi_node_rest *rest = recorder->at->rest;
	struct smi_call *least;

	if (values[0] < rest->threshold_ns)
		return;
	write_call(least_slow(rest), recorder, start_ns, values);
	least = least_slow(rest);
	rest->threshold_ns = least->name ? least->values[0] + 1 : 0;
}

static bool take_trace_block(struct smi_recorder *recorder)
{
	struct smi_recorders *process = smi_recorders(false);
	size_t size = process->trace ? smi_config.trace_calls : 0, first;

	if (SMI_LOAD(process->trace_taken) >= size)
		return false;
	first = __atomic_fetch_add(&process->trace_taken, TRACE_BLOCK, __ATOMIC_RELAXED);
	if (first >= size)
		return false;
	recorder->trace_next = smi_call_at(process->trace, first);
	recorder->trace_left = size - first < TRACE_BLOCK ? size - first : TRACE_BLOCK;
	return true;
}

static void trace(struct smi_recorder *recorder, uint64_t start_ns, const uint64_t *values)
{
	if (!smi_config.trace_calls || recorder->calibrating)
		return;
	if (!recorder->trace_left && !take_trace_block(recorder)) {
		smi_drop(recorder, SMI_DROP_TRACE);
		return;
	}
	write_call(recorder->trace_next, recorder, start_ns, values);
	recorder->trace_next = smi_call_at(recorder->trace_next, 1);
	recorder->trace_left--;
}

/*
 * Limits the values that the fast path records, so that any call that needs more work comes here.
 */
static void narrow_window(struct smi_node *node)
{
	struct smi_series *quiet = &node->series[SMI_QUIET];
	uint64_t plain =
		smi_config.trace_calls ? 0 : smi_growth(quiet->min, node->rest->threshold_ns);

	quiet->window = plain < quiet->window ? plain : quiet->window;
}

void smi_record_quiet(struct smi_recorder *recorder)
{
	struct smi_node *node = recorder->at;
	const uint64_t *edge = recorder->edge.values, start = node->series[SMI_QUIET].start;
	uint64_t values[SMI_MAX_SLOTS], start_ns = smi_ticks_to_ns(&recorder->clock, start);
	size_t slots = smi_config.slots, hardware = recorder->register_count;

	values[0] = smi_span_ns(&recorder->clock, edge[0] - start);
	for (size_t slot = 1; slot < slots; slot++)
		values[slot] = slot <= hardware            ? edge[slot] - node->series[slot].start
			       : smi_config.is_clock[slot] ? values[0]
							   : 0;
	step(&node->steps);
	smi_node_settle(node, hardware + 1);
	node->parent->unsettled = 1;
	for (size_t i = 0; i < slots && i <= hardware; i++) {
		smi_series_sum(&node->series[i], &node->parent->series[i], values[i]);
		distribute(recorder, &node->series[i], values[i]);
	}
	step(&node->steps);
	if (values[0] >= node->rest->threshold_ns) {
		step(&node->rest->steps);
		keep_if_slow(recorder, start_ns, values);
		step(&node->rest->steps);
	}
	narrow_window(node);
	trace(recorder, start_ns, values);
}

/* A call that was counted only in part enters the distribution with its estimate. */
static uint64_t add_slot(struct smi_recorder *recorder, struct smi_node *node, size_t slot)
{
	const struct smi_track *track = &recorder->tracks[slot];
	struct smi_slot *own = &node->rest->slots[slot];
	size_t index = smi_series_of(slot);
	bool failed = own->start.failures != track->total.failures;
	uint64_t missed = smi_growth(own->start.enabled - own->start.running,
				     track->total.enabled - track->total.running);
	struct selfmon_count span = {
		.value = smi_growth(own->start.value, track->total.value - track->late),
		.running_ns = smi_growth(own->start.running, track->total.running),
	};

	span.enabled_ns = span.running_ns + missed;
	smi_count_scale(&span);
	if (failed && track->failure > own->failure)
		own->failure = track->failure;
	own->enabled += span.enabled_ns;
	own->running += span.running_ns;
	smi_series_sum(&node->series[index], &node->parent->series[index], span.value);
	if (failed || span.status == SELFMON_NOT_COUNTED)
		return SELFMON_NO_VALUE;
	distribute(recorder, &node->series[index], span.estimate);
	return span.value;
}

void smi_record_loud(struct smi_recorder *recorder)
{
	struct smi_node *node = recorder->at;
	struct smi_node_rest *rest = node->rest;
	const struct smi_track *wall = &recorder->tracks[0];
	uint64_t values[SMI_MAX_SLOTS];

	step(&rest->steps);
	step(&node->steps);
	smi_node_settle(node, smi_config.slots + 1);
	node->parent->unsettled = 1;
	values[0] = add_slot(recorder, node, 0);
	for (size_t slot = 1; slot < smi_config.slots; slot++)
		values[slot] = add_slot(recorder, node, slot);
	rest->loud_calls++;
	rest->slow_calls += rest->slow;
	keep_if_slow(recorder, rest->start_ns, values);
	step(&node->steps);
	step(&rest->steps);
	/*
	 * On a timeline a call has to enclose its children, so it includes the library's set-up
	 * here.
	 */
	values[0] = smi_growth(rest->start_ns, wall->raw.value - wall->late);
	trace(recorder, rest->start_ns, values);
}
