/* SPDX-License-Identifier: MIT */
/* The difference of two snapshots. The older is taken after 1 s, and the newer after 3 s. */
#include "checks.h"

#define SECOND UINT64_C(1000000000)
#define ROOT SELFMON_NO_PARENT

static struct selfmon_result *older, *newer, *window;

static void begin(void)
{
	older = fixture_new(0, "node");
	newer = fixture_new(0, "node");
	window = NULL;
	older->processes->elapsed_ns = SECOND;
	newer->processes->elapsed_ns = 3 * SECOND;
}

static void end(void)
{
	selfmon_result_free(older);
	selfmon_result_free(newer);
	selfmon_result_free(window);
}

static struct selfmon_result_region *subtract(void)
{
	selfmon_result_free(window);
	assert_ok(selfmon_result_subtract(&window, newer, older));
	selfmon_result_free(test_reload(window));
	return window->tree.regions;
}

static void refused(const char *why)
{
	assert_int_equal(selfmon_result_subtract(&window, newer, older), -EINVAL);
	assert_null(window);
	assert_contains(selfmon_last_error(), why);
}

static void add_call(struct selfmon_result_call **calls, size_t *count, uint64_t start_ns,
		     uint64_t ns)
{
	struct selfmon_result_call *call = SELFMON_RESULT_APPEND(newer, *calls, *count);

	call->name = "get";
	call->start_ns = start_ns;
	call->values = selfmon_result_alloc(newer, EVENTS, sizeof(*call->values));
	call->values[WALL] = ns;
}

static void estimate(struct selfmon_result_region *region, size_t event, enum selfmon_status status,
		     uint64_t value)
{
	region->measures[event].status = status;
	region->measures[event].estimate = value;
}

TEST(window_gives_slow_calls_their_own_percentiles)
{
	struct selfmon_result_region *was, *is, *got;

	begin();
	was = RECORD(older, &older->tree, ROOT, "get", { 400000, { 100 } });
	is = RECORD(newer, &newer->tree, ROOT, "get", { 400000, { 100 } },
		    { 1470, { 50000, 0, 0, 2 } }, { 30, { 900000, 0, 0, 7 } });
	was->items = 10, is->items = 17;
	was->abandoned_calls = 1, is->abandoned_calls = 4;
	was->measures->overhead = 4000000, is->measures->overhead = 4015000;
	older->processes->overhead_ns = 5, newer->processes->overhead_ns = 11;
	got = subtract();
	assert_true(got->calls == 1500 && got->items == 7 && got->abandoned_calls == 3);
	assert_int_equal(got->measures[WALL].sum, 100500000);
	assert_near(selfmon_measure_net(got->measures), 100500000 - 15000);
	assert_in_range(selfmon_measure_percentile(got->measures, 50), 49200, 50800);
	assert_in_range(selfmon_measure_percentile(got->measures, 99), 885600, 900000);
	assert_in_range(got->measures[WALL].min, 49200, 50800);
	assert_int_equal(got->measures[WALL].max, 900000);
	assert_true(got->measures[FAULTS].min == 2 && got->measures[FAULTS].max == 7);
	assert_false(selfmon_result_tail(window, got, WALL, &(struct selfmon_tail){ 0 }));
	assert_int_equal(window->processes->elapsed_ns, 2 * SECOND);
	assert_int_equal(window->processes->start_ns, newer->processes->start_ns + SECOND);
	assert_int_equal(window->processes->overhead_ns, 6);
	end();
}

TEST(window_forgets_old_extremes_and_idle_regions_but_keeps_parents)
{
	struct selfmon_tail tail;

	begin();
	RECORD(older, &older->tree, ROOT, "idle", { 5, { 10 } });
	RECORD(older, &older->tree, ROOT, "a", { 5, { 10 } });
	RECORD(older, &older->tree, 1, "b", { 1, { 1 } }, { 1, { 9000 } });
	RECORD(newer, &newer->tree, ROOT, "a", { 5, { 10 } });
	RECORD(newer, &newer->tree, ROOT, "idle", { 5, { 10 } });
	RECORD(newer, &newer->tree, 0, "b", { 1, { 1 } }, { 1, { 9000 } }, { 2, { 30 } },
	       { 1, { 40 } });
	RECORD(newer, &newer->tree, ROOT, "b", { 198, { 10 } }, { 2, { 5000 } });
	assert_int_equal(subtract()->calls, 0);
	assert_int_equal(window->tree.count, 3);
	assert_int_equal(test_region(&window->tree, "a/b")->measures->min, 30);
	assert_int_equal(test_region(&window->tree, "a/b")->measures->max, 40);
	assert_true(selfmon_result_tail(window, test_region(&window->tree, "b"), WALL, &tail));
	assert_near(tail.mean, 5000);
	end();
}

TEST(window_keeps_only_its_own_calls_and_tallies)
{
	struct selfmon_result_region *is, *got;

	begin();
	RECORD(older, &older->tree, ROOT, "get", { 1, { 900 } });
	is = RECORD(newer, &newer->tree, ROOT, "get", { 1, { 900 } }, { 3, { 500 } });
	add_call(&is->slowest, &is->slowest_count, 5, 900);
	add_call(&is->slowest, &is->slowest_count, SECOND + 7, 600);
	add_call(&is->slowest, &is->slowest_count, SECOND - 100, 500);
	add_call(&is->slowest, &is->slowest_count, 2 * SECOND, 400);
	add_call(&newer->trace, &newer->trace_count, 5, 900);
	add_call(&newer->trace, &newer->trace_count, SECOND + 7, 600);
	older->dropped = (struct selfmon_result_tally[]){ { .name = "a", .count = 2 },
							  { .name = "b", .count = 3 } };
	newer->dropped = (struct selfmon_result_tally[]){ { .name = "b", .count = 8 },
							  { .name = "a", .count = 2 } };
	older->dropped_count = newer->dropped_count = 2;
	selfmon_result_add_note(older, "It cost 1 s.");
	selfmon_result_add_note(newer, "It cost 2 s.");
	got = subtract();
	assert_true(got->slowest_count == 1 && got->slowest->start_ns == 7);
	assert_true(window->trace_count == 1 && window->trace->start_ns == 7);
	assert_true(window->dropped_count == 1 && window->dropped->count == 5);
	assert_int_equal(window->note_count, 1);
	assert_lacks(window->notes[0], "It cost");
	end();
}

TEST(window_under_a_budget_has_its_own_estimate_or_none)
{
	struct selfmon_result_region *was, *is, *got;

	begin();
	was = RECORD(older, &older->tree, ROOT, "hot", { 10, { 100 } });
	is = RECORD(newer, &newer->tree, ROOT, "hot", { 10, { 100 } }, { 10, { 200 } });
	was->calls = 100, was->skipped_calls = 90, was->measures->margin = 300;
	is->calls = 200, is->skipped_calls = 180, is->measures->margin = 500;
	estimate(was, WALL, SELFMON_SAMPLED, 10000);
	estimate(is, WALL, SELFMON_SAMPLED, 30000);
	got = subtract();
	assert_true(got->calls == 100 && got->skipped_calls == 90);
	assert_true(got->measures->sum == 2000 && got->measures->estimate == 20000);
	assert_near(got->measures->margin, 400);
	assert_near(selfmon_measure_self_net(got->measures), 20000);
	is->calls = 110, is->skipped_calls = 90;
	got = subtract();
	assert_int_equal(got->measures->status, SELFMON_EXACT);
	assert_true(selfmon_measure_total(got->measures) == 2000 && got->measures->margin == 0);
	assert_int_equal(got->measures->self, 2000);
	is->skipped_calls = 100;
	assert_int_equal(subtract()->measures->status, SELFMON_NOT_COUNTED);
	end();
}

TEST(window_drops_a_multiplexed_estimate_that_the_past_would_decide)
{
	struct selfmon_result_region *was, *is;

	begin();
	was = RECORD(older, &older->tree, ROOT, "a", { 10, { 100, 1000 } });
	is = RECORD(newer, &newer->tree, ROOT, "a", { 10, { 100, 1000 } }, { 10, { 100, 10 } });
	estimate(was, CYCLES, SELFMON_MULTIPLEXED, 20000);
	estimate(is, CYCLES, SELFMON_MULTIPLEXED, 20200);
	assert_near(selfmon_measure_total(&subtract()->measures[CYCLES]), 200);
	/*
	 * Counted for a quarter of the window, the truth is 400, but the estimate grows by 6,933.
	 */
	estimate(is, CYCLES, SELFMON_MULTIPLEXED, 26933);
	assert_int_equal(subtract()->measures[CYCLES].status, SELFMON_NOT_COUNTED);
	end();
}

TEST(window_follows_threads_and_a_team_that_joins_or_parts)
{
	static const char *const mains[] = { "a", "a a/loop", "a a/loop b b/loop" };

	for (size_t i = 0; i < 2; i++) {
		begin();
		fixture_paths(older, false, mains[i], 10);
		fixture_paths(newer, false, mains[i + 1], 10);
		RECORD(older, fixture_thread(older, "worker"), ROOT, "loop", { 100, { 10 } });
		RECORD(newer, fixture_thread(newer, "worker"), ROOT, "loop", { 107, { 10 } });
		assert_ok(selfmon_result_sum_threads(older));
		assert_ok(selfmon_result_sum_threads(newer));
		subtract();
		assert_int_equal(test_region(&window->tree, i ? "loop" : "a/loop")->calls, 8 - i);
		assert_int_equal(window->threads[1].tree.regions->calls, 7);
		assert_int_equal(window->threads[1].tree.regions->joined, i ? 0 : 2);
		/* Another thread has taken over the worker's tree. */
		newer->threads[1].tid += 50;
		newer->threads[1].earlier_threads = 1;
		subtract();
		assert_int_equal(test_region(&window->tree, i ? "loop" : "a/loop")->calls, 8 - i);
		assert_int_equal(window->threads[0].tree.count + window->threads[1].tree.count, 0);
		end();
	}
}

TEST(window_from_before_the_first_region_has_every_call)
{
	begin();
	older->event_count = 1;
	newer->processes->start_ns += 5 * SECOND;
	RECORD(newer, &newer->tree, ROOT, "a", { 4, { 10 } });
	assert_int_equal(subtract()->calls, 4);
	assert_int_equal(window->processes->elapsed_ns, 7 * SECOND);
	end();
}

TEST(window_bears_a_few_calls_but_refuses_what_does_not_fit)
{
	struct selfmon_result_region *was;

	begin();
	was = RECORD(older, &older->tree, ROOT, "a", { 102, { 10 } });
	RECORD(newer, &newer->tree, ROOT, "a", { 100, { 10 } });
	newer->processes->start_ns += 1000000;
	subtract();
	assert_int_equal(window->tree.count, 0);
	selfmon_result_free(window);
	was->calls = 200;
	refused("fell from 200 to 100");
	was->name = "b";
	refused("lacks the region \"b\"");
	older->events[CYCLES].name = "branches";
	refused("different events: cycles in user mode, and branches");
	older->processes->elapsed_ns = 4 * SECOND;
	refused("swap them");
	older->processes->start_ns -= 60 * SECOND;
	refused("started at different times");
	older->processes->pid = 7;
	refused("lacks pid 100 on node");
	fixture_add_command(older);
	refused("only regions");
	end();
}

static struct selfmon_result *merge_of(const int ranks[2], const size_t calls[2], uint64_t ns)
{
	const char *paths[] = { test_path("0.json"), test_path("1.json") };
	struct selfmon_result *result;

	for (size_t i = 0; i < 2; i++) {
		result = fixture_new(ranks[i], "node");
		result->processes->elapsed_ns = ns;
		RECORD(result, &result->tree, ROOT, "a", { calls[i], { 10 } });
		assert_ok(selfmon_report_save(result, paths[i], NULL));
		selfmon_result_free(result);
	}
	assert_ok(selfmon_report_merge(&result, paths, 2));
	return result;
}

TEST(window_of_merges_has_the_part_of_each_process)
{
	older = merge_of((int[]){ 1, 0 }, (size_t[]){ 50, 10 }, SECOND);
	newer = merge_of((int[]){ 0, 1 }, (size_t[]){ 13, 54 }, 3 * SECOND);
	window = NULL;
	assert_int_equal(subtract()->calls, 7);
	assert_int_equal(window->processes[0].parts->calls, 3);
	assert_int_equal(window->processes[1].parts->values[WALL], 40);
	end();
}
