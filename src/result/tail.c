/* SPDX-License-Identifier: MIT */
#include "result/tail.h"

#include <math.h>

enum {
	TAIL_DIVISOR = 100
};

#define MIN_COVERAGE 0.9 /* the share of the calls that has to be in bands */

/* Two bands may cover the same wall time, so their means give the order, and places break ties. */
static bool is_slower(const struct selfmon_result_band *a, const struct selfmon_result_band *b,
		      size_t wall)
{
	double left = (double)a->sums[wall] / (double)a->calls;
	double right = (double)b->sums[wall] / (double)b->calls;

	return left > right || (left == right && a > b);
}

static bool has_event(const struct selfmon_result_region *region, size_t event)
{
	for (size_t i = 0; i < region->band_count; i++) {
		const struct selfmon_result_band *band = &region->bands[i];

		if (band->calls && (!band->sums || band->sums[event] == SELFMON_NO_VALUE))
			return false;
	}
	return smi_has_value(region->measures[event].status);
}

/* Returns the slowest band that is faster than the boundary, or the slowest of all at first. */
static const struct selfmon_result_band *next_band(const struct smi_tail *tail)
{
	const struct selfmon_result_band *next = NULL;

	for (size_t i = 0; i < tail->region->band_count; i++) {
		const struct selfmon_result_band *band = &tail->region->bands[i];

		if (band->calls &&
		    (!tail->boundary || is_slower(tail->boundary, band, tail->wall)) &&
		    (!next || is_slower(band, next, tail->wall)))
			next = band;
	}
	return next;
}

bool smi_tail_find(struct smi_tail *tail, const struct selfmon_result_region *region, int wall)
{
	uint64_t covered = 0, left;

	if (wall < 0 || region->calls < SMI_TAIL_MIN_CALLS || !has_event(region, (size_t)wall))
		return false;
	for (size_t i = 0; i < region->band_count; i++)
		covered = smi_add(covered, region->bands[i].calls);
	/* Under a budget the bands are weighted, and add up to only about the number of calls. */
	if (covered < 2 ||
	    (!region->skipped_calls && (double)covered < MIN_COVERAGE * (double)region->calls))
		return false;
	*tail = (struct smi_tail){ .region = region,
				   .wall = (size_t)wall,
				   .calls = (covered - 1) / TAIL_DIVISOR + 1 };
	tail->rest_calls = covered - tail->calls;
	left = tail->calls;
	do {
		tail->boundary = next_band(tail);
		if (!tail->boundary)
			return false;
		tail->boundary_calls = smi_least(left, tail->boundary->calls);
		left -= tail->boundary_calls;
	} while (left);
	return true;
}

bool smi_tail_event(const struct smi_tail *tail, size_t event, struct selfmon_tail *out)
{
	const struct selfmon_result_band *boundary = tail->boundary;
	double slow, rest;

	if (!has_event(tail->region, event))
		return false;
	/*
	 * The boundary is split into whole counts, so that the two bands of a loaded file can hold
	 * the same figures. Wall time is rounded up, which keeps the tail the slower of the two.
	 */
	slow = (double)boundary->sums[event] *
	       ((double)tail->boundary_calls / (double)boundary->calls);
	slow = event == tail->wall ? ceil(slow - 1e-6) : round(slow);
	rest = (double)boundary->sums[event] - slow;
	for (size_t i = 0; i < tail->region->band_count; i++) {
		const struct selfmon_result_band *band = &tail->region->bands[i];

		if (band->calls && band != boundary)
			*(is_slower(band, boundary, tail->wall) ? &slow : &rest) +=
				(double)band->sums[event];
	}
	*out = (struct selfmon_tail){ .calls = tail->calls,
				      .rest_calls = tail->rest_calls,
				      .mean = slow / (double)tail->calls,
				      .rest = rest / (double)tail->rest_calls };
	return true;
}

bool selfmon_result_tail(const struct selfmon_result *result,
			 const struct selfmon_result_region *region, size_t event,
			 struct selfmon_tail *out)
{
	struct smi_tail tail;

	return event < result->event_count &&
	       smi_tail_find(&tail, region, selfmon_result_find_event(result, SELFMON_WALL_TIME)) &&
	       smi_tail_event(&tail, event, out);
}
