/* SPDX-License-Identifier: MIT */
/* Time, warnings and failures. The tests that expect a time run on the scripted clock. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/harness/fixture.h"

#define TIME_ONLY .events = ""

static const struct selfmon_result *run_scripted(const struct selfmon_bench_opts *opts)
{
	const struct selfmon_result *result;

	script_clock(20);
	result = run_benchmarks(opts);
	script_clock(0);
	return result;
}

static void spin(clockid_t clock, uint64_t ns)
{
	for (uint64_t end = smi_clock_ns(clock) + ns; smi_clock_ns(clock) < end;)
		continue;
}

SELFMON_BENCH(spinning, b)
{
	SELFMON_LOOP(b)
		spin(CLOCK_MONOTONIC, 20000);
}

/* Both bounds hold however slow or busy the machine is. */
TEST(the_real_clock_gives_no_less_than_the_work_and_no_more_than_the_run)
{
	uint64_t start = smi_clock_ns(CLOCK_MONOTONIC);
	const struct selfmon_result_benchmark *done;
	double sum = 0;

	ONLY(spinning);
	done = run_benchmarks(OPTS(.seconds = 0.1, .precision = -1, TIME_ONLY))->benchmarks;
	for (size_t i = 0; i < done->series->round_count; i++)
		sum += done->series->rounds[i] * (double)done->iterations;
	assert_between(done->series->median, 19900, INFINITY);
	assert_between(sum, 19900, (double)(smi_clock_ns(CLOCK_MONOTONIC) - start));
}

SELFMON_BENCH_WITH(steady, b, SELFMON_ARGUMENT(20000))
{
	spend(2000000);
	selfmon_bench_set_bytes(b, 64);
	selfmon_bench_set_items(b, 2);
	selfmon_bench_set_label(b, "spun");
	SELFMON_LOOP(b)
		spend((uint64_t)selfmon_bench_argument(b));
	spend(2000000);
}

TEST(only_the_loop_is_timed)
{
	const struct selfmon_result_benchmark *done;

	ONLY(steady);
	done = run_scripted(OPTS(BRIEFLY, TIME_ONLY))->benchmarks;
	assert_between(done->series->median, 20000, 20000);
	assert_between(done->series->median, done->series->low, done->series->high);
	assert_true(done->series->round_count >= 6 && done->iterations > 1);
	assert_true(done->bytes == 64 && done->items == 2);
	assert_string_equal(done->label, "spun");
	assert_false(done->optimized_away);
}

TEST(it_says_why_it_stopped)
{
	ONLY(steady);
	assert_string_equal(
		run_scripted(OPTS(.seconds = 0.2, .precision = 0.5, TIME_ONLY))->benchmarks->stop,
		"converged");
	assert_string_equal(
		run_scripted(OPTS(BRIEFLY, .precision = -1, TIME_ONLY))->benchmarks->stop,
		"time limit");
}

static bool was_set_up;

SELFMON_BENCH(lazy, b)
{
	SELFMON_LOOP(b) {
		if (!was_set_up)
			spend(5000000);
		was_set_up = true;
		spend(1000);
	}
}

TEST(a_slow_first_iteration_decides_nothing)
{
	const struct selfmon_result_benchmark *done;

	ONLY(lazy);
	done = run_scripted(OPTS(BRIEFLY, TIME_ONLY))->benchmarks;
	assert_true(done->iterations > 8);
	assert_between(done->series->median, 1000, 1000);
}

#define PAUSED_CPU_NS 300000

SELFMON_BENCH(pausing, b)
{
	SELFMON_LOOP(b) {
		selfmon_bench_pause(b);
		spend(300000);
		spin(CLOCK_THREAD_CPUTIME_ID, PAUSED_CPU_NS);
		touch_pages(3);
		selfmon_bench_resume(b);
		spend(3000);
		touch_pages(1);
	}
}

TEST(paused_work_is_in_no_figure)
{
	const struct selfmon_result *result;

	need_event("page-faults");
	ONLY(pausing);
	result = run_scripted(OPTS(BRIEFLY, .events = "task-clock, wall-time,page-faults"));
	assert_between(selfmon_bench_median(result, "pausing", SELFMON_WALL_TIME), 3000, 3000);
	assert_between(selfmon_bench_median(result, "pausing", "task-clock"), 1, PAUSED_CPU_NS);
	assert_between(selfmon_bench_median(result, "pausing", "page-faults"), 1, 1);
}

SELFMON_BENCH(vanishing, b)
{
	SELFMON_LOOP(b)
		(void)0;
}

TEST(a_body_that_adds_no_time_to_the_loop_is_flagged)
{
	const struct selfmon_result *result;

	ONLY(vanishing);
	/* Reads of the clock fill a round, as nothing else would. */
	script_clock(1000000);
	result = run_benchmarks(OPTS(BRIEFLY, TIME_ONLY));
	script_clock(0);
	assert_true(result->benchmarks->optimized_away);
}

static unsigned iteration;

/* In every eighth round, the loop takes so many milliseconds more. */
SELFMON_BENCH_WITH(stalling, b, SELFMON_ARGUMENT(2), SELFMON_ARGUMENT(40))
{
	uint64_t ns = (uint64_t)selfmon_bench_argument(b) * 1000000;

	SELFMON_LOOP(b)
		spend(++iteration % 8 ? 0 : ns);
}

TEST(slow_rounds_hide_an_empty_body_only_if_they_outweigh_the_loop)
{
	const struct selfmon_result_benchmark *done;

	ONLY(stalling);
	script_clock(1000000);
	done = run_benchmarks(OPTS(.seconds = 2, TIME_ONLY))->benchmarks;
	script_clock(0);
	assert_true(done[0].averaged && done[0].optimized_away);
	assert_true(done[1].averaged && !done[1].optimized_away);
}

/* Once in so many iterations it sleeps, works or loses the CPU for as long as all of them take. */
SELFMON_BENCH_WITH(uneven, b, SELFMON_ARGUMENTS(1000, 's'), SELFMON_ARGUMENTS(1000, 'w'),
		   SELFMON_ARGUMENTS(10000, 'w'), SELFMON_ARGUMENTS(1000, 'p'))
{
	unsigned period = (unsigned)selfmon_bench_argument(b), count = 0;
	int64_t what = selfmon_bench_argument_at(b, 1);

	SELFMON_LOOP(b) {
		spend(1000);
		if (++count % period && period < 10000)
			continue;
		if (period == 10000 && ++iteration % period)
			continue;
		if (what == 's')
			usleep(1);
		(what == 'p' ? steal : spend)(period * UINT64_C(1000));
	}
}

/* A call has to last 25 ms before it meets the first flush. */
SELFMON_BENCH(afresh, b)
{
	unsigned count = 0;

	SELFMON_LOOP(b)
		spend(++count % 1000 ? 25000 : 200025000);
}

TEST(a_body_that_starts_afresh_in_each_call_shows_its_rare_cost)
{
	ONLY(afresh);
	assert_between(run_scripted(OPTS(TIME_ONLY))->benchmarks->series->median, 200000, 250000);
}

TEST(its_own_sleeps_and_rare_slow_iterations_are_its_cost_and_preemption_is_not)
{
	const struct selfmon_result_benchmark *done;

	ONLY(uneven);
	done = run_scripted(OPTS(TIME_ONLY))->benchmarks;
	for (int i = 0; i < 3; i++) {
		assert_between(done[i].series->median, 1850, 2150);
		assert_true(done[i].averaged);
		assert_contains(done[i].warning, "means");
	}
	assert_between(done[3].series->median, 1000, 1000);
	assert_true(done[3].discarded > 0 && !done[3].averaged);
}

/* Another process yields the CPU back at once. */
SELFMON_BENCH(preempted, b)
{
	pid_t rival = fork();

	if (!rival)
		for (;;)
			sched_yield();
	SELFMON_LOOP(b)
		for (int i = 0; i < 8; i++)
			sched_yield();
	assert_true(rival > 0 && !kill(rival, SIGKILL) && waitpid(rival, NULL, 0) == rival);
}

TEST(a_body_that_is_always_preempted_is_kept_with_a_warning)
{
	const struct selfmon_result_benchmark *done;
	char cpu[16];

	ONLY(preempted);
	snprintf(cpu, sizeof(cpu), "%d", sched_getcpu());
	done = run_benchmarks(OPTS(.seconds = 0.002, TIME_ONLY, .cpus = cpu))->benchmarks;
	if (done->discarded || done->averaged)
		skip_because("the scheduler left some rounds alone");
	assert_contains(done->warning, "preempted");
}

SELFMON_BENCH(bursts, b)
{
	SELFMON_LOOP(b) {
		spend(200000);
		if (++iteration % 4 == 0)
			touch_pages(8);
	}
}

TEST(a_count_that_the_median_hides_is_shown)
{
	const struct selfmon_result_benchmark *done;

	need_event("page-faults");
	ONLY(bursts);
	done = run_scripted(OPTS(.seconds = 0.1, .precision = -1, .events = "page-faults"))
		       ->benchmarks;
	assert_between(figure_of(done, "page-faults mean"), 0.5, 4);
	assert_between(done->series[1].median, 1.5, 2.5);
	assert_contains(done->warning, "A few rounds have all the page-faults");
}

enum {
	LINES = 64,
	STRIDE = 4096 / sizeof(size_t) + 8
};

SELFMON_BENCH(chase, b)
{
	static volatile size_t links[LINES * STRIDE];
	size_t at = 0;

	for (size_t i = 0; i < LINES; i++)
		links[i * STRIDE] = (i * 5 + 1) % LINES * STRIDE;
	SELFMON_LOOP(b)
		for (int i = 0; i < LINES; i++)
			at = links[at];
}

TEST(cold_caches_make_loads_miss)
{
	const struct selfmon_result *result;
	double warm;

	if (in_guest(NULL))
		skip_because("the emulator has no caches");
	ONLY(chase);
	result = run_benchmarks(OPTS(BRIEFLY, TIME_ONLY));
	if (!strcmp(fact_of(result, "caches"), "unknown"))
		skip_because("the cache sizes are unknown");
	warm = result->benchmarks->series->median;
	result = run_benchmarks(OPTS(.seconds = 0.05, TIME_ONLY, .cold = true));
	assert_string_equal(names_of(result), "chase[cold]");
	assert_int_equal(result->benchmarks->iterations, 1);
	assert_between(result->benchmarks->series->median / warm, 2, INFINITY);
}

/* Only the last thread errs, so that the others have to be released. */
SELFMON_BENCH_WITH(erring, b, SELFMON_STEPS(0, 8, 1), SELFMON_THREADS(1), SELFMON_THREADS(3))
{
	int64_t fault = selfmon_bench_thread(b) + 1 == selfmon_bench_threads(b)
				? selfmon_bench_argument(b)
				: -1;

	if (fault == 0)
		selfmon_bench_skip(b, "no such device");
	if (fault == 0 || fault == 1)
		return;
	if (fault == 2)
		selfmon_bench_pause(b);
	SELFMON_LOOP(b) {
		if (fault == 3)
			break;
		if (fault == 4)
			selfmon_bench_pause(b);
		if (fault == 5)
			selfmon_bench_resume(b);
		if (fault == 6)
			selfmon_bench_fail(b, "wrong answer");
	}
	if (fault == 7) {
		SELFMON_LOOP(b)
			work(1);
	}
}

TEST(a_benchmark_that_errs_gets_no_figure_and_spoils_no_other)
{
	static const char *const reasons[] = { "no such device",   "without running",
					       "outside",          "break",
					       "ended in a pause", "without a pause",
					       "wrong answer",     "twice" };
	const struct selfmon_result *result;

	ONLY(erring);
	result = run_benchmarks(OPTS(.seconds = 0.002, TIME_ONLY));
	assert_int_equal(result->benchmark_count, 18);
	for (size_t i = 0; i < 18; i++) {
		const struct selfmon_result_benchmark *done = &result->benchmarks[i];

		assert_int_equal(done->skipped, i % 9 == 0);
		assert_int_equal(
			isnan(selfmon_bench_median(result, done->name, SELFMON_WALL_TIME)) != 0,
			i % 9 < 8);
		if (i % 9 < 8)
			assert_contains(done->error, reasons[i % 9]);
	}
}

SELFMON_BENCH_WITH(crowd, b, SELFMON_THREADS(1), SELFMON_THREADS(4))
{
	selfmon_bench_set_items(b, 1);
	SELFMON_LOOP(b)
		spend(1000);
}

SELFMON_BENCH_WITH(throng, b, SELFMON_THREADS(32))
{
	SELFMON_LOOP(b)
		work(10);
}

TEST(waking_many_threads_does_not_pass_for_their_work)
{
	ONLY(throng);
	assert_true(run_benchmarks(OPTS(.seconds = 0.001, TIME_ONLY))->benchmarks->iterations >
		    100);
}

TEST(threads_on_one_cpu_do_not_multiply_the_rate)
{
	const struct selfmon_result_benchmark *one;
	char cpu[16];

	ONLY(crowd);
	snprintf(cpu, sizeof(cpu), "%d", sched_getcpu());
	one = run_scripted(OPTS(BRIEFLY, TIME_ONLY, .cpus = cpu))->benchmarks;
	assert_true(one[1].items == 4);
	assert_between(one[1].series->median / one->series->median, 3.9, 4.1);
	assert_contains(one[1].warning, "more threads than CPUs");
}

static int hits = 3;

SELFMON_BENCH_WITH(own_figures, b, SELFMON_CONTEXT(&hits), SELFMON_THREADS(2),
		   SELFMON_ARGUMENT_NAMES("ns", "weight"), SELFMON_ARGUMENTS(500, 7))
{
	double total = 0, ns = (double)selfmon_bench_argument_named(b, "ns");

	SELFMON_LOOP(b) {
		total += *(int *)selfmon_bench_context(b);
		spend(10000);
		selfmon_bench_add_time(b, ns);
	}
	selfmon_bench_set_counter(b, "plain", (double)selfmon_bench_argument_named(b, "weight"), 0);
	selfmon_bench_set_counter(b, "each", total,
				  SELFMON_COUNTER_TOTAL | SELFMON_COUNTER_THREAD_MEAN);
	selfmon_bench_set_counter(b, "rate", 1, SELFMON_COUNTER_RATE);
	selfmon_bench_set_counter(b, "inverse", 2, SELFMON_COUNTER_INVERSE);
}

TEST(a_benchmark_has_a_context_named_arguments_counters_and_its_own_time)
{
	static const double expected[] = { 14, 3, 4e6, 0.25 };
	const struct selfmon_result *result;

	ONLY(own_figures);
	result = run_scripted(OPTS(BRIEFLY, TIME_ONLY));
	assert_string_equal(names_of(result), "own_figures/ns:500/weight:7/threads:2[manual time]");
	assert_between(result->benchmarks->series->median, 500, 500);
	assert_true(result->benchmarks->counter_count >= 4);
	for (size_t i = 0; i < 4; i++)
		assert_between(result->benchmarks->counters[i].value, expected[i], expected[i]);
}

SELFMON_BENCH_WITH(misusing, b, SELFMON_STEPS(0, 3, 1))
{
	int64_t fault = selfmon_bench_argument(b);

	if (fault == 0)
		selfmon_bench_argument_at(b, 1);
	if (fault == 1)
		selfmon_bench_argument_named(b, "size");
	if (fault == 2)
		selfmon_bench_add_time(b, 1);
	for (char name[] = "A"; fault == 3 && *name <= 'A' + SELFMON_BENCH_MAX_COUNTERS; ++*name)
		selfmon_bench_set_counter(b, name, 1, 0);
	SELFMON_LOOP(b)
		work(1);
}

TEST(a_wrong_use_of_those_fails_the_benchmark)
{
	static const char *const reasons[] = { "no argument 1", "named \"size\"", "outside",
					       "32 counters" };
	const struct selfmon_result *result;

	ONLY(misusing);
	result = run_benchmarks(OPTS(BRIEFLY, TIME_ONLY));
	for (size_t i = 0; i < 4; i++)
		assert_contains(result->benchmarks[i].error, reasons[i]);
}
