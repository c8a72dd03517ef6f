/* SPDX-License-Identifier: MIT */
/* Counts that are known exactly. Those of instructions need a guest. */
#include <math.h>
#include <unistd.h>

#include <selfmon/set.h>

#include "base/average.h"
#include "event/event.h"
#include "tests/harness/fixture.h"

#define NOPS(count) __asm__ volatile(".rept " #count "\nnop\n.endr")

static void assert_median(const struct selfmon_result *result, const char *name, const char *event,
			  double expected)
{
	assert_between(selfmon_bench_median(result, name, event), expected, expected);
}

static void need_exact_instructions(void)
{
	need_event("instructions");
	if (!in_guest(NULL))
		skip_because("a physical PMU counts an instruction more for each interrupt");
}

SELFMON_BENCH_WITH(faulting, b, SELFMON_THREADS(1), SELFMON_THREADS(3))
{
	SELFMON_LOOP(b)
		touch_pages(2 + selfmon_bench_thread(b));
}

TEST(each_thread_has_its_own_faults)
{
	const struct selfmon_result *result;

#ifdef __SANITIZE_THREAD__
	skip_because("the thread sanitizer takes faults of its own in a new thread's history");
#endif
	need_event("page-faults");
	ONLY(faulting);
	result = run_benchmarks(OPTS(BRIEFLY, .events = "page-faults"));
	assert_median(result, "faulting/threads:1", "page-faults", 2);
	assert_median(result, "faulting/threads:3", "page-faults", 3);
	assert_between(figure_of(&result->benchmarks[1], "page-faults in thread 0"), 2, 2);
	assert_between(figure_of(&result->benchmarks[1], "page-faults in thread 2"), 4, 4);
}

static unsigned long largest_map;

SELFMON_BENCH(inspecting, b)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512], *dash;

	while (maps && fgets(line, sizeof(line), maps)) {
		unsigned long start = strtoul(line, &dash, 16), end = strtoul(dash + 1, NULL, 16);

		if (strstr(line, "[perf_event]") && end - start > largest_map)
			largest_map = end - start;
	}
	if (maps)
		fclose(maps);
	SELFMON_LOOP(b)
		work(1);
}

TEST(faults_are_counted_without_a_ring)
{
	need_event("page-faults");
	ONLY(inspecting);
	assert_median(run_benchmarks(OPTS(BRIEFLY, .events = "page-faults")), "inspecting",
		      "page-faults", 0);
	assert_in_range(largest_map, 0, (unsigned long)getpagesize());
}

SELFMON_BENCH(hundred, b)
{
	SELFMON_LOOP(b)
		NOPS(100);
}

SELFMON_BENCH(one, b)
{
	SELFMON_LOOP(b)
		NOPS(1);
}

SELFMON_BENCH(none, b)
{
	SELFMON_LOOP(b)
		NOPS(0);
}

SELFMON_BENCH(hundred_and_pause, b)
{
	SELFMON_LOOP(b) {
		NOPS(40);
		selfmon_bench_pause(b);
		NOPS(1000);
		selfmon_bench_resume(b);
		NOPS(60);
	}
}

SELFMON_BENCH_WITH(hundred_each, b, SELFMON_THREADS(3))
{
	SELFMON_LOOP(b)
		NOPS(100);
}

SELFMON_BENCH(hundred_and_two, b)
{
	SELFMON_LOOP(b)
		NOPS(102);
}

TEST(an_event_that_cannot_be_counted_keeps_its_status_and_reason)
{
	const struct selfmon_result *result;
	struct selfmon_set *set;

	if (!selfmon_set_open(&set, "node-prefetch-misses", NULL)) {
		selfmon_set_close(set);
		skip_because("this machine counts node-prefetch-misses");
	}
	ONLY(hundred);
	result = run_benchmarks(OPTS(BRIEFLY, .events = "node-prefetch-misses"));
	assert_true(result->benchmarks->series[1].status >= SELFMON_UNSUPPORTED);
	assert_contains(result->events[1].reason, "node-prefetch-misses");
	assert_true(isnan(selfmon_bench_median(result, "hundred", "node-prefetch-misses")));
	assert_true(result->benchmarks->series[0].round_count > 0);
}

TEST(a_default_event_is_counted_or_its_absence_explained)
{
	const struct selfmon_result *result;

	ONLY(hundred);
	result = run_benchmarks(OPTS(BRIEFLY));
	assert_int_equal(selfmon_result_find_event(result, "cycles") < 0,
			 !!strstr(joined(result->notes, result->note_count), "Left out: cycles"));
}

/*
 * No round is discarded when threads share a CPU. A thread that was preempted has to find its
 * counters again at the end of the round, which adds some 1,300 instructions to the whole round.
 */
static void assert_hundred_unless_preempted(const struct selfmon_result *result, const char *name)
{
	const struct selfmon_result_benchmark *benchmark = selfmon_bench_find(result, name);
	const struct selfmon_result_series *series =
		&benchmark->series[selfmon_result_find_event(result, "instructions")];
	double least = INFINITY;

	for (size_t i = 0; i < series->round_count; i++)
		least = fmin(least, series->rounds[i]);
	assert_between(least, 100, 100);
	assert_between(series->median, 100, 100 + 2000 / (double)benchmark->iterations);
}

TEST(a_hundred_instructions_are_exactly_a_hundred)
{
	const struct selfmon_result *result;

	need_exact_instructions();
	ONLY(hundred);
	ALSO(one);
	ALSO(none);
	ALSO(hundred_and_pause);
	ALSO(hundred_each);
	result = run_benchmarks(OPTS(BRIEFLY));
	assert_median(result, "hundred", "instructions", 100);
	assert_median(result, "hundred_and_pause", "instructions", 100);
	assert_hundred_unless_preempted(result, "hundred_each/threads:3");
	assert_median(result, "one", "instructions", 1);
	assert_median(result, "none", "instructions", 0);
	assert_false(selfmon_bench_find(result, "one")->optimized_away);
	assert_true(selfmon_bench_find(result, "none")->optimized_away);
}

#define FIVE "instructions,instructions,instructions,instructions,instructions"

TEST(more_events_than_counters_are_all_exact)
{
	const struct selfmon_result *result;

	need_exact_instructions();
	ONLY(hundred);
	/* Each kind of core has another number of counters. */
	for (unsigned type = 0; type < smi_core_type_count(); type++) {
		const char *cpus = smi_core_type_count() > 1 ? smi_core_type_cpus(type) : NULL;

		result = run_benchmarks(OPTS(BRIEFLY, .cpus = cpus,
					     .events = FIVE "," FIVE ",page-faults,{" FIVE "}"));
		assert_int_equal(result->event_count, 17);
		for (size_t i = 1; i < result->event_count; i++)
			assert_median(result, "hundred", result->events[i].name, i == 11 ? 0 : 100);
	}
}

TEST(counters_that_others_hold_are_done_without)
{
	struct selfmon_set *rival, *last_rival;
	const struct selfmon_result *result;
	char pinned[512];

	need_exact_instructions();
	if (smi_core_type_count() > 1)
		skip_because("each kind of core has another number of counters");
	snprintf(pinned, sizeof(pinned), "{%s}:D", many_instructions(free_counters() - 1));
	assert_ok(selfmon_set_open(&rival, pinned, NULL));
	ONLY(hundred);
	result = run_benchmarks(OPTS(BRIEFLY, .events = FIVE));
	for (size_t i = 1; i < result->event_count; i++)
		assert_median(result, "hundred", result->events[i].name, 100);
	assert_ok(selfmon_set_open(&last_rival, "instructions:D", NULL));
	result = run_benchmarks(OPTS(BRIEFLY, .events = "instructions"));
	selfmon_set_close(last_rival);
	selfmon_set_close(rival);
	assert_int_equal(result->benchmarks->series[1].status, SELFMON_NOT_COUNTED);
	assert_contains(result->events[1].reason, "other events");
}

TEST(two_more_instructions_are_worse_by_exactly_that)
{
	const struct selfmon_comparison_row *row;
	struct selfmon_comparison *comparison;

	need_exact_instructions();
	ONLY(hundred);
	ALSO(hundred_and_two);
	assert_ok(selfmon_bench_compare(&comparison, NULL, "hundred", "hundred_and_two",
					OPTS(BRIEFLY)));
	row = row_of(comparison, "hundred -> hundred_and_two", "instructions");
	assert_int_equal(row->verdict, SELFMON_WORSE);
	assert_true(row->old_value == 100 && row->new_value == 102);
	assert_true(row->low == 0.02 && row->high == 0.02);
	assert_int_equal(row_of(comparison, row->name, "ipc")->verdict, SELFMON_SAME);
	selfmon_comparison_free(comparison);
}

SELFMON_BENCH(napping, b)
{
	SELFMON_LOOP(b) {
		touch_pages(2);
		usleep(20);
	}
}

/* Its sleeps vary, so its figures may be means. Those include the faults of a sanitizer. */
static double usual_round(const struct selfmon_result *result, const char *event)
{
	struct selfmon_result_series *series =
		&result->benchmarks->series[selfmon_result_find_event(result, event)];

	return smi_median(series->rounds, series->round_count);
}

static void count_under_a_filter_that_kills(void)
{
	const struct selfmon_result *result;

	refuse_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	ONLY(napping);
	result = run_benchmarks(OPTS(BRIEFLY, .events = "task-clock,page-faults,cs"));
	for (size_t i = 1; i < result->event_count; i++) {
		assert_string_equal(result->events[i].source, SELFMON_FROM_SCHEDULER);
		assert_int_equal(result->events[i].modes, SELFMON_MODE_USER | SELFMON_MODE_KERNEL);
	}
	assert_between(usual_round(result, "page-faults"), 2, 2.1);
	assert_between(usual_round(result, "cs"), 0.9, 1.5);
	assert_between(selfmon_bench_median(result, "napping", "task-clock"), 100,
		       selfmon_bench_median(result, "napping", SELFMON_WALL_TIME) - 10000);
}

TEST(without_perf_events_the_scheduler_counts)
{
	test_in_child(count_under_a_filter_that_kills);
}
