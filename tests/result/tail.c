/* SPDX-License-Identifier: MIT */
#include "checks.h"

#define ROOT(result, ...) RECORD(result, &(result)->tree, SELFMON_NO_PARENT, "a", __VA_ARGS__)

static void assert_tail(const struct selfmon_result *result, size_t event, uint64_t calls,
			double mean, double rest)
{
	struct selfmon_tail tail;

	assert_true(selfmon_result_tail(result, result->tree.regions, event, &tail));
	assert_int_equal(tail.calls, calls);
	assert_near(tail.mean, mean);
	assert_near(tail.rest, rest);
}

TEST(tail_splits_the_boundary_band_and_adds_up_over_threads)
{
	struct selfmon_result *result = fixture_new(0, "node");

	RECORD(result, fixture_thread(result, "a"), SELFMON_NO_PARENT, "a", { 480, { 100 } },
	       { 10, { 1000, 0, 0, 2 } });
	RECORD(result, fixture_thread(result, "b"), SELFMON_NO_PARENT, "a",
	       { 4, { 9000, 0, 0, 5 } }, { 5, { 50 } }, { 492, { 100 } },
	       { 10, { 1000, 0, 0, 4 } });
	assert_ok(selfmon_result_sum_threads(result));
	assert_int_equal(result->tree.regions->band_count, 4);
	/* Of 1,001 calls, the tail has the 4 slowest, and 7 of the 20 that follow. */
	assert_tail(result, WALL, 11, (36000 + 7000) / 11.0, (13000 + 97200 + 250) / 990.0);
	assert_tail(result, FAULTS, 11, (20 + 21) / 11.0, 39 / 990.0);
	selfmon_result_free(result);
}

TEST(tail_orders_bands_by_their_mean_time)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct selfmon_result_band *bands = ROOT(result, { 198, { 100 } }, { 2, { 900, 0, 0, 1 } })
						    ->bands,
				   slow = bands[1];

	bands[1] = bands[0];
	bands[1].index = slow.index + 1;
	bands[0] = slow;
	assert_tail(result, FAULTS, 2, 1, 0);
	selfmon_result_free(result);
}

TEST(tail_needs_enough_calls_in_bands_and_a_counted_event)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct selfmon_result_region *region = ROOT(result, { 199, { 100 } });
	struct selfmon_tail tail;

	assert_false(selfmon_result_tail(result, region, WALL, &tail));
	region->calls = 221;
	assert_tail(result, WALL, 2, 100, 100);
	region->calls = 222;
	assert_false(selfmon_result_tail(result, region, WALL, &tail));
	region->skipped_calls = 1;
	assert_tail(result, WALL, 2, 100, 100);
	region->bands->sums[CYCLES] = SELFMON_NO_VALUE;
	region->measures[FAULTS].status = SELFMON_DENIED;
	assert_false(selfmon_result_tail(result, region, CYCLES, &tail));
	assert_false(selfmon_result_tail(result, region, FAULTS, &tail));
	assert_false(selfmon_result_tail(result, region, EVENTS, &tail));
	selfmon_result_free(result);
}

TEST(tail_shows_in_every_format_with_the_highest_percentile)
{
	struct selfmon_result *result = fixture_new(0, "node");

	ROOT(result, { 9800, { 10 } }, { 100, { 10, 0, 0, 1 } }, { 95, { 50, 0, 0, 3 } },
	     { 5, { 60, 0, 0, 3 } });
	EXPECT(TEXT_OF(result, JSON), "\"p99\":10,\"p999\":50,",
	       "\"tail\":{\"calls\":100,\"rest_calls\":9900,\"events\":{",
	       "{\"wall-time\":{\"mean\":50.5,\"rest\":10},",
	       "\"page-faults\":{\"mean\":3,\"rest\":0.0101010101010101}",
	       "\"explanation\":\"The slowest 1%");
	EXPECT(TEXT_OF(result, TABLE, .details = true), "p99    p99.9", "10.0 ns  50.0 ns  60.0 ns",
	       "\na: The slowest 1% of calls took 50.5 ns");
	EXPECT(TEXT_OF(result, CSV), ",p99,p999,max,tail_mean,rest_mean,", ",10,50,60,50.5,10,");
	EXPECT(TEXT_OF(result, PROMETHEUS), "quantile=\"0.999\"} 5e-08\n", "calls=\"slowest\"} 3\n",
	       "calls=\"rest\"} 1e-08\n");
	selfmon_result_free(result);
}

TEST(tail_is_the_same_after_loading)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int round = 0; round < 200; round++) {
		struct selfmon_result *result = fixture_new(0, "node"), *copy;
		struct fixture_calls calls[8] = { 0 };
		char *before, *after;

		/* In every other round, all the calls are in one band. */
		for (size_t i = 0; i < 7; i++) {
			calls[i].count = 1 + (size_t)nrand48(seed) % (i ? 9 : 2000) + (i ? 0 : 200);
			for (size_t event = 0; event < EVENTS; event++)
				calls[i].values[event] =
					1024 + (uint64_t)nrand48(seed) % (round % 2 ? 4 : 90000);
		}
		fixture_record(result, &result->tree, SELFMON_NO_PARENT, "a", calls)->calls += 9;
		copy = test_reload(result);
		assert_int_equal(copy->tree.regions->band_count, 2);
		before = TEXT_OF(result, JSON);
		after = TEXT_OF(copy, JSON);
		assert_string_equal(before, after);
		free(before);
		free(after);
		selfmon_result_free(copy);
		selfmon_result_free(result);
	}
}
