/* SPDX-License-Identifier: MIT */
/* Sampling under a budget, and the tail. The work is page faults, whose true number is known. */
#include <math.h>
#include <sys/mman.h>

#include "region/recorder.h"
#include "tests/region/fixture.h"

static bool has_note(const char *part)
{
	const struct selfmon_result *result = snapshot();

	for (size_t i = 0; i < result->note_count; i++)
		if (strstr(result->notes[i], part))
			return true;
	return false;
}

static void run_hot(int calls)
{
	for (int i = 0; i < calls; i++) {
		SELFMON_REGION_ITEMS("hot", 2);
		SELFMON_BEGIN("inner");
		SELFMON_END("inner");
	}
}

REGION_TEST(a_budget_samples_hot_regions_and_keeps_the_calls_exact, NULL)
{
	setenv("SELFMON_BUDGET", "2 %", 1);
	for (int i = 0; i < 100; i++) {
		SELFMON_REGION("cold");
		run_hot(2000);
	}
	assert_true(has_note("skipped calls"));
	assert_calls("cold", 100, 0);
	assert_calls("cold/hot", 200000, 0);
	assert_calls("cold/hot/inner", 200000, 0);
	assert_int_equal(region_at("cold/hot")->items, 400000);
	assert_int_equal(region_at("cold")->skipped_calls, 0);
	assert_int_equal(measure_of("cold", WALL)->status, SELFMON_EXACT);
	assert_true(region_at("cold/hot")->skipped_calls > 100000);
	assert_int_equal(measure_of("cold/hot", WALL)->status, SELFMON_SAMPLED);
	assert_true(measure_of("cold/hot", WALL)->margin > 0);
	assert_true(snapshot()->processes->skipped_overhead_ns > 0);
}

/* The library's own cost is all that this loop has, however slow the machine is. */
REGION_TEST(without_a_budget_a_dear_run_names_it, NULL)
{
	const struct selfmon_result_process *process;

	run_hot(200000);
	process = snapshot()->processes;
	assert_int_equal(region_at("hot")->skipped_calls, 0);
	assert_int_equal(process->skipped_overhead_ns, 0);
	assert_true(process->overhead_ns > measure_of("hot/inner", WALL)->min * 400000 / 2);
	if (process->overhead_ns > process->elapsed_ns / 5)
		assert_true(has_note("SELFMON_BUDGET"));
}

static void fault_once(void)
{
	static char *page;

	page = page ? page : map_fresh_pages(1);
	madvise(page, 1, MADV_DONTNEED);
	touch_pages(page, 1);
}

/* Holds a region at one period, so that the test does not depend on the machine's speed. */
static void hold_period(uint32_t period)
{
	for (struct smi_node *node = smi_recorder->root; node; node = node->rest->next) {
		if (!node->parent || node->rest->sampling->period == period)
			continue;
		node->rest->sampling->period = period;
		node->rest->sampling->gap_scale = 1 / log(1 - 1.0 / period);
	}
	smi_recorder->budget.measured = 0;
	smi_recorder->budget.reviewed_ns = UINT64_MAX / 2;
}

static void check_estimate(void)
{
	const struct selfmon_result_measure *inner;

	setenv("SELFMON_BUDGET", "2%", 1);
	fault_once();
	SELFMON_BEGIN("all");
	for (int i = 0; i < 80000; i++) {
		SELFMON_REGION("outer");
		/* The second half has twice the work, and is sampled half as often. */
		hold_period(i < 40000 ? 4 : 8);
		SELFMON_REGION("inner");
		if (i % (i < 40000 ? 16 : 8) == 0)
			fault_once();
	}
	SELFMON_END("all");
	snapshot();
	inner = measure_of("all/outer/inner", FAULTS);
	assert_true(inner->sum < 2000);
	/* By the variance of the sampling, the margin is about 370. */
	assert_in_range((uint64_t)inner->margin, 300, 450);
	assert_true(fabs((double)inner->estimate - 7500) < 2.5 * inner->margin);
	assert_in_range(bucket_total(inner), 76000, 84000);
	assert_true(selfmon_measure_self_net(measure_of("all/outer", FAULTS)) < 1300);
	assert_true(selfmon_measure_self_net(measure_of("all", FAULTS)) < 950);
}

TEST(an_estimate_is_right_for_work_that_has_a_period_and_changes)
{
	if (SANITIZED || in_guest(NULL))
		skip_because(
			"a sanitizer takes faults of its own, and the guest faults too slowly");
	run_with_events(check_estimate, FAULTS);
}

REGION_TEST(skipped_calls_travel_with_their_task, NULL)
{
	struct selfmon_task *task;

	setenv("SELFMON_BUDGET", "1%", 1);
	task = selfmon_task_begin("task");
	for (int i = 0; i < 20000; i++) {
		SELFMON_REGION("step");
		hold_period(10);
		selfmon_task_suspend(task);
		selfmon_task_resume(task);
	}
	selfmon_task_end(task);
	assert_int_equal(snapshot()->dropped_count + snapshot()->unmatched_count, 0);
	assert_calls("task/step", 20000, 0);
	assert_in_range(region_at("task/step")->skipped_calls, 17500, 18500);
}

static void check_host(void)
{
	struct selfmon_task *task;

	setenv("SELFMON_BUDGET", "1%", 1);
	fault_once();
	task = selfmon_task_begin("task");
	selfmon_task_suspend(task);
	for (int i = 0; i < 5000; i++) {
		SELFMON_REGION("poll");
		hold_period(10);
		selfmon_task_resume(task);
		fault_once();
		selfmon_task_suspend(task);
	}
	snapshot();
	assert_in_range(measure_of("poll", FAULTS)->estimate, 4990, 5100);
	assert_true(selfmon_measure_self_net(measure_of("poll", FAULTS)) < 100);
}

TEST(the_tasks_in_a_sampled_region_are_not_its_self)
{
	if (SANITIZED)
		skip_because("a sanitizer takes faults of its own");
	run_with_events(check_host, FAULTS);
}

static struct selfmon_tail tail_of(const char *path, const char *event)
{
	const struct selfmon_result *result = snapshot();
	struct selfmon_tail tail;

	assert_true(selfmon_result_tail(result, region_at(path),
					(size_t)selfmon_result_find_event(result, event), &tail));
	return tail;
}

/* Preemption may push some of the calls that fault out of the tail, but not most. */
REGION_TEST(the_tail_has_the_calls_that_fault, FAULTS)
{
	struct selfmon_tail tail;

	take_faults(1);
	for (int i = 0; i < 5000; i++) {
		SELFMON_REGION("set");
		if (i % 100 == 7)
			take_faults(30);
	}
	tail = tail_of("set", FAULTS);
	assert_int_equal(tail.calls, 50);
	assert_true(tail.mean > 20 && tail.rest < 0.15);
	assert_true(fabs(tail.mean * 50 + tail.rest * 4950 -
			 (double)measure_of("set", FAULTS)->sum) < 1);
}

static void check_instruction_tail(void)
{
	struct selfmon_tail tail;

	for (int i = 0; i < 5000; i++) {
		SELFMON_REGION("get");
		if (i % 50 == 7)
			__asm__ volatile(".rept 3000\n\tnop\n\t.endr");
	}
	tail = tail_of("get", "instructions");
	assert_in_range((uint64_t)tail.mean, 2400, 3200);
	assert_in_range((uint64_t)tail.rest, 40, 200);
}

TEST(the_tail_of_quiet_calls_has_their_instructions)
{
	if (!in_guest(NULL))
		skip_because("only the guest counts instructions exactly");
	run_with_events(check_instruction_tail, NULL);
}
