/* SPDX-License-Identifier: MIT */
/*
 * A file has a region's tail, but not its bands. Two bands, the rest and the tail, give the same
 * tail again, and let a merge have one.
 */
#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "load/read.h"

enum {
	REST,
	TAIL,
	BANDS
};

static int read_sum(const json_t *object, const char *key, struct selfmon_result_band *band,
		    size_t event)
{
	double mean;

	band->sums[event] = SELFMON_NO_VALUE;
	if (!object)
		return 0;
	if (!smi_read_real(json_object_get(object, key), &mean) || isnan(mean) || mean < 0)
		return smi_read_fail(key, "a number, 0 or more");
	band->sums[event] = smi_nearest_count(mean * (double)band->calls);
	return 0;
}

static int read_calls(const json_t *tail, uint64_t all, struct selfmon_result_band *bands)
{
	const json_t *rest = json_object_get(tail, "rest_calls");

	if (!smi_read_count(json_object_get(tail, "calls"), &bands[TAIL].calls))
		return smi_read_fail("calls", "a count");
	bands[REST].calls = smi_growth(bands[TAIL].calls, all);
	if (rest && !smi_read_count(rest, &bands[REST].calls))
		return smi_read_fail("rest_calls", "a count");
	return 0;
}

static int read_bands(struct selfmon_result *result, const json_t *tail,
		      struct selfmon_result_band *bands)
{
	static const char *const keys[BANDS] = { "rest", "mean" };
	const json_t *events = json_object_get(tail, "events");

	if (!json_is_object(events))
		return smi_read_fail("events", "an object");
	for (size_t i = 0; i < BANDS; i++) {
		bands[i].sums = selfmon_result_alloc(result, result->event_count, sizeof(uint64_t));
		if (!bands[i].sums)
			return -ENOMEM;
		for (size_t event = 0; event < result->event_count; event++) {
			const char *name = result->events[event].name;
			int error =
				read_sum(json_object_get(events, name), keys[i], &bands[i], event);

			if (error)
				return smi_fail_in(error, "%.100s", name);
		}
	}
	return 0;
}

int smi_read_tail(struct smi_reader *reader, const json_t *object,
		  struct selfmon_result_region *region)
{
	int wall = selfmon_result_find_event(reader->result, SELFMON_WALL_TIME), error;
	const json_t *tail = json_object_get(object, "tail");
	struct selfmon_result_band bands[BANDS] = { 0 };

	if (!tail)
		return 0;
	error = read_calls(tail, region->calls, bands);
	if (!error)
		error = read_bands(reader->result, tail, bands);
	if (error)
		return smi_fail_in(error, "tail");
	if (wall < 0 || !bands[REST].calls || !bands[TAIL].calls)
		return 0;
	for (size_t i = 0; i < BANDS; i++)
		bands[i].index = smi_bucket_index(bands[i].sums[wall] / bands[i].calls);
	/* With one index, the two would be added up in a merge. */
	if (bands[TAIL].index <= bands[REST].index)
		bands[TAIL].index = bands[REST].index + 1;
	region->bands =
		smi_arena_clone(smi_result_arena(reader->result), bands, BANDS, sizeof(*bands));
	region->band_count = region->bands ? BANDS : 0;
	return smi_result_check(reader->result);
}
