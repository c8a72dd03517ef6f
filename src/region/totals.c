/* SPDX-License-Identifier: MIT */
/*
 * A recorder's totals follow its counters, but leave out the library's own set-up. They are updated
 * only when a call is loud. Between two updates the fast path keeps raw start values, which the
 * next update first converts to totals.
 */
#include "base/count.h"
#include "region/recorder.h"

enum {
	/*
	 * If a reading took longer than this, the thread was switched out for a time that the
	 * clocks have not counted.
	 */
	PROMPT_NS = 20000
};

/*
 * Returns the totals at a moment since the last reading, before which nothing has happened to the
 * software events.
 */
static struct smi_total quiet_total(const struct smi_recorder *recorder, size_t slot,
				    uint64_t time_ns, uint64_t count)
{
	const struct smi_track *track = &recorder->tracks[slot];
	uint64_t elapsed = smi_growth(recorder->tracks[0].raw.value, time_ns);
	struct smi_total total = track->total;

	if (smi_is_hardware(slot))
		total.value += count - track->raw.value;
	else if (smi_config.is_clock[slot])
		total.value += elapsed;
	total.enabled += elapsed;
	total.running += elapsed;
	return total;
}

struct smi_total smi_start_total(const struct smi_recorder *recorder, const struct smi_node *node,
				 size_t slot)
{
	if (smi_state_of(node) == SMI_LOUD)
		return node->rest->slots[slot].start;
	return quiet_total(recorder, slot, smi_ticks_to_ns(&recorder->clock, smi_state_of(node)),
			   node->series[slot].start);
}

/* The calls around a loud call are loud already, so the walk stops at the first. */
static void make_open_calls_loud(struct smi_recorder *recorder)
{
	for (struct smi_node *node = recorder->at; node->parent && smi_state_of(node) != SMI_LOUD;
	     node = smi_enclosing(recorder, node)) {
		struct smi_node_rest *rest = node->rest;

		if (smi_state_of(node) >= SMI_CLOSED)
			continue;
		rest->start_ns = smi_ticks_to_ns(&recorder->clock, smi_state_of(node));
		rest->slow = false;
		for (size_t slot = 0; slot < smi_config.slots; slot++)
			rest->slots[slot].start = smi_start_total(recorder, node, slot);
		SELFMON_HOT_BARRIER();
		smi_set_state(node, SMI_LOUD);
	}
}

/* The fast path needs a plan that has all the hardware events, or none of them. */
static bool start_watch(struct smi_recorder *recorder)
{
	uint64_t hardware = recorder->plan ? smi_plan_register_members(recorder->plan) : 0;

	recorder->register_count = hardware ? smi_config.hardware_count : 0;
	return (!hardware || hardware == smi_config.hardware_mask) &&
	       smi_plan_watch(recorder->plan, recorder->counts, &recorder->watch);
}

void smi_arm(struct smi_recorder *recorder)
{
	bool keep_slow = recorder->calibrating && recorder->way == SMI_SLOW;

	SMI_STORE(selfmon_regions_idle_, 0);
	recorder->armed = recorder->clock.horizon && !keep_slow && start_watch(recorder);
	if (recorder->armed) {
		smi_fast_choose(recorder);
	} else {
		recorder->measure_begin = smi_begin_slow;
		recorder->end = smi_end_slow;
	}
	recorder->begin = smi_config.budget > 0 ? smi_begin_budgeted : recorder->measure_begin;
}

/* An event that only waits for its turn on the PMU still has its times. */
static bool has_failed(const struct selfmon_count *count)
{
	return count->status > SELFMON_MULTIPLEXED && !count->enabled_ns;
}

void smi_total_advance(struct smi_total *total, const struct smi_track *track,
		       const struct selfmon_count *count)
{
	struct selfmon_count span;

	if (has_failed(count) || has_failed(&track->raw)) {
		total->failures++;
		return;
	}
	selfmon_count_diff(&span, &track->raw, count);
	total->value += span.value;
	total->enabled += span.enabled_ns;
	total->running += span.running_ns;
}

/* Takes a new raw reading. With charge, the totals grow by what happened since the last one. */
static void read_events(struct smi_recorder *recorder, bool charge)
{
	struct selfmon_count *counts = recorder->counts;
	bool failed =
		!recorder->set || selfmon_set_count(recorder->set, counts, smi_config.event_count);

	for (size_t i = 0; i < smi_config.event_count; i++) {
		struct smi_track *track = &recorder->tracks[smi_config.slot_of[i]];

		if (failed)
			counts[i] = (struct selfmon_count){ .status = SELFMON_NOT_COUNTED };
		if (has_failed(&counts[i]))
			track->failure = counts[i].status;
		if (!charge)
			track->raw = has_failed(&track->raw) ? track->raw : counts[i];
		smi_total_advance(&track->total, track, &counts[i]);
		track->raw = counts[i];
	}
}

static uint64_t stretch_of(const struct smi_recorder *recorder)
{
	return recorder->plan ? smi_plan_stretch(recorder->plan) : 0;
}

static void finish_reading(struct smi_recorder *recorder, uint64_t now_ns)
{
	recorder->tracks[0].raw.value = now_ns;
	recorder->stretch = stretch_of(recorder);
	recorder->edge.kind = SMI_EDGE_NONE;
	recorder->edge.reread = false;
	smi_arm(recorder);
	smi_signals_consider(now_ns);
}

/*
 * Takes a new anchor if the old one is near its horizon, so that the fast path has time left. That
 * can set the time back by a fraction of a microsecond, which a trace has to wait out.
 */
static uint64_t read_time(struct smi_clock *clock)
{
	uint64_t age = smi_arch_ticks() - clock->anchor;
	uint64_t old_ns =
		smi_ticks_to_ns(clock, clock->anchor + smi_least(age, 2 * clock->horizon));
	uint64_t now_ns;

	if (age < clock->horizon - clock->horizon / 8)
		return old_ns;
	now_ns = smi_clock_anchor(clock) >> SMI_CLOCK_SHIFT;
	while (smi_config.trace_calls && now_ns < old_ns)
		now_ns = smi_ticks_to_ns(clock, smi_arch_ticks());
	return now_ns;
}

static bool is_recent(const struct smi_clock *clock, uint64_t ticks)
{
	return ticks - clock->anchor < 2 * clock->horizon;
}

void smi_totals_update(struct smi_recorder *recorder)
{
	const struct smi_edge *edge = &recorder->edge;
	struct smi_track *tracks = recorder->tracks;
	struct smi_clock *clock = &recorder->clock, old = *clock;
	uint64_t ticks = edge->kind ? edge->values[0] : smi_arch_ticks();
	uint64_t edge_ns = clock->rate ? 0 : read_time(clock), before[SMI_MAX_SLOTS];
	uint64_t now_ns, late, elapsed;
	size_t slots = smi_config.slots;
	bool in_step;

	make_open_calls_loud(recorder);
	for (size_t slot = 0; slot < slots; slot++)
		before[slot] = tracks[slot].total.value;
	read_events(recorder, true);
	now_ns = read_time(clock);
	edge_ns = clock->rate ? smi_ticks_to_ns(clock, ticks) : edge_ns;
	late = smi_growth(edge_ns, now_ns);
	/*
	 * A new anchor shifts the time a little. A short call must not see that, so it uses the old
	 * one.
	 */
	edge_ns = is_recent(&old, ticks) ? smi_ticks_to_ns(&old, ticks) : edge_ns;
	elapsed = smi_growth(tracks[0].raw.value, edge_ns) + late;
	/*
	 * Over a longer time the scheduler's clock is used instead, as it leaves out stolen time.
	 */
	in_step = recorder->stretch && recorder->stretch == stretch_of(recorder) &&
		  is_recent(&old, ticks);
	for (size_t slot = 0; slot < slots; slot++) {
		struct smi_track *track = &tracks[slot];
		uint64_t grown = track->total.value - before[slot];

		track->late = 0;
		if (!slot || (smi_config.is_clock[slot] && in_step)) {
			track->total.value = before[slot] + elapsed;
			track->late = late;
		} else if (smi_config.is_clock[slot] && late < PROMPT_NS) {
			track->late = smi_least(late, grown);
		} else if (slot - 1 < recorder->register_count && edge->kind) {
			/* What came after the edge was the library's work, and is dropped. */
			track->total.value -=
				smi_least(grown, smi_growth(edge->values[slot], track->raw.value) +
							 (edge->reread ? track->reread_cost : 0));
		}
	}
	finish_reading(recorder, now_ns);
}

void smi_reread_edge(struct smi_recorder *recorder)
{
	struct smi_edge *edge = &recorder->edge;

	edge->values[0] = smi_arch_ticks();
	edge->reread = true;
	edge->kind = smi_plan_reread_registers(recorder->plan, edge->values + 1) ? SMI_EDGE_LOUD
										 : SMI_EDGE_NONE;
}

void smi_skip_own_work(struct smi_recorder *recorder)
{
	uint64_t values[SMI_MAX_REGISTERS];

	if (!recorder->armed || !smi_fast_read(recorder, values))
		return;
	for (size_t i = 0; i < recorder->register_count; i++)
		recorder->tracks[1 + i].raw.value = values[i];
}

void smi_pause(struct smi_recorder *recorder)
{
	const struct smi_edge *edge = &recorder->edge;
	uint64_t time_ns = smi_ticks_to_ns(&recorder->clock, edge->values[0]);

	recorder->saved_errno = errno;
	if (edge->kind == SMI_EDGE_QUIET && is_recent(&recorder->clock, edge->values[0])) {
		make_open_calls_loud(recorder);
		for (size_t slot = 0; slot < smi_config.slots; slot++)
			recorder->tracks[slot].total = quiet_total(
				recorder, slot, time_ns,
				slot - 1 < recorder->register_count ? edge->values[slot] : 0);
		return;
	}
	smi_totals_update(recorder);
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		recorder->tracks[slot].total.value -= recorder->tracks[slot].late;
}

void smi_pause_now(struct smi_recorder *recorder)
{
	smi_fast_peek(recorder);
	smi_pause(recorder);
}

void smi_resume(struct smi_recorder *recorder)
{
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		recorder->tracks[slot].late = 0;
	read_events(recorder, false);
	finish_reading(recorder, read_time(&recorder->clock));
	errno = recorder->saved_errno;
}
