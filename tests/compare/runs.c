/* SPDX-License-Identifier: MIT */
/* Verdicts on separate runs of benchmarks, and their options. */
#include "tests/compare/fixture.h"

TEST(single_runs_may_drift_but_instructions_may_not)
{
	two_runs(100, 104);
	assert_int_equal(verdict("f", "wall-time", NULL), SELFMON_SAME);
	assert_string_equal(comparison->rows->remark, "within the noise");
	assert_int_equal(verdict("f", "instructions", NULL), SELFMON_WORSE);
	assert_int_equal(comparison->regressions, 0);
	assert_int_equal(verdict("f", "wall-time", COMPARE_OPTS(.noise = 0.02)), SELFMON_WORSE);
	assert_int_equal(verdict("f", "instructions", COMPARE_OPTS(.metric = "instructions")),
			 SELFMON_WORSE);
	assert_true(comparison->regressions == 1 && comparison->row_count == 1);
	assert_int_equal(verdict("f", "instructions", COMPARE_OPTS(.threshold = 0.011)),
			 SELFMON_SAME);
}

TEST(a_change_beyond_the_drift_is_called)
{
	two_runs(100, 110);
	assert_int_equal(verdict("f", "wall-time", NULL), SELFMON_WORSE);
	assert_between(comparison->rows->change, 0.0999, 0.1001);
	assert_int_equal(comparison->regressions, 1);
	assert_int_equal(verdict("f", "ipc", NULL), SELFMON_WORSE);
	two_runs(110, 100);
	assert_int_equal(verdict("f", "wall-time", NULL), SELFMON_BETTER);
	assert_int_equal(verdict("f", "ipc", COMPARE_OPTS(.metric = "ipc")), SELFMON_BETTER);
}

static void set_paces(double old, double new)
{
	for (int i = 0; i < 2; i++)
		runs[i]->benchmarks->pace_ns = i ? new : old;
}

TEST(a_slower_cpu_explains_a_slowdown_and_a_faster_one_does_not)
{
	two_runs(100, 120);
	set_paces(1000, 1180);
	assert_int_equal(verdict("f", "wall-time", NULL), SELFMON_SAME);
	assert_contains(comparison->rows->remark, "CPU");
	set_paces(1180, 1000);
	assert_int_equal(verdict("f", "wall-time", NULL), SELFMON_WORSE);
}

TEST(with_three_runs_a_side_the_drift_is_measured)
{
	static const double quiet[] = { 100, 100.2, 99.9, 103, 103.1, 102.8 };
	static const double noisy[] = { 100, 130, 90, 120, 140, 115 };

	for (size_t i = 0; i < 6; i++)
		add(new_run(), "f", quiet[i], 100);
	assert_int_equal(verdict("f", "wall-time", NULL), SELFMON_WORSE);
	for (size_t i = 0; i < 6; i++)
		add(new_run(), "f", noisy[i], 100);
	assert_int_equal(verdict("f", "wall-time", NULL), SELFMON_SAME);
}

TEST(what_has_no_counterpart_gets_no_verdict)
{
	two_runs(100, 100);
	add(runs[0], "gone", 1, 1);
	add(runs[1], "fresh", 1, 1);
	add(runs[0], "broken", 1, 1)->error = "no input";
	add(runs[1], "broken", 1, 1)->error = "no input";
	runs[1]->benchmarks->series[CYCLES].status = SELFMON_DENIED;
	runs[1]->events[INSTRUCTIONS].modes |= SELFMON_MODE_KERNEL;
	assert_int_equal(verdict("gone", "wall-time", NULL), SELFMON_REMOVED);
	assert_int_equal(verdict("fresh", "wall-time", NULL), SELFMON_ADDED);
	assert_int_equal(verdict("broken", "wall-time", NULL), SELFMON_UNKNOWN);
	assert_int_equal(verdict("f", "instructions", NULL), SELFMON_UNKNOWN);
	assert_int_equal(verdict("f", "cycles", NULL), SELFMON_UNKNOWN);
	assert_string_equal(row_of(comparison, "f", "cycles")->remark, "denied");
	assert_true(comparison->undecided == 1 && comparison->regressions == 0);
}

TEST(events_from_different_sources_get_no_verdict)
{
	two_runs(100, 100);
	/* A result that names no source is from perf. */
	runs[1]->events[CYCLES].source = SELFMON_FROM_PERF;
	assert_int_equal(verdict("f", "cycles", NULL), SELFMON_SAME);
	runs[1]->events[CYCLES].source = SELFMON_FROM_SCHEDULER;
	assert_int_equal(verdict("f", "cycles", NULL), SELFMON_UNKNOWN);
	assert_contains(row_of(comparison, "f", "cycles")->remark, "different sources");
	assert_int_equal(verdict("f", "ipc", NULL), SELFMON_UNKNOWN);
	assert_int_not_equal(verdict("f", "instructions", NULL), SELFMON_UNKNOWN);
	runs[0]->events[CYCLES].source = SELFMON_FROM_SCHEDULER;
	assert_int_equal(verdict("f", "cycles", NULL), SELFMON_SAME);
}

TEST(nothing_to_compare_is_an_error_and_not_a_pass)
{
	two_runs(100, 100);
	assert_int_equal(try_compare(COMPARE_OPTS(.metric = "cylces")), -ENOENT);
	assert_contains(selfmon_last_error(), "wall-time, instructions, cycles");
	runs[1]->benchmarks->series[CYCLES].status = SELFMON_UNSUPPORTED;
	assert_int_equal(try_compare(COMPARE_OPTS(.metric = "cycles")), -ENODATA);
	assert_contains(selfmon_last_error(), "unsupported");
	runs[1]->benchmarks->name = "g";
	assert_int_equal(try_compare(NULL), -ENOENT);
	assert_contains(selfmon_last_error(), "in common");
	forget();
	assert_int_equal(try_compare(NULL), -EINVAL);
}

TEST(it_says_when_the_machines_differ)
{
	two_runs(100, 100);
	for (int i = 0; i < 2; i++) {
		assert_ok(selfmon_result_add_fact(runs[i], "smt", "on"));
		assert_ok(selfmon_result_add_fact(runs[i], "pinned", i ? "CPU 1" : "CPU 0"));
	}
	assert_ok(try_compare(NULL));
	assert_false(comparison->machines_differ);
	assert_ok(selfmon_result_add_fact(runs[0], "cpu", "Alpha"));
	assert_ok(selfmon_result_add_fact(runs[1], "cpu", "Beta"));
	assert_ok(try_compare(NULL));
	assert_true(comparison->machines_differ);
	assert_contains(comparison->notes[0], "cpu is \"Alpha\" in one run and \"Beta\"");
}

TEST(a_benchmark_that_newly_fails_is_a_regression_and_one_that_skips_is_not)
{
	two_runs(100, 100);
	add(runs[0], "broken", 1, 1);
	add(runs[1], "broken", 1, 1)->error = "no input";
	assert_int_equal(verdict("broken", "wall-time", NULL), SELFMON_WORSE);
	assert_contains(joined(comparison->notes, comparison->note_count),
			"broken failed: no input");
	runs[1]->benchmarks[1].skipped = true;
	assert_int_equal(verdict("broken", "wall-time", NULL), SELFMON_UNKNOWN);
	assert_int_equal(comparison->regressions, 0);
}

TEST(a_percentage_is_read_as_people_type_it)
{
	static const char *const bad[] = { "", "%", "2,5", "-1", "nan", "1e999", "5%%", "five" };
	double share;

	assert_true(!selfmon_parse_percent(" 2.5 %", &share) && share == 0.025);
	assert_true(!selfmon_parse_percent("0", &share) && share < 0);
	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		assert_int_equal(selfmon_parse_percent(bad[i], &share), -EINVAL);
}
