/* SPDX-License-Identifier: MIT */
/* Regions in daemons and sandboxes: without permission, and without descriptors. */
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "region/recorder.h"
#include "tests/region/fixture.h"

static void nap(const char *name)
{
	for (int i = 0; i < 20; i++) {
		SELFMON_REGION(name);
		switch_out(1);
		usleep(500);
		spin_ns(100000);
	}
}

static const struct selfmon_result_event *event_of(const struct selfmon_result *result,
						   const char *name)
{
	assert_true(selfmon_result_find_event(result, name) >= 0);
	return &result->events[selfmon_result_find_event(result, name)];
}

static void assert_naps_counted(const char *name)
{
	const struct selfmon_result *result = snapshot();
	const struct selfmon_result_measure *clock = measure_of(name, "task-clock");
	const struct selfmon_result_measure *switches = measure_of(name, "context-switches");

	assert_string_equal(event_of(result, "task-clock")->source, SELFMON_FROM_SCHEDULER);
	assert_string_equal(event_of(result, "context-switches")->source, SELFMON_FROM_SCHEDULER);
	assert_int_equal(clock->status | switches->status, SELFMON_EXACT);
	assert_in_range(clock->sum, 20 * 95000,
			measure_of(name, SELFMON_WALL_TIME)->sum - 20 * 400000);
	assert_true(switches->min >= 1);
}

static void assert_left_out(const char *cause)
{
	const struct selfmon_result *result = snapshot();

	assert_int_equal(result->event_count, 3);
	assert_int_equal(result->note_count, 1);
	assert_contains(result->notes[0], cause);
	assert_contains(result->notes[0], "SELFMON_EVENTS=cycles,instructions");
}

REGION_TEST(default_regions_survive_a_filter_that_kills, NULL)
{
	refuse_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	nap("nap");
	assert_naps_counted("nap");
	assert_left_out("seccomp");
}

REGION_TEST(clocks_and_switches_by_name_survive_it_too, "task-clock,context-switches")
{
	refuse_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	nap("nap");
	assert_naps_counted("nap");
}

static void *nap_in_thread(void *name)
{
	nap(name);
	return NULL;
}

static void nap_in_child(void)
{
	nap("child");
	assert_naps_counted("child");
	assert_left_out("Hardware events");
}

REGION_TEST(a_filter_may_come_after_the_first_region, NULL)
{
	nap("before");
	refuse_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	nap("after");
	in_thread(nap_in_thread, (char[]){ "thread" });
	assert_naps_counted("after");
	assert_naps_counted("thread");
	test_in_child(nap_in_child);
}

REGION_TEST(regions_count_without_perf_and_without_wipe_on_fork, NULL)
{
	refuse_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | ENODEV);
	refuse_wipe_on_fork();
	nap("child");
	assert_naps_counted("child");
	test_in_child(nap_in_child);
}

static void nap_alone_in_child(void)
{
	nap("child");
	snapshot();
	assert_int_equal(region_at("child")->calls, 20);
	assert_null(find_region("parent"));
}

REGION_TEST(a_child_starts_empty_without_wipe_on_fork, NULL)
{
	refuse_wipe_on_fork();
	nap("parent");
	test_in_child(nap_alone_in_child);
}

REGION_TEST(default_regions_hold_no_descriptor, NULL)
{
	unsigned descriptors = open_descriptors();
	int taken;

	nap("before");
	assert_int_equal(open_descriptors(), descriptors);
	taken = take_over_descriptors();
	descriptors = open_descriptors();
	nap("after");
	assert_naps_counted("after");
	for (size_t i = 0; i < snapshot()->event_count; i++)
		assert_int_equal(region_at("after")->measures[i].status, SELFMON_EXACT);
	assert_untouched(taken, descriptors);
}

static void fault(const char *name)
{
	char *memory = map_fresh_pages(10);

	SELFMON_REGION(name);
	switch_out(1);
	touch_pages(memory, 10);
}

REGION_TEST(faults_fall_back_to_the_scheduler_and_say_so, "page-faults")
{
	const struct selfmon_result_event *event;

	forbid_perf();
	fault("fault");
	event = event_of(snapshot(), "page-faults");
	assert_string_equal(event->source, SELFMON_FROM_SCHEDULER);
	assert_int_equal(event->modes, SELFMON_MODE_USER | SELFMON_MODE_KERNEL);
	assert_in_range(measure_of("fault", "page-faults")->sum, 10, SANITIZED ? 100 : 14);
}

REGION_TEST(a_lost_descriptor_is_no_zero_and_no_harm, "dummy,page-faults")
{
	unsigned descriptors;
	int taken;

	need_perf_events();
	fault("before");
	taken = take_over_descriptors();
	descriptors = open_descriptors();
	fault("after");
	assert_string_equal(event_of(snapshot(), "page-faults")->source, SELFMON_FROM_PERF);
	assert_int_equal(measure_of("before", "dummy")->status, SELFMON_EXACT);
	assert_int_equal(measure_of("after", "dummy")->status, SELFMON_NOT_COUNTED);
	assert_untouched(taken, descriptors);
	need_fast_path();
	assert_int_equal(measure_of("after", "page-faults")->status, SELFMON_EXACT);
	assert_in_range(measure_of("after", "page-faults")->sum, 10, SANITIZED ? 100 : 14);
}

static pthread_barrier_t gate;

static void *work_and_wait(void *unused)
{
	fault("work");
	pthread_barrier_wait(&gate);
	pthread_barrier_wait(&gate);
	return unused;
}

REGION_TEST(many_threads_leave_the_program_its_descriptors, "dummy,bpf-output,task-clock")
{
	struct rlimit files = { 64, 64 };
	unsigned before = open_descriptors();
	pthread_t threads[40];

	assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
	pthread_barrier_init(&gate, NULL, SMI_LENGTH(threads) + 1);
	for (size_t i = 0; i < SMI_LENGTH(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, work_and_wait, NULL), 0);
	pthread_barrier_wait(&gate);
	assert_in_range(open_descriptors() - before, 2, 32);
	pthread_barrier_wait(&gate);
	for (size_t i = 0; i < SMI_LENGTH(threads); i++)
		pthread_join(threads[i], NULL);
	assert_contains(snapshot()->events[1].reason, "ulimit -n");
	assert_int_equal(region_at("work")->calls, 40);
	assert_int_equal(measure_of("work", "task-clock")->status, SELFMON_EXACT);
	assert_int_equal(measure_of("work", "dummy")->status, SELFMON_NOT_COUNTED);
}

/* The shortest of many calls, by the region and by a clock that shares nothing with it. */
REGION_TEST(short_calls_agree_with_an_independent_clock, "none")
{
	uint64_t least_outside = UINT64_MAX;

	for (int i = 0; i < 100; i++) {
		uint64_t outside = smi_clock_ns(CLOCK_MONOTONIC_RAW), inside;

		SELFMON_BEGIN("span");
		inside = smi_clock_ns(CLOCK_MONOTONIC_RAW);
		while (smi_clock_ns(CLOCK_MONOTONIC_RAW) - inside < 500000)
			continue;
		SELFMON_END("span");
		outside = smi_clock_ns(CLOCK_MONOTONIC_RAW) - outside;
		least_outside = outside < least_outside ? outside : least_outside;
	}
	snapshot();
	assert_in_range(measure_of("span", SELFMON_WALL_TIME)->min, 499000, least_outside + 1000);
}
