/* SPDX-License-Identifier: MIT */
/* Verdicts on separate runs, from results made by hand. */
#include <stdio.h>

#include "result/bucket.h"
#include "tests/harness/fixture.h"

#define COMPARE_OPTS(...)                                                                          \
	(&(struct selfmon_compare_opts){ sizeof(struct selfmon_compare_opts), __VA_ARGS__ })

enum {
	WALL,
	INSTRUCTIONS,
	CYCLES,
	EVENTS
};

static struct selfmon_result *runs[8];
static size_t run_count;
static struct selfmon_comparison *comparison;

static void forget(void)
{
	while (run_count)
		selfmon_result_free(runs[--run_count]);
	selfmon_comparison_free(comparison);
	comparison = NULL;
}

static struct selfmon_result *new_run(void)
{
	struct selfmon_result_event event = { "instructions", .modes = SELFMON_MODE_USER };
	struct selfmon_result *run;

	if (comparison)
		forget();
	assert_ok(selfmon_result_new(&run));
	assert_ok(selfmon_result_add_wall_time(run));
	assert_ok(selfmon_result_add_event(run, &event));
	event.name = "cycles";
	assert_ok(selfmon_result_add_event(run, &event));
	return runs[run_count++] = run;
}

/* Its rounds agree within 0.1%, which says nothing about another run. */
static struct selfmon_result_benchmark *add(struct selfmon_result *run, const char *name, double ns,
					    double instructions)
{
	struct selfmon_result_benchmark *added =
		SELFMON_RESULT_APPEND(run, run->benchmarks, run->benchmark_count);

	added->name = name;
	added->series = selfmon_result_alloc(run, EVENTS, sizeof(*added->series));
	added->series[WALL] = added->series[CYCLES] =
		(struct selfmon_result_series){ .median = ns, ns * 0.999, ns * 1.001 };
	added->series[INSTRUCTIONS] = (struct selfmon_result_series){ .median = instructions,
								      instructions,
								      instructions };
	return added;
}

static int try_compare(const struct selfmon_compare_opts *opts)
{
	const struct selfmon_result *const *all = (const struct selfmon_result *const *)runs;

	selfmon_comparison_free(comparison);
	return selfmon_compare(&comparison, all, run_count / 2, all + run_count / 2, run_count / 2,
			       opts);
}

static enum selfmon_verdict verdict(const char *name, const char *metric,
				    const struct selfmon_compare_opts *opts)
{
	assert_ok(try_compare(opts));
	return row_of(comparison, name, metric)->verdict;
}

static void two_runs(double old_ns, double new_ns)
{
	add(new_run(), "f", old_ns, 100);
	add(new_run(), "f", new_ns, 101);
}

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
	add(runs[0], "broken", 1, 1);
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

/* A thousand calls of so many ns and instructions, with extra time in one of them. */
static void add_region(struct selfmon_result *run, uint64_t ns, uint64_t extra,
		       uint64_t instructions)
{
	for (size_t depth = 0; depth < 2; depth++) {
		struct selfmon_result_region *region =
			SELFMON_RESULT_APPEND(run, run->tree.regions, run->tree.count);
		struct selfmon_result_bucket *bucket =
			selfmon_result_alloc(run, 1, sizeof(*bucket));

		*region = (struct selfmon_result_region){ depth ? "probe" : "join",
							  depth ? 0 : SELFMON_NO_PARENT,
							  .calls = 1000 };
		*bucket = (struct selfmon_result_bucket){ smi_bucket_index(ns), 1000 };
		region->measures = selfmon_result_alloc(run, EVENTS, sizeof(*region->measures));
		region->measures[WALL] = (struct selfmon_result_measure){
			.sum = 1000 * ns + extra, .min = ns, .max = ns + extra, .buckets = bucket, 1
		};
		region->measures[INSTRUCTIONS].sum = 1000 * instructions;
	}
}

TEST(regions_are_compared_per_call_and_one_preemption_is_no_regression)
{
	add_region(new_run(), 1000, 0, 500);
	add_region(new_run(), 1050, 5000000, 510);
	assert_int_equal(verdict("join/probe", "wall-time", NULL), SELFMON_SAME);
	assert_contains(comparison->rows->remark, "mean");
	assert_int_equal(verdict("join/probe", "instructions", NULL), SELFMON_WORSE);
	assert_between(row_of(comparison, "join", "instructions")->new_value, 510, 510);
	add_region(new_run(), 1000, 0, 500);
	add_region(new_run(), 1300, 0, 500);
	assert_int_equal(verdict("join/probe", "wall-time", NULL), SELFMON_WORSE);
}

/* One call, with so many milliseconds in all and on the CPU. */
static void add_call(struct selfmon_result *run, uint64_t wall, uint64_t cpu)
{
	struct selfmon_result_region *region =
		SELFMON_RESULT_APPEND(run, run->tree.regions, run->tree.count);

	run->events[CYCLES] = (struct selfmon_result_event){ .name = "task-clock", .unit = "ns" };
	*region = (struct selfmon_result_region){ "load", SELFMON_NO_PARENT, .calls = 1 };
	region->measures = selfmon_result_alloc(run, EVENTS, sizeof(*region->measures));
	region->measures[WALL].sum = wall * 1000000;
	region->measures[CYCLES].sum = cpu * 1000000;
}

TEST(a_longer_sleep_is_a_regression_and_a_wait_for_the_cpu_is_not)
{
	add_call(new_run(), 10, 10);
	add_call(new_run(), 40, 10);
	assert_int_equal(verdict("load", "wall-time", NULL), SELFMON_SAME);
	assert_string_equal(comparison->rows->remark, "partly off the CPU");
	add_call(new_run(), 1, 1);
	add_call(new_run(), 17, 1);
	assert_int_equal(verdict("load", "wall-time", NULL), SELFMON_SAME);
	add_call(new_run(), 50, 0);
	add_call(new_run(), 100, 0);
	assert_int_equal(verdict("load", "wall-time", NULL), SELFMON_WORSE);
	add_call(new_run(), 10, 10);
	add_call(new_run(), 20, 20);
	assert_int_equal(verdict("load", "wall-time", NULL), SELFMON_WORSE);
}

TEST(cpu_time_catches_what_a_busy_machine_drowns)
{
	add_call(new_run(), 60, 25);
	add_call(new_run(), 130, 50);
	assert_int_equal(verdict("load", "wall-time", NULL), SELFMON_SAME);
	assert_int_equal(comparison->regressions, 1);
	assert_ok(try_compare(COMPARE_OPTS(.metric = "wall-time")));
	assert_int_equal(comparison->regressions, 0);
	add_call(new_run(), 25, 25);
	add_call(new_run(), 50, 50);
	assert_int_equal(verdict("load", "task-clock", NULL), SELFMON_WORSE);
	assert_int_equal(comparison->regressions, 1);
	add_call(new_run(), 1000, 1);
	add_call(new_run(), 1000, 2);
	assert_int_equal(verdict("load", "task-clock", NULL), SELFMON_WORSE);
	assert_int_equal(comparison->regressions, 0);
}

/* Calls of two durations, of which a part is on the CPU. */
static void add_calls(uint64_t calls, uint64_t ns, uint64_t slow_calls, uint64_t slow_ns,
		      uint64_t cpu_divisor)
{
	struct selfmon_result *run = new_run();

	add_call(run, 0, 0);
	run->tree.regions->calls = calls + slow_calls;
	for (size_t event = WALL; event <= CYCLES; event += CYCLES) {
		struct selfmon_result_bucket *two = selfmon_result_alloc(run, 2, sizeof(*two));

		two[0] = (struct selfmon_result_bucket){ smi_bucket_index(ns), calls };
		two[1] = (struct selfmon_result_bucket){ smi_bucket_index(slow_ns), slow_calls };
		run->tree.regions->measures[event] =
			(struct selfmon_result_measure){ .sum = calls * ns + slow_calls * slow_ns,
							 .min = ns,
							 .max = slow_ns,
							 .buckets = two,
							 2 };
		ns /= cpu_divisor;
		slow_ns /= cpu_divisor;
	}
}

TEST(a_cost_that_a_tenth_of_the_calls_meet_is_a_regression_and_an_interrupt_is_not)
{
	add_calls(900, 1000, 100, 100000, 1);
	add_calls(900, 1000, 100, 200000, 1);
	assert_int_equal(verdict("load", "wall-time", NULL), SELFMON_SAME);
	assert_int_equal(comparison->regressions, 1);
	for (uint64_t interrupts = 1; interrupts < 14; interrupts++) {
		add_calls(999, 1000, 1, 1000, 1);
		add_calls(1000 - interrupts, 1000, interrupts, 500000, 1);
		assert_int_equal(verdict("load", "task-clock", NULL), SELFMON_SAME);
	}
}

TEST(one_slow_call_of_ten_does_not_hide_a_longer_sleep)
{
	add_calls(9, 1000000, 1, 9000000, 100);
	add_calls(9, 1500000, 1, 9000000, 100);
	assert_int_equal(verdict("load", "wall-time", NULL), SELFMON_WORSE);
}

TEST(results_without_facts_still_know_their_machine)
{
	for (int i = 0; i < 2; i++) {
		add_call(new_run(), 10, 10);
		test_write_file("proc/cpuinfo", i ? "CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n"
						  : "model\t: 1\nmodel name\t: Alpha 9\n");
		selfmon_set_system_root(test_directory());
		assert_ok(selfmon_result_add_self(runs[i], 1));
		selfmon_set_system_root(NULL);
	}
	runs[1]->processes->kernel = "0.1 other";
	assert_ok(try_compare(NULL));
	assert_true(comparison->machines_differ);
	assert_contains(comparison->notes[0],
			"\"Alpha 9\" in one run and \"implementer 0x41, part 0xd0c\"");
	assert_contains(comparison->notes[1], "0.1 other");
}

static const char *written(enum selfmon_comparison_style style)
{
	static char text[4096];
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_ok(selfmon_comparison_write(comparison, out, style));
	fclose(out);
	return text;
}

TEST(names_stay_text_in_every_style)
{
	add(new_run(), "a|<b>\033[2J", 100, 0);
	add(new_run(), "a|<b>\033[2J", 150, 5);
	assert_ok(selfmon_result_add_fact(runs[0], "cpu", "[x](y)"));
	assert_ok(selfmon_result_add_fact(runs[1], "cpu", "z"));
	assert_ok(try_compare(NULL));
	assert_contains(written(SELFMON_COMPARISON_TABLE), "a|<b>\\x1b[2J");
	assert_contains(written(SELFMON_COMPARISON_TABLE), "1 regression of 1% or more.");
	assert_contains(written(SELFMON_COMPARISON_MARKDOWN),
			"| a\\|\\<b\\>\\\\x1b\\[2J | wall-time |");
	assert_contains(written(SELFMON_COMPARISON_MARKDOWN), "\\[x\\](y)");
	assert_contains(written(SELFMON_COMPARISON_JSON), "\"worse\"");
	forget();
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
