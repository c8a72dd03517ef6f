/* SPDX-License-Identifier: MIT */
/*
 * Adding a call to its node in the cases that the fast path leaves: a loud call, a new row of
 * buckets, a new minimum or maximum, one of the slowest calls, or an entry of the trace.
 */
#include "base/count.h"
#include "region/progress.h"

const struct smi_row smi_no_row;

/* There is room, as smi_has_row_room() was asked first. */
static struct smi_row *get_row(struct smi_recorder *recorder, struct smi_row **list, unsigned index,
			       size_t sums)
{
	struct smi_row *row = *list;

	while (row && row->index != index)
		row = row->next;
	if (row)
		return row;
	row = smi_take_room(recorder, sizeof(*row) + sums * sizeof(*row->sums));
	memset(row->room, 0xff, sizeof(row->room));
	row->index = index;
	row->next = *list;
	__atomic_store_n(list, row, __ATOMIC_RELEASE);
	return row;
}

/* Adds a value to a histogram whose bands have so many sums. Returns those of the value's band. */
static uint64_t *distribute(struct smi_recorder *recorder, struct smi_series *series,
			    struct smi_row **list, uint64_t value, uint32_t weight, size_t sums)
{
	unsigned bucket = smi_bucket_index(value), index = bucket / SMI_ROW_SIZE;
	unsigned place = bucket % SMI_ROW_SIZE;
	struct smi_row **entry =
		series->rows && index < SMI_TABLE_ROWS ? smi_series_row(series, index) : NULL;
	struct smi_row *row = entry && *entry != &smi_no_row
				      ? *entry
				      : get_row(recorder, list, index, SMI_ROW_BANDS * sums);

	if (entry)
		*entry = row;
	smi_series_widen(series, value);
	series->window = smi_growth(series->min, smi_least(series->max, SMI_TABLE_LIMIT - 1) + 1);
	if (row->room[place] > weight) {
		row->room[place] = (uint16_t)(row->room[place] - weight);
	} else {
		struct smi_row *wide = get_row(recorder, list, SMI_ROWS + index, SMI_ROW_SIZE);

		smi_step(&recorder->moves);
		wide->sums[place] += SMI_FULL_COUNT - row->room[place] + weight;
		row->room[place] = SMI_FULL_COUNT;
		smi_step(&recorder->moves);
	}
	return &row->sums[place / SMI_BAND_BUCKETS * sums];
}

void smi_call_write(struct smi_call *call, const struct smi_node *node, uint64_t start_ns,
		    const uint64_t *values)
{
	call->start_ns = start_ns;
	call->tid = (uint32_t)node->rest->recorder->tid;
	memcpy(call->values, values, smi_config.slots * sizeof(*values));
	__atomic_store_n(&call->name, node->rest->name, __ATOMIC_RELEASE);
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

static void keep_if_slow(struct smi_node *node, uint64_t start_ns, const uint64_t *values)
{
	struct smi_node_rest *rest = node->rest;
	struct smi_call *least;

	if (values[0] < rest->threshold_ns)
		return;
	smi_call_write(least_slow(rest), node, start_ns, values);
	least = least_slow(rest);
	rest->threshold_ns = least->name ? least->values[0] + 1 : 0;
}

/*
 * Limits the values that the fast path records, so that any call that needs more work comes here.
 */
static void narrow_window(struct smi_node *node)
{
	struct smi_series *quiet = &node->series[SMI_QUIET];
	uint64_t limit = node->rest->threshold_ns;

	if (smi_config.trace_calls)
		limit = smi_least(limit, smi_config.trace_over_ns);
	quiet->window = smi_least(smi_growth(quiet->min, limit), quiet->window);
}

void smi_record_quiet(struct smi_recorder *recorder)
{
	struct smi_node *node = recorder->at;
	struct smi_node_rest *rest = node->rest;
	const uint64_t *edge = recorder->edge.values, start = smi_state_of(node);
	uint64_t values[SMI_MAX_SLOTS], start_ns = smi_ticks_to_ns(&recorder->clock, start), *band;
	size_t slots = smi_config.slots, hardware = recorder->register_count;

	values[0] = smi_span_ns(&recorder->clock, edge[0] - start);
	for (size_t slot = 1; slot < slots; slot++)
		values[slot] = slot <= hardware            ? edge[slot] - node->series[slot].start
			       : smi_config.is_clock[slot] ? values[0]
							   : 0;
	smi_step(&node->steps);
	smi_set_state(node, SMI_CLOSED);
	smi_node_settle(node, hardware + 1);
	node->parent->unsettled = 1;
	band = distribute(recorder, node->series, &rest->quiet_rows, values[0], rest->weight,
			  smi_config.hardware_count);
	smi_series_sum(node->series, node->parent->series, values[0]);
	for (size_t i = 1; i < slots && i <= hardware; i++) {
		smi_series_sum(&node->series[i], &node->parent->series[i], values[i]);
		distribute(recorder, &node->series[i], &rest->slots[i].rows, values[i],
			   rest->weight, 0);
		band[i - 1] += values[i] * rest->weight;
	}
	smi_step(&node->steps);
	if (values[0] >= rest->threshold_ns || rest->weight > 1) {
		smi_step(&rest->steps);
		keep_if_slow(node, start_ns, values);
		if (rest->weight > 1)
			smi_sampling_add(rest->sampling, values, rest->weight);
		smi_step(&rest->steps);
	}
	narrow_window(node);
	if (smi_config.trace_calls)
		smi_trace(recorder, node, start_ns, values, false);
}

struct selfmon_count smi_add_part(const struct smi_track *track, struct smi_node *node, size_t slot,
				  const struct smi_part *part)
{
	struct smi_slot *own = &node->rest->slots[slot];
	struct selfmon_count span = { .value = part->total.value,
				      .enabled_ns = part->total.enabled,
				      .running_ns = part->total.running };

	smi_count_scale(&span);
	if (part->total.failures) {
		span.status = smi_worse(track->failure, SELFMON_NOT_COUNTED);
		own->failure = smi_worse(own->failure, span.status);
	}
	own->enabled += span.enabled_ns;
	own->running += span.running_ns;
	node->series[smi_series_of(slot)].sum += span.value;
	return span;
}

/* A call that was counted only in part enters the distribution with its estimate. */
static void add_values(struct smi_recorder *recorder, struct smi_node *node,
		       const struct smi_progress *call, uint64_t *values)
{
	uint64_t *band = NULL;

	for (size_t slot = 0; !slot || slot < smi_config.slots; slot++) {
		struct selfmon_count span =
			smi_add_part(&recorder->tracks[slot], node, slot, &call->parts[slot]);
		uint64_t *own_band;

		values[slot] = smi_has_value(span.status) ? span.value : SELFMON_NO_VALUE;
		if (!smi_has_value(span.status))
			continue;
		own_band = distribute(recorder, &node->series[smi_series_of(slot)],
				      &node->rest->slots[slot].rows, span.estimate, call->weight,
				      slot ? 0 : smi_config.slots);
		band = slot ? band : own_band;
		if (band)
			band[slot] += span.estimate * call->weight;
	}
}

static void add_nested(struct smi_node *node, const struct smi_progress *call)
{
	smi_running_add(&node->items, call->items);
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		smi_running_add(&node->series[smi_series_of(slot)].nested,
				call->parts[slot].nested);
}

void smi_record(struct smi_recorder *recorder, struct smi_node *node, struct smi_progress *call,
		uint64_t end_ns)
{
	struct smi_node_rest *rest = node->rest;
	uint64_t values[SMI_MAX_SLOTS];

	smi_progress_spread(call);
	if (!call->weight) {
		add_nested(node, call);
		node->skipped++;
		return;
	}
	if (!smi_has_row_room(recorder)) {
		/* The memory ran out earlier, and has not come back. */
		smi_drop(recorder, SMI_DROP_LIMIT);
		return;
	}
	smi_step(&rest->steps);
	smi_step(&node->steps);
	add_nested(node, call);
	add_values(recorder, node, call, values);
	rest->loud_calls++;
	rest->slow_calls += call->slow;
	rest->resumptions += call->resumptions;
	keep_if_slow(node, call->start_ns, values);
	if (call->weight > 1)
		smi_sampling_add(rest->sampling, values, call->weight);
	smi_step(&node->steps);
	smi_step(&rest->steps);
	/*
	 * On a timeline a call has to enclose its children, so it includes the library's set-up
	 * here.
	 */
	values[0] = smi_growth(call->start_ns, end_ns);
	if (smi_config.trace_calls)
		smi_trace(recorder, node, call->start_ns, values, smi_is_async(call));
}
