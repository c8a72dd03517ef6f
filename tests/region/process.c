/* SPDX-License-Identifier: MIT */
/* Threads, forks, and what the kernel allows. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "region/recorder.h"
#include "tests/region/fixture.h"

static void work(void)
{
	SELFMON_REGION("work");
}

static void late_work(void *unused)
{
	(void)unused;
	work();
}

static void *work_once(void *key)
{
	work();
	if (key)
		pthread_setspecific(*(pthread_key_t *)key, key);
	return NULL;
}

REGION_TEST(a_thread_gives_its_counters_back_and_its_results_stay, "task-clock")
{
	unsigned descriptors;
	pthread_key_t key;

	work();
	descriptors = open_descriptors();
	assert_int_equal(pthread_key_create(&key, late_work), 0);
	in_thread(work_once, &key);
	assert_int_equal(snapshot()->thread_count, 2);
	assert_int_equal(snapshot()->threads[1].tree.regions->calls, 2);
	for (int i = 0; i < 300; i++)
		in_thread(work_once, NULL);
	assert_int_equal(open_descriptors(), descriptors);
	assert_int_equal(snapshot()->thread_count, 257);
	assert_int_equal(selfmon_result_count_threads(snapshot()), 302);
	assert_int_equal(region_at("work")->calls, 303);
}

static void *work_and_sleep(void *unused)
{
	SELFMON_REGION("small");
	usleep(100);
	return unused;
}

static void check_small_stack(void)
{
	long least = sysconf(_SC_THREAD_STACK_MIN);
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, least > 16384 ? (size_t)least : 16384);
	assert_int_equal(pthread_create(&thread, &attributes, work_and_sleep, NULL), 0);
	pthread_join(thread, NULL);
	snapshot();
	assert_int_equal(region_at("small")->calls, 1);
}

TEST(the_smallest_stack_is_enough)
{
	if (SANITIZED)
		skip_because("a sanitizer needs a larger stack itself");
	run_with_events(check_small_stack, NULL);
}

static bool stop;

static void *work_on(void *calls)
{
	char name[16];

	for (unsigned i = 0; !SMI_LOAD(stop); i++, ++*(uint64_t *)calls) {
		snprintf(name, sizeof(name), "%u", i / 64 % 20);
		SELFMON_REGION_ITEMS("work", 3);
		SELFMON_REGION(name);
	}
	return NULL;
}

REGION_TEST(a_snapshot_of_running_threads_hangs_together, NULL)
{
	uint64_t calls[2] = { 0 }, seen = 0;
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, work_on, &calls[i]), 0);
	for (int i = 0; i<10; i += seen> 0) {
		const struct selfmon_result_region *region;

		usleep(500);
		snapshot();
		region = find_region("work");
		if (!region || region->calls < 3)
			continue;
		assert_true(region->calls >= seen);
		seen = region->calls;
		/* A thread that is stopped in the middle of an end may be off by that call. */
		assert_in_range(region->items, 3 * (seen - 2), 3 * (seen + 2));
		assert_true(region->measures->self <= region->measures->sum);
	}
	SMI_STORE(stop, true);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	snapshot();
	assert_int_equal(region_at("work")->calls, calls[0] + calls[1]);
}

static void check_child(pid_t (*fork_function)(void))
{
	int status;
	pid_t child;

	{
		SELFMON_REGION("parent");
		work();
		child = fork_function();
	}
	if (!child) {
		assert_int_equal(snapshot()->tree.count, 0);
		work();
		assert_int_equal(snapshot()->tree.count, 1);
		assert_int_equal(region_at("work")->calls, 1);
		assert_int_equal(measure_of("work", "task-clock")->status, SELFMON_EXACT);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static pid_t bare_fork(void)
{
	return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

REGION_TEST(a_forked_child_starts_empty, "task-clock")
{
	check_child(fork);
	check_child(bare_fork);
	snapshot();
	assert_int_equal(region_at("parent/work")->calls, 2);
}

/*
 * The set asks the kernel only when it is refreshed: after a switch, and for the scheduler's clock
 * at most once in a millisecond. Memory comes only with new rows.
 */
static void check_warm(void)
{
	uint64_t refreshes, switches, start_ns;
	size_t bytes;

	work();
	bytes = smi_recorder->mapped_bytes;
	start_ns = smi_clock_ns(CLOCK_MONOTONIC);
	switches = switches_by_rusage();
	refreshes = smi_recorder->plan->refreshes;
	for (int i = 0; i < 100000; i++)
		work();
	assert_true(smi_recorder->armed || !smi_recorder->clock.rate);
	assert_in_range(smi_recorder->plan->refreshes - refreshes, 0,
			switches_by_rusage() - switches + 1 +
				(smi_clock_ns(CLOCK_MONOTONIC) - start_ns) / 1000000 + 1);
	assert_int_equal(smi_recorder->mapped_bytes, bytes);
}

TEST(a_warm_region_needs_neither_kernel_nor_memory)
{
	need_fast_path();
	run_with_events(check_warm, "task-clock,page-faults");
}

/* Any system call but exit_group kills the process, as does the one after a context switch. */
static void run_without_kernel(void)
{
	char *memory = map_fresh_pages(1), name[] = "made";

	prctl(PR_SET_DUMPABLE, 0);
	for (int i = 0; i < 400; i++) {
		if (i == 200)
			refuse_all_calls(SECCOMP_RET_KILL_PROCESS);
		SELFMON_BEGIN("outer");
		work();
		if (i == 300)
			*(volatile char *)memory = 1;
		SELFMON_BEGIN(name);
		SELFMON_END(name);
		SELFMON_END("outer");
	}
	syscall(SYS_exit_group, !smi_recorder->armed);
}

static void check_without_kernel(void)
{
	int status = -1;

	for (int tries = 0; status && tries < 100; tries++) {
		pid_t child = fork();

		if (!child)
			run_without_kernel();
		assert_int_equal(waitpid(child, &status, 0), child);
	}
	assert_int_equal(status, 0);
}

TEST(warm_regions_run_where_every_system_call_is_fatal)
{
	struct smi_clock clock;

	need_fast_path();
	smi_clock_init(&clock);
	if (!clock.rate || SANITIZED)
		skip_because("an untrusted clock and a sanitizer make system calls of their own");
	run_with_events(check_without_kernel, "task-clock,page-faults");
}

/* The calls go on for long enough that the clock takes many new anchors. */
REGION_TEST(traced_calls_lie_inside_their_parents_and_after_each_other, "none")
{
	const struct selfmon_result *result;
	uint64_t last_end = 0;

	setenv("SELFMON_TRACE", "60k", 1);
	for (int i = 0; i < 30000; i++) {
		SELFMON_REGION("outer");
		SELFMON_REGION("inner");

		for (volatile int spin = 0; spin < (i % 100 ? 0 : 200000); spin++)
			continue;
	}
	result = snapshot();
	assert_int_equal(result->trace_count, 60000);
	for (size_t i = 0; i < result->trace_count; i += 2) {
		const struct selfmon_result_call *inner = &result->trace[i], *outer = inner + 1;

		assert_in_range(outer->start_ns, last_end, inner->start_ns);
		last_end = outer->start_ns + outer->values[0];
		assert_true(inner->start_ns + inner->values[0] <= last_end);
	}
}

REGION_TEST(the_trace_is_bounded, "none")
{
	const struct selfmon_result *result;

	setenv("SELFMON_TRACE", "50", 1);
	for (int i = 0; i < 40; i++) {
		SELFMON_REGION("outer");
		work();
	}
	result = snapshot();
	assert_int_equal(result->trace_count, 50);
	assert_int_equal(dropped("trace"), 30);
	assert_int_equal(region_at("outer")->calls, 40);
	assert_string_equal(result->trace[0].name, "work");
	assert_string_equal(result->trace[1].name, "outer");
	assert_true(result->trace[1].start_ns <= result->trace[0].start_ns);
}
