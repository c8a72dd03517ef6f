/* SPDX-License-Identifier: MIT */
/* Calls that were skipped or did not end, from their sum to every format. */
#include "checks.h"

static void sample(struct selfmon_result_region *region, uint64_t factor, double margin)
{
	region->skipped_calls = (factor - 1) * region->calls;
	region->calls *= factor;
	for (size_t i = 0; i < EVENTS; i++) {
		region->measures[i].status = SELFMON_SAMPLED;
		region->measures[i].estimate = factor * region->measures[i].sum;
		for (size_t j = 0; j < region->measures[i].bucket_count; j++)
			region->measures[i].buckets[j].count *= factor;
	}
	region->measures[WALL].margin = margin;
}

/* Two threads measure a tenth and a half of their calls of "hot". */
static struct selfmon_result *under_budget(void)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct selfmon_result_region *region;

	region = RECORD(result, fixture_thread(result, "a"), SELFMON_NO_PARENT, "hot",
			{ 80, { 100 } });
	region->measures[WALL].self = 2000;
	sample(region, 10, 720);
	region = RECORD(result, fixture_thread(result, "b"), SELFMON_NO_PARENT, "hot",
			{ 100, { 100 } });
	sample(region, 2, 960);
	result->processes->overhead_ns = 77;
	result->processes->skipped_overhead_ns = 11;
	assert_ok(selfmon_result_sum_threads(result));
	return result;
}

TEST(sum_adds_margins_in_quadrature_and_keeps_self_across_scales)
{
	struct selfmon_result *result = under_budget();
	const struct selfmon_result_measure *wall = result->tree.regions->measures;

	assert_int_equal(result->tree.regions->calls, 1000);
	assert_int_equal(result->tree.regions->skipped_calls, 820);
	assert_true(wall->sum == 18000 && wall->estimate == 100000);
	assert_near(wall->margin, 1200);
	assert_near(selfmon_measure_self_net(wall), 10 * 2000 + 2 * 10000);
	selfmon_result_free(result);
}

TEST(sum_under_a_budget_shows_in_every_format_after_loading)
{
	struct selfmon_result *result = under_budget(), *copy = test_reload(result);

	assert_int_equal(copy->tree.regions->skipped_calls, 820);
	EXPECT(TEXT_OF(copy, JSON), "\"calls\":1000,\"measured_calls\":180,",
	       "\"margin\":1200,\"estimate\":100000,\"low\":98800,\"high\":101200,",
	       "\"overhead_ns\":77,\"skipped_overhead_ns\":11");
	EXPECT(TEXT_OF(copy, TABLE), "1,000       180  ^100 us   ±1.2%", "± The 95% interval");
	EXPECT(TEXT_OF(copy, CSV), ",calls,measured_calls,", ",sampled,100000,1000,180,",
	       ",low,high,", ",98800,101200,");
	EXPECT(TEXT_OF(copy, PROMETHEUS),
	       "measured_calls_total{rank=\"0\",region=\"hot\",path=\"hot\"} 180\n",
	       "status=\"sampled\"} 1.2e-06\n",
	       "call_seconds_sum{rank=\"0\",region=\"hot\",path=\"hot\",event=\"wall-time\","
	       "modes=\"user+kernel\"} 0.0001\n");
	selfmon_result_free(copy);
	selfmon_result_free(result);
}

TEST(sum_keeps_abandoned_and_unfinished_calls_apart)
{
	struct selfmon_result *result = fixture_new(0, "node"), *copy;

	for (int i = 0; i < 2; i++) {
		struct selfmon_result_tree *tree = fixture_paths(result, true, "loop", 500);

		tree->regions->unfinished_calls = 1;
		RECORD(result, tree, SELFMON_NO_PARENT, "jump", { 0 })->abandoned_calls = 3;
	}
	assert_ok(selfmon_result_sum_threads(result));
	copy = test_reload(result);
	EXPECT(TEXT_OF(copy, JSON), "\"calls\":2,\"unfinished_calls\":2,",
	       "\"calls\":0,\"abandoned_calls\":6,");
	EXPECT(TEXT_OF(copy, TABLE), "Calls  Unfinished  Abandoned", "\n> loop      2           2 ",
	       "\njump        0                      6        -",
	       "\n> Unfinished: ", "\nAbandoned calls never ended");
	EXPECT(TEXT_OF(copy, CSV), ",calls,unfinished_calls,abandoned_calls,", ",exact,1000,2,2,0,",
	       ",exact,,0,0,6,");
	EXPECT(TEXT_OF(copy, PROMETHEUS),
	       "unfinished_calls{rank=\"0\",region=\"loop\",path=\"loop\"} 2\n",
	       "abandoned_calls_total{rank=\"0\",region=\"jump\",path=\"jump\"} 6\n");
	selfmon_result_free(copy);
	selfmon_result_free(result);
}

TEST(sum_keeps_the_slowest_calls_of_many_threads)
{
	struct selfmon_result *result = fixture_new(0, "node");

	for (uint64_t i = 1; i <= 20; i++) {
		struct selfmon_result_region *region = fixture_paths(result, true, "a", i)->regions;

		*SELFMON_RESULT_APPEND(result, region->slowest, region->slowest_count) =
			(struct selfmon_result_call){ .tid = (int)i,
						      .values = region->bands->sums };
	}
	assert_ok(selfmon_result_sum_threads(result));
	for (size_t i = 0; i < SELFMON_RESULT_SLOWEST; i++) {
		assert_int_equal(result->tree.regions->slowest[i].tid, 20 - i);
		assert_int_equal(result->tree.regions->slowest[i].values[WALL], 20 - i);
	}
	assert_int_equal(result->threads->tree.regions->slowest->values[WALL], 1);
	selfmon_result_free(result);
}
