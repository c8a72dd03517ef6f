/* SPDX-License-Identifier: MIT */
/* Subtracts the figures of one region. */
#include <math.h>

#include "result/bucket.h"
#include "result/derive.h"
#include "result/window.h"

/* Two estimates of a multiplexed event agree if they are within this share of each other. */
#define AGREEMENT 0.1

/* A region at both ends of the window, and in it. */
struct ends {
	const struct selfmon_result_region *newer, *older, *between;
	int wall;
};

static void subtract_buckets(struct selfmon_result *result, struct selfmon_result_measure *to,
			     const struct selfmon_result_measure *newer,
			     const struct selfmon_result_measure *older)
{
	to->buckets = selfmon_result_alloc(result, newer->bucket_count, sizeof(*to->buckets));
	for (size_t i = 0, at = 0; to->buckets && i < newer->bucket_count; i++) {
		struct selfmon_result_bucket bucket = newer->buckets[i];

		while (at < older->bucket_count && older->buckets[at].index < bucket.index)
			at++;
		if (at < older->bucket_count && older->buckets[at].index == bucket.index)
			bucket.count = smi_growth(older->buckets[at].count, bucket.count);
		if (bucket.count)
			to->buckets[to->bucket_count++] = bucket;
	}
}

/* An extreme is exact if it set a record. Otherwise it is the middle of the outermost bucket. */
static void find_extremes(struct selfmon_result_measure *to,
			  const struct selfmon_result_measure *newer,
			  const struct selfmon_result_measure *older, uint64_t measured)
{
	uint64_t mean = to->sum / measured;

	to->min = newer->min;
	to->max = newer->max;
	if (to->bucket_count && newer->min >= older->min)
		to->min = smi_bucket_middle(newer, to->buckets->index);
	if (to->bucket_count && newer->max <= older->max)
		to->max = smi_bucket_middle(newer, to->buckets[to->bucket_count - 1].index);
	/* The sum is exact and bounds both, which settles them if there is only one call. */
	to->min = measured == 1 ? mean : smi_least(to->min, mean);
	to->max = smi_least(to->max > mean ? to->max : mean, to->sum);
}

/* Returns about how much of a region's time a multiplexed event was counted for. */
static double counted_time(const struct selfmon_result_region *region, size_t event, int wall)
{
	const struct selfmon_result_measure *measure = &region->measures[event];
	double total = selfmon_measure_total(measure);

	return selfmon_measure_total(&region->measures[wall]) *
	       (total > 0 ? (double)measure->sum / total : 1);
}

/*
 * A multiplexed count is scaled by the share of all time for which it ran. If both that share and
 * the event's rate have changed, the growth of the estimate says little about the window. It then
 * differs from the window's count, scaled by the window's own share.
 */
static bool scales_alike(const struct ends *ends, size_t event,
			 const struct selfmon_result_measure *to)
{
	double time, counted;

	if (ends->wall < 0)
		return false;
	time = selfmon_measure_total(&ends->newer->measures[ends->wall]) -
	       selfmon_measure_total(&ends->older->measures[ends->wall]);
	counted = counted_time(ends->newer, event, ends->wall) -
		  counted_time(ends->older, event, ends->wall);
	return counted > 0 && fabs((double)to->sum * time / counted - (double)to->estimate) <=
				      AGREEMENT * (double)to->estimate;
}

/*
 * Variances add up over calls, and so can be subtracted. If the margin has not grown, all that is
 * known is that the error is within those of the two ends together.
 */
static double subtract_margin(double newer, double older)
{
	return newer > older ? sqrt(newer * newer - older * older) : newer + older;
}

/* Returns false if the window has no estimate that can be trusted. */
static bool subtract_totals(const struct ends *ends, size_t event,
			    struct selfmon_result_measure *to)
{
	const struct selfmon_result_measure *newer = &ends->newer->measures[event];
	const struct selfmon_result_measure *older = &ends->older->measures[event];
	bool skipped = ends->between->skipped_calls;

	to->estimate = to->sum = smi_growth(older->sum, newer->sum);
	if (!skipped && to->status == SELFMON_SAMPLED)
		to->status = SELFMON_EXACT;
	if (skipped || to->status == SELFMON_MULTIPLEXED)
		to->estimate = smi_growth(smi_measure_count(older), smi_measure_count(newer));
	if (skipped)
		to->margin = subtract_margin(newer->margin, older->margin);
	to->overhead = fmax(newer->overhead - older->overhead, 0);
	to->self_overhead = fmax(newer->self_overhead - older->self_overhead, 0);
	to->noise = fmax(newer->noise - older->noise, 0);
	to->self = smi_growth(older->self, newer->self);
	if (newer->status != SELFMON_EXACT)
		smi_measure_set_scaled_self(to, smi_measure_scaled_self(newer) -
							smi_measure_scaled_self(older));
	to->self = smi_least(to->self, to->sum);
	return to->estimate >= to->sum &&
	       (to->status != SELFMON_MULTIPLEXED || scales_alike(ends, event, to));
}

static void subtract_measure(struct selfmon_result *result, const struct ends *ends, size_t event)
{
	const struct selfmon_result_measure *newer = &ends->newer->measures[event];
	const struct selfmon_result_measure *older = &ends->older->measures[event];
	struct selfmon_result_measure *to = &ends->between->measures[event];
	uint64_t measured = smi_measured_calls(ends->between);

	to->status = smi_worse(newer->status, older->status);
	if (!smi_has_value(to->status) || !ends->between->calls)
		return;
	if (!measured || !subtract_totals(ends, event, to)) {
		*to = (struct selfmon_result_measure){ .status = SELFMON_NOT_COUNTED };
		if (!result->events[event].reason)
			result->events[event].reason =
				"too little of it was measured between the two snapshots";
		return;
	}
	if (older->bucket_count)
		subtract_buckets(result, to, newer, older);
	find_extremes(to, newer, older, measured);
}

/* Returns when a call began, since the window opened. */
static int64_t start_of(const struct smi_window *window, const struct selfmon_result_call *call)
{
	if (call->process >= window->newer->process_count)
		return -1;
	return (int64_t)(call->start_ns - (uint64_t)window->processes[call->process].opens_ns);
}

void smi_window_call(struct smi_window *window, struct selfmon_result_call **calls, size_t *count,
		     const struct selfmon_result_call *call)
{
	struct selfmon_result *into = window->into;
	struct selfmon_result_call *to =
		start_of(window, call) < 0 ? NULL : SELFMON_RESULT_APPEND(into, *calls, *count);

	if (!to)
		return;
	smi_sum_copy_call(&window->copier, to, call);
	to->start_ns = (uint64_t)start_of(window, call);
}

/*
 * A call that was running when the window opened is in its figures, but has no start in it. It is
 * left out, and so are the faster ones, which would otherwise pass for the slowest.
 */
static void keep_slowest(struct smi_window *window, struct selfmon_result_region *to,
			 const struct selfmon_result_region *newer)
{
	uint64_t least_ns = 0;

	for (size_t i = 0; i < newer->slowest_count; i++) {
		int64_t start_ns = start_of(window, &newer->slowest[i]);
		uint64_t ns = smi_time_of(newer->slowest[i].values, window->wall);

		if (start_ns < 0 && ns > -(uint64_t)start_ns && ns > least_ns)
			least_ns = ns;
	}
	for (size_t i = 0; i < newer->slowest_count; i++)
		if (smi_time_of(newer->slowest[i].values, window->wall) >= least_ns)
			smi_window_call(window, &to->slowest, &to->slowest_count,
					&newer->slowest[i]);
}

/*
 * Bands are not subtracted: which calls a band holds depends on all the others, and so differs
 * between snapshots. Only a region whose calls all lie in the window keeps them, and has a tail.
 */
void smi_window_region(struct smi_window *window, struct selfmon_result_region *to,
		       const struct selfmon_result_region *newer,
		       const struct selfmon_result_region *older)
{
	struct selfmon_result *into = window->into;
	struct ends ends = { newer, older, to, window->wall };

	to->measures = selfmon_result_alloc(into, into->event_count, sizeof(*to->measures));
	if (!to->measures)
		return;
	if (!older || !older->calls) {
		struct selfmon_result_region whole = *newer;

		whole.slowest_count = 0;
		smi_sum_region(&window->copier, to, &whole, window->wall);
	} else {
		to->calls = smi_growth(older->calls, newer->calls);
		to->skipped_calls = smi_least(
			smi_growth(older->skipped_calls, newer->skipped_calls), to->calls);
		to->unfinished_calls = smi_least(
			smi_growth(older->unfinished_calls, newer->unfinished_calls), to->calls);
		to->open_calls = newer->open_calls;
		to->inflated = newer->inflated;
		for (size_t event = 0; event < into->event_count; event++)
			subtract_measure(into, &ends, event);
	}
	to->items = smi_growth(older ? older->items : 0, newer->items);
	to->abandoned_calls =
		smi_growth(older ? older->abandoned_calls : 0, newer->abandoned_calls);
	if (to->calls)
		keep_slowest(window, to, newer);
}
