/* SPDX-License-Identifier: MIT */
/* Verdicts on separate runs of regions. */
#include "result/bucket.h"
#include "tests/compare/fixture.h"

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
