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

static uint64_t value_of(const struct selfmon_result_region *region, size_t call, size_t event)
{
	return smi_has_value(region->measures[event].status) ? region->slowest[call].values[event]
							     : SELFMON_NO_VALUE;
}

/* Takes a call out of the band of the rest, and gives it one of its own. */
static void split_off(struct selfmon_result *result, struct selfmon_result_region *region,
		      size_t call, size_t wall)
{
	struct selfmon_result_band *rest = region->bands, *band = &rest[region->band_count];
	unsigned index = smi_bucket_index(value_of(region, call, wall));

	*band = (struct selfmon_result_band){
		index > band[-1].index ? index : band[-1].index + 1, 1,
		selfmon_result_alloc(result, result->event_count, sizeof(uint64_t))
	};
	for (size_t i = 0; band->sums && i < result->event_count; i++) {
		band->sums[i] = value_of(region, call, i);
		rest->sums[i] =
			band->sums[i] == SELFMON_NO_VALUE || rest->sums[i] == SELFMON_NO_VALUE
				? SELFMON_NO_VALUE
				: smi_growth(band->sums[i], rest->sums[i]);
	}
	region->band_count++;
	rest->calls--;
}

/*
 * With too few calls for a tail, the slowest calls are all that a larger tail could take from here.
 */
int smi_bands_of_slowest(struct selfmon_result *result, struct selfmon_result_region *region)
{
	int wall = selfmon_result_find_event(result, SELFMON_WALL_TIME);
	size_t count = smi_least(region->slowest_count, region->calls);
	uint64_t *sums;

	if (wall < 0 || !count || region->band_count || region->calls >= SMI_TAIL_MIN_CALLS)
		return 0;
	sums = selfmon_result_alloc(result, result->event_count, sizeof(*sums));
	region->bands = selfmon_result_alloc(result, 1 + count, sizeof(*region->bands));
	if (!sums || !region->bands)
		return -ENOMEM;
	for (size_t i = 0; i < result->event_count; i++)
		sums[i] = smi_measure_count(&region->measures[i]);
	region->bands[region->band_count++] =
		(struct selfmon_result_band){ 0, region->calls, sums };
	while (count--)
		split_off(result, region, count, (size_t)wall);
	if (!region->bands->calls) {
		memmove(region->bands, region->bands + 1,
			--region->band_count * sizeof(*region->bands));
	}
	return smi_result_check(result);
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
