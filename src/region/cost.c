/* SPDX-License-Identifier: MIT */
/* Measures the library's own cost in each thread, by running empty regions as a program would. */
#include <math.h>

#include "region/store.h"

enum {
	NESTED = 4,
	WARM_UP = 3,
	FAST_ROUNDS = 31,
	SLOW_ROUNDS = 7,
	/*
	 * The compiler may put this many instructions around the calls, where the count is
	 * otherwise exact.
	 */
	EXACT_NOISE = 4
};

struct trial {
	uint64_t inner, outer, missed;
};

struct smi_samples {
	float inner[FAST_ROUNDS], outer[FAST_ROUNDS];
	size_t count;
	struct trial before;
};

/* The calls go through pointers in memory, as they do from another shared object. */
static __typeof__(selfmon_scope_begin_) *volatile begin_call = selfmon_scope_begin_;
static __typeof__(selfmon_site_begin) *volatile named_begin_call = selfmon_site_begin;
static __typeof__(selfmon_scope_end) *volatile end_call = selfmon_scope_end;
static __typeof__(selfmon_site_end) *volatile named_end_call = selfmon_site_end;
static __typeof__(selfmon_region_end) *volatile text_end_call = selfmon_region_end;
/*
 * A program takes from 0 to 3 instructions to find the function's address. This indirection takes
 * 2.
 */
static __typeof__(end_call) *volatile end_call_place = &end_call;
static struct selfmon_site outer_site, inner_site;

SMI_ALWAYS_INLINE void run_calls(bool by_name, bool by_text, struct smi_plan *to_spoil)
{
	static const char name[] = "self trial"; /* of a usual length */
	struct selfmon_scope *outer = named_begin_call(&outer_site, "selfmon outer trial"), scope;

#pragma GCC unroll 4
	for (int i = 0; i < NESTED; i++) {
		struct selfmon_site *site = by_text ? NULL : &inner_site;
		struct selfmon_scope *inner =
			by_name ? named_begin_call(site, name)
				: begin_call(site, &scope, name, __builtin_dwarf_cfa(),
					     __builtin_return_address(0));

		if (to_spoil)
			smi_plan_spoil_registers(to_spoil);
		if (by_name && by_text && selfmon_may_end_())
			text_end_call(name);
		else if (by_name && !by_text && selfmon_may_end_())
			named_end_call(&inner_site, name);
		else if (inner)
			(*end_call_place)(inner);
	}
	if (outer)
		end_call(outer);
}

static SMI_NOINLINE void run_round(struct smi_plan *plan, enum smi_way way)
{
	way = way < SMI_SLOW ? way & SMI_BY_NAME_AND_TEXT : way;
	if (way == SMI_BY_NAME)
		run_calls(true, false, NULL);
	else if (way == SMI_BY_TEXT)
		run_calls(false, true, NULL);
	else if (way == SMI_BY_NAME_AND_TEXT)
		run_calls(true, true, NULL);
	else if (way == SMI_AFTER_SWITCH && plan)
		run_calls(false, false, plan);
	else
		run_calls(false, false, NULL);
}

static struct trial totals_of(const struct smi_node *outer, size_t slot)
{
	const struct smi_series *series = &outer->series[smi_series_of(slot)];
	const struct smi_slot *own = &outer->rest->slots[slot];
	struct trial trial = { series->nested.settled, series->sum, own->enabled - own->running };

	if (smi_config.is_clock[slot]) {
		trial.inner += outer->series[SMI_QUIET].nested.settled;
		trial.outer += outer->series[SMI_QUIET].sum;
	}
	return trial;
}

/* This is an insertion sort, because qsort() may call malloc. */
static void insert(float *sorted, size_t count, float value)
{
	for (; count && sorted[count - 1] > value; count--)
		sorted[count] = sorted[count - 1];
	sorted[count] = value;
}

static void add_sample(struct smi_samples *samples, struct trial after)
{
	struct trial before = samples->before;
	float inner = (float)(after.inner - before.inner) / NESTED;

	if (after.missed != before.missed)
		return;
	insert(samples->inner, samples->count, inner);
	insert(samples->outer, samples->count,
	       ((float)(after.outer - before.outer) - inner) / NESTED);
	samples->count++;
}

/*
 * In a real program the cost can vanish in other work, or double with cold caches or a busy core.
 */
static double noise_of(const float *sorted, size_t count, bool repeats)
{
	double spread = sorted[count * 3 / 4] - sorted[count / 4], cost = sorted[count / 2];

	return repeats && spread == 0 ? fmin(cost, EXACT_NOISE) : spread + cost;
}

/*
 * A name that is hashed at each call costs more the longer it is, and the parent region sees that
 * cost.
 */
static struct smi_cost cost_of(const struct smi_samples *samples, size_t slot, enum smi_way way)
{
	size_t count = samples->count;
	bool repeats = smi_is_hardware(slot);

	if (!count)
		return (struct smi_cost){ 0 };
	return (struct smi_cost){ samples->inner[count / 2],
				  fmaxf(samples->outer[count / 2], samples->inner[count / 2]),
				  noise_of(samples->inner, count, repeats),
				  noise_of(samples->outer, count, repeats && !(way & SMI_BY_TEXT)),
				  true };
}

static void measure(struct smi_recorder *recorder, enum smi_way way)
{
	size_t slots = smi_config.slots;
	struct smi_samples *samples = recorder->samples;
	struct smi_node *outer;
	uint32_t id;

	recorder->way = way;
	smi_arm(recorder);
	for (int i = 0; i < (way == SMI_SLOW ? 1 : WARM_UP); i++)
		run_round(recorder->plan, way);
	id = SMI_LOAD(outer_site.id);
	if (!id)
		return;
	outer = smi_node_find(recorder, recorder->calibration, id,
			      &(struct smi_given){ .hash = SMI_LOAD(outer_site.hash) });
	if (!outer || !outer->rest->next)
		return;
	for (size_t slot = 0; slot < slots; slot++)
		samples[slot].count = 0;
	for (int i = 0;
	     i < (recorder->armed && way != SMI_AFTER_SWITCH ? FAST_ROUNDS : SLOW_ROUNDS); i++) {
		for (size_t slot = 0; slot < slots; slot++)
			samples[slot].before = totals_of(outer, slot);
		run_round(recorder->plan, way);
		for (size_t slot = 0; slot < slots && samples[slot].count < FAST_ROUNDS; slot++)
			add_sample(&samples[slot], totals_of(outer, slot));
	}
	outer->rest->next->gap = 0;
	pthread_mutex_lock(&smi_recorders(false)->lock);
	for (size_t slot = 0; slot < slots; slot++)
		recorder->tracks[slot].costs[way] = cost_of(&samples[slot], slot, way);
	pthread_mutex_unlock(&smi_recorders(false)->lock);
}

/*
 * Measures what a refresh of the plan adds to the end of a call, so that the totals can leave it
 * out.
 */
static void measure_reread(struct smi_recorder *recorder)
{
	for (size_t slot = 1; slot <= smi_config.hardware_count; slot++)
		recorder->tracks[slot].reread_cost = 0;
	if (!recorder->armed || !recorder->register_count)
		return;
	measure(recorder, SMI_AFTER_SWITCH);
	for (size_t slot = 1; slot <= smi_config.hardware_count; slot++) {
		struct smi_track *track = &recorder->tracks[slot];
		const struct smi_cost *plain = &track->costs[SMI_BY_SCOPE];

		if (plain->known)
			track->reread_cost = (uint64_t)fmax(
				0, track->costs[SMI_AFTER_SWITCH].inner - plain->inner);
	}
}

void smi_calibrate(struct smi_recorder *recorder)
{
	recorder->calibrating = true;
	smi_hand_back(recorder, recorder->calibration);
	if (!recorder->samples)
		recorder->samples =
			smi_allocate(recorder, smi_config.slots * sizeof(*recorder->samples));
	if (recorder->samples) {
		measure(recorder, SMI_SLOW);
		for (unsigned way = SMI_WEIGHTED; way--;)
			measure(recorder, way);
		measure_reread(recorder);
		for (unsigned way = SMI_WEIGHTED; smi_config.budget > 0 && way < SMI_SLOW; way++)
			measure(recorder, way);
	}
	recorder->calibrating = false;
	recorder->budget.random = smi_arch_ticks() ^ (uintptr_t)recorder;
	recorder->budget.reviewed_ns = recorder->tracks[0].raw.value;
	smi_hand_back(recorder, recorder->root);
}
