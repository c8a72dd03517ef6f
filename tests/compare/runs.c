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

struct calls {
	uint64_t count, ns;
};

/* Adds a region with calls of two durations, of which a percentage is on the CPU. */
static struct selfmon_result_region *add_region(struct selfmon_result *run, struct calls fast,
						struct calls slow, uint64_t on_cpu)
{
	struct selfmon_result_region *region =
		SELFMON_RESULT_APPEND(run, run->tree.regions, run->tree.count);

	run->events[CYCLES] = (struct selfmon_result_event){ .name = "task-clock", .unit = "ns" };
	*region =
		(struct selfmon_result_region){ selfmon_result_printf(run, "r%zu", run->tree.count),
						SELFMON_NO_PARENT,
						.calls = fast.count + slow.count };
	region->measures = selfmon_result_alloc(run, EVENTS, sizeof(*region->measures));
	region->measures[INSTRUCTIONS].sum = 500 * region->calls;
	for (size_t event = WALL; event <= CYCLES; event += CYCLES) {
		struct selfmon_result_bucket *two = selfmon_result_alloc(run, 2, sizeof(*two));

		two[0] = (struct selfmon_result_bucket){ smi_bucket_index(fast.ns), fast.count };
		two[1] = (struct selfmon_result_bucket){ smi_bucket_index(slow.ns), slow.count };
		region->measures[event] =
			(struct selfmon_result_measure){ .sum = fast.count * fast.ns +
								slow.count * slow.ns,
							 .min = fast.count ? fast.ns : slow.ns,
							 .max = slow.count ? slow.ns : fast.ns,
							 .buckets = two,
							 1 + !!slow.count };
		fast.ns = fast.ns * on_cpu / 100;
		slow.ns = slow.ns * on_cpu / 100;
	}
	return region;
}

#define MS UINT64_C(1000000)
#define CALLS(count, ns) ((struct calls){ count, ns })
#define NO_CALLS CALLS(0, 0)

static struct selfmon_result_region *run_of(struct calls fast, struct calls slow, uint64_t on_cpu)
{
	return add_region(new_run(), fast, slow, on_cpu);
}

TEST(the_total_of_a_region_decides_whatever_its_median_does)
{
	run_of(CALLS(100, MS), NO_CALLS, 100);
	run_of(CALLS(70, MS), CALLS(30, 30 * MS), 10);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_WORSE);
	assert_string_equal(comparison->rows->per, "run");
	assert_int_equal(verdict("r1", "p99", COMPARE_OPTS(.metric = "p99")), SELFMON_WORSE);
	assert_int_equal(comparison->regressions, 1);
	run_of(CALLS(2000, 10000), NO_CALLS, 100);
	run_of(CALLS(1984, 10000), CALLS(16, 10 * MS), 100);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_WORSE);
	assert_int_equal(verdict("r1", "p99", NULL), SELFMON_SAME);
}

TEST(deep_regions_are_matched_by_paths_that_do_not_grow)
{
	const struct selfmon_comparison_row *last;

	for (int side = 0; side < 2; side++) {
		struct selfmon_result *run = new_run();

		for (size_t depth = 0; depth < 1000; depth++) {
			uint64_t ns = side && depth == 999 ? 10 * MS : MS;

			add_region(run, CALLS(100, ns), NO_CALLS, 100)->parent =
				depth ? depth - 1 : SELFMON_NO_PARENT;
		}
	}
	assert_ok(try_compare(COMPARE_OPTS(.metric = "wall-time")));
	assert_int_equal(comparison->row_count, 1000);
	assert_int_equal(comparison->regressions, 1);
	last = &comparison->rows[999];
	assert_int_equal(last->verdict, SELFMON_WORSE);
	assert_contains(last->name, "/r997/r998/r999/r1000");
	assert_true(strlen(last->name) < 100);
}

TEST(a_tenfold_total_that_three_calls_hold_is_a_regression)
{
	run_of(CALLS(1000, 100), CALLS(3, 2 * MS), 100);
	run_of(CALLS(1000, 100), CALLS(3, 20 * MS), 100);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_WORSE);
}

TEST(more_calls_are_a_regression_unless_the_means_are_to_decide)
{
	run_of(CALLS(1000, 10000), NO_CALLS, 100);
	run_of(CALLS(10000, 10000), NO_CALLS, 100);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_WORSE);
	assert_int_equal(verdict("r1", "mean", NULL), SELFMON_SAME);
	assert_between(row_of(comparison, "r1", "calls")->change, 9, 9);
	assert_contains(joined(comparison->notes, comparison->note_count), "--per-call");
	assert_int_equal(verdict("r1", "wall-time", COMPARE_OPTS(.per_call = true)), SELFMON_SAME);
	assert_int_equal(comparison->regressions, 0);
	assert_between(row_of(comparison, "r1", "instructions")->new_value, 500, 500);
	assert_between(row_of(comparison, "r1", "total")->change, 9, 9);
	run_of(CALLS(10000, 10000), NO_CALLS, 100);
	run_of(CALLS(5000, 20000), NO_CALLS, 100);
	assert_int_equal(verdict("r1", "wall-time", COMPARE_OPTS(.per_call = true)), SELFMON_WORSE);
}

TEST(items_and_bytes_are_judged_one_by_one)
{
	run_of(CALLS(100, MS), NO_CALLS, 100)->items = 100;
	run_of(CALLS(100, 2 * MS), NO_CALLS, 100)->items = 400;
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_BETTER);
	assert_string_equal(comparison->rows->per, "item");
	two_runs(100, 100);
	runs[0]->benchmarks->bytes = 64;
	runs[1]->benchmarks->bytes = 32;
	assert_int_equal(verdict("f", "wall-time", NULL), SELFMON_WORSE);
	assert_string_equal(comparison->rows->per, "byte");
}

TEST(a_few_interruptions_are_no_regression)
{
	for (uint64_t count = 1; count <= 4; count++) {
		run_of(CALLS(1000, 1000), NO_CALLS, 100);
		run_of(CALLS(1000 - count, 1000), CALLS(count, 5 * MS), 100);
		assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_SAME);
		assert_int_equal(comparison->regressions, 0);
	}
}

static double chance_of(unsigned slow, unsigned calls, double share)
{
	return exp(lgamma(calls + 1) - lgamma(slow + 1) - lgamma(calls - slow + 1)) *
	       pow(share, slow) * pow(1 - share, calls - slow);
}

/* Each call is slow by chance. This adds up the chances of all outcomes that raise an alarm. */
TEST(bimodal_calls_raise_at_most_one_false_alarm_in_forty)
{
	static const unsigned counts[] = { 3, 4, 6, 10, 25 };

	for (size_t i = 0; i < sizeof(counts) / sizeof(*counts); i++) {
		unsigned calls = counts[i];
		double alarms[9] = { 0 };

		for (unsigned old = 0; old < calls; old++) {
			for (unsigned new = old + 1; new <= calls; new ++) {
				run_of(CALLS(calls - old, MS), CALLS(old, 100 * MS), 100);
				run_of(CALLS(calls - new, MS), CALLS(new, 100 * MS), 100);
				assert_ok(try_compare(NULL));
				for (int tenths = 1; comparison->regressions && tenths <= 9;
				     tenths++)
					alarms[tenths - 1] += chance_of(old, calls, tenths / 10.0) *
							      chance_of(new, calls, tenths / 10.0);
			}
		}
		for (int tenths = 0; tenths < 9; tenths++)
			assert_between(alarms[tenths], 1e-30, 1.0 / 40);
	}
}

TEST(a_doubling_of_runs_that_agree_never_passes_among_many_regions)
{
	static const uint64_t spread[] = { 100, 100, 120, 200, 200, 240 };

	for (size_t i = 0; i < 6; i++) {
		run_of(CALLS(1, spread[i] * MS), NO_CALLS, 1);
		for (int other = 0; other < 1000; other++)
			add_region(runs[i], CALLS(1, MS), NO_CALLS, 100);
	}
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_WORSE);
	assert_int_equal(comparison->regressions, 1);
}

TEST(a_longer_sleep_is_a_regression_and_a_wait_for_the_cpu_is_not)
{
	run_of(CALLS(1, 10 * MS), NO_CALLS, 100);
	run_of(CALLS(1, 40 * MS), NO_CALLS, 25);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_SAME);
	assert_string_equal(comparison->rows->remark, "partly off the CPU");
	run_of(CALLS(1, MS), NO_CALLS, 100);
	run_of(CALLS(1, 17 * MS), NO_CALLS, 6);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_SAME);
	run_of(CALLS(1, 50 * MS), NO_CALLS, 0);
	run_of(CALLS(1, 100 * MS), NO_CALLS, 0);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_WORSE);
	run_of(CALLS(1, 10 * MS), NO_CALLS, 100);
	run_of(CALLS(1, 20 * MS), NO_CALLS, 100);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_WORSE);
}

TEST(cpu_time_catches_what_a_busy_machine_drowns)
{
	run_of(CALLS(1, 100 * MS), NO_CALLS, 25);
	run_of(CALLS(1, 200 * MS), NO_CALLS, 25);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_SAME);
	assert_int_equal(comparison->regressions, 1);
	assert_ok(try_compare(COMPARE_OPTS(.metric = "wall-time")));
	assert_int_equal(comparison->regressions, 0);
	run_of(CALLS(1, 25 * MS), NO_CALLS, 100);
	run_of(CALLS(1, 50 * MS), NO_CALLS, 100);
	assert_int_equal(verdict("r1", "task-clock", NULL), SELFMON_WORSE);
	assert_int_equal(comparison->regressions, 1);
	run_of(CALLS(1, 1000 * MS), NO_CALLS, 1);
	run_of(CALLS(1, 1000 * MS), NO_CALLS, 2);
	assert_int_equal(verdict("r1", "task-clock", NULL), SELFMON_WORSE);
	assert_int_equal(comparison->regressions, 0);
}

TEST(with_three_runs_one_slow_call_of_ten_does_not_hide_a_longer_sleep)
{
	for (uint64_t i = 0; i < 6; i++)
		run_of(CALLS(9, i < 3 ? MS : 3 * MS / 2), CALLS(1, 9 * MS + i % 3 * 50000), 1);
	assert_int_equal(verdict("r1", "wall-time", NULL), SELFMON_WORSE);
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

TEST(results_without_facts_still_know_their_machine)
{
	for (int i = 0; i < 2; i++) {
		run_of(CALLS(1, MS), NO_CALLS, 100);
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
	static char text[1 << 17];
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_ok(selfmon_comparison_write(comparison, out, style));
	fclose(out);
	return text;
}

TEST(the_summary_claims_only_what_the_runs_could_show)
{
	two_runs(100, 100);
	assert_ok(try_compare(NULL));
	assert_contains(written(SELFMON_COMPARISON_TABLE),
			"No regression was found. It would have taken a change of +5.20% to show.");
	assert_contains(written(SELFMON_COMPARISON_MARKDOWN),
			"<summary>3 unchanged rows</summary>");
	runs[1]->benchmarks->series[INSTRUCTIONS] = runs[0]->benchmarks->series[INSTRUCTIONS];
	assert_ok(try_compare(COMPARE_OPTS(.metric = "instructions")));
	assert_contains(written(SELFMON_COMPARISON_TABLE), "No regression of 1% or more.\n");
}

TEST(markdown_folds_only_the_rows_that_did_not_change)
{
	const char *text;

	/* The instructions are worse, though only the time decides. */
	two_runs(100, 100);
	for (size_t i = 0; i < 300; i++)
		for (size_t side = 0; side < 2; side++)
			add(runs[side], selfmon_result_printf(runs[side], "g%zu", i), 100, 100);
	assert_ok(try_compare(NULL));
	text = written(SELFMON_COMPARISON_MARKDOWN);
	assert_contains(text, "do not count as regressions:\n\n| Name |");
	assert_contains(text, "| f | instructions |");
	text = strstr(text, "<details>");
	assert_non_null(text);
	assert_null(strstr(text, "worse"));
	assert_contains(text, "<summary>1,203 unchanged rows</summary>");
	assert_contains(text, "| f | wall-time |");
	assert_contains(text, "\n... and 203 more\n");
}

TEST(a_long_table_shows_only_the_rows_that_changed)
{
	two_runs(100, 100);
	for (size_t i = 0; i < 400; i++) {
		const char *name = selfmon_result_printf(runs[i % 2], "g%zu", i / 2);

		add(runs[i % 2], name, i == 399 ? 200 : 100, 5);
	}
	assert_ok(try_compare(NULL));
	assert_contains(written(SELFMON_COMPARISON_TABLE), "\ng199 ");
	assert_contains(written(SELFMON_COMPARISON_TABLE), "left out: 800 of 804 rows.");
	assert_null(strstr(written(SELFMON_COMPARISON_TABLE), "same"));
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
