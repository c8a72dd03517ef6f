/* SPDX-License-Identifier: MIT */
#include "checks.h"

static void assert_row(const struct selfmon_result_tree *tree, const char *name, uint64_t calls,
		       double total, double self)
{
	const struct selfmon_result_region *row = test_region(tree, name);

	assert_int_equal(row->calls, calls);
	assert_near(selfmon_measure_net(&row->measures[WALL]), total);
	assert_near(selfmon_measure_self_net(&row->measures[WALL]), self);
}

TEST(flat_has_one_row_per_name_and_counts_recursion_once)
{
	struct selfmon_result *result = fixture_new(0, "node"), *copy;

	fixture_paths(result, false, "a a/x a/x/y a/x/y/x b b/x", 100);
	assert_ok(selfmon_result_sum_threads(result));
	/* Once it has been loaded, the only thread shares its regions with the sum. */
	copy = test_reload(result);
	for (int round = 0; round < 2; round++) {
		assert_ok(selfmon_result_flatten(copy));
		assert_int_equal(copy->tree.count, 4);
		assert_row(&copy->tree, "x", 3, 400, 300);
		assert_row(&copy->tree, "y", 1, 200, 100);
		assert_row(&copy->threads->tree, "x", 3, 400, 300);
	}
	selfmon_result_free(copy);
	selfmon_result_free(result);
}

TEST(flat_counts_recursion_below_a_call_that_is_still_open)
{
	struct selfmon_result *result = fixture_new(0, "node");

	RECORD(result, &result->tree, SELFMON_NO_PARENT, "x", { 0 })->open_calls = 1;
	RECORD(result, &result->tree, 0, "x", { 2, { 100 } });
	assert_ok(selfmon_result_flatten(result));
	assert_row(&result->tree, "x", 2, 200, 200);
	selfmon_result_free(result);
}

TEST(flat_keeps_the_self_figure_of_sampled_recursion)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct selfmon_result_measure *inner;

	RECORD(result, &result->tree, SELFMON_NO_PARENT, "x", { 1, { 1000 } })->measures->self =
		600;
	inner = RECORD(result, &result->tree, 0, "x", { 1, { 100 } })->measures;
	inner->status = SELFMON_SAMPLED;
	inner->estimate = 400;
	inner->margin = 30;
	assert_ok(selfmon_result_flatten(result));
	assert_row(&result->tree, "x", 2, 1000, 1000);
	assert_near(result->tree.regions->measures->margin, 0);
	selfmon_result_free(result);
}

TEST(flat_does_not_take_another_thread_s_region_for_recursion)
{
	struct selfmon_result *result = fixture_new(0, "node");

	fixture_paths(result, false, "a a/b", 100);
	fixture_paths(result, true, "b b/a", 300);
	assert_ok(selfmon_result_sum_threads(result));
	test_region(&result->tree, "a/b/a");
	assert_ok(selfmon_result_flatten(result));
	assert_int_equal(result->tree.count, 2);
	assert_row(&result->tree, "a", 2, 500, 400);
	EXPECT(TEXT_OF(result, JSON), "{\"thread\":{\"wall-time\":{\"count\":2,\"min\":200,");
	selfmon_result_free(result);
}
