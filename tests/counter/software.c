/* SPDX-License-Identifier: MIT */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "counter/state.h"
#include "tests/counter/work.h"

/* Each count lies between those of a plain event read before and after, less the head start. */
static void match_the_kernel(void)
{
	static const uint64_t configs[] = { PERF_COUNT_SW_PAGE_FAULTS,
					    PERF_COUNT_SW_PAGE_FAULTS_MIN,
					    PERF_COUNT_SW_PAGE_FAULTS_MAJ };
	struct selfmon_set *set =
		open_set("page-faults,minor-faults,major-faults,context-switches", NULL);
	uint64_t values[4], low[4], high[4], least[4] = { 0 }, most[4] = { 0 };
	int references[3];

	for (int i = 0; i < 3; i++)
		references[i] = reference_open(configs[i], true);
	for (unsigned round = 0; round < 40; round++) {
		for (int i = 0; i < 4; i++)
			low[i] = i < 3 ? reference_read(references[i]) : switches_by_rusage();
		assert_ok(selfmon_set_read(set, values, 4));
		for (int i = 0; i < 4; i++) {
			high[i] = i < 3 ? reference_read(references[i]) : switches_by_rusage();
			/* Some one offset must explain every round. */
			if (!round || (int64_t)(low[i] - values[i] - least[i]) > 0)
				least[i] = low[i] - values[i];
			if (!round || (int64_t)(high[i] - values[i] - most[i]) < 0)
				most[i] = high[i] - values[i];
			assert_true((int64_t)(most[i] - least[i]) >= 0);
		}
		touch_pages(map_fresh_pages(round * 10 + 1), round * 10 + 1);
		switch_out(round % 4);
	}
	assert_true(values[0] > 7000 && values[1] > 7000 && values[3] >= 57);
}

static void match_the_kernel_unprivileged(void)
{
	become_unprivileged();
	match_the_kernel();
}

PERF_TEST(faults_and_switches_equal_the_kernels)
{
	test_in_child(match_the_kernel);
	test_in_child(match_the_kernel_unprivileged);
}

/* Of the same event: two clocks start and stop at different moments of each switch. */
static uint64_t kernels_count(struct selfmon_evsel *evsel)
{
	int fd = ((struct selfmon_set *)evsel)->state->members[0].counters[0].descriptor.number;
	uint64_t data[3];

	assert_int_equal(read(fd, data, sizeof(data)), sizeof(data));
	return data[0];
}

static void follow_the_kernels_clock(const char *event)
{
	struct selfmon_evsel *evsel = open_evsel(event, 0);

	spin_ns(20000000);
	for (unsigned round = 0; round < 30; round++) {
		uint64_t low, value, high;

		spin_ns(round % 10 ? 300000 : 10000000);
		low = kernels_count(evsel);
		value = read_evsel(evsel);
		high = kernels_count(evsel);
		assert_in_range(value, low - low / 1000, high + high / 1000);
		if (round % 3 == 2)
			usleep(3000);
	}
	selfmon_evsel_close(evsel);
}

PERF_TEST(the_clocks_are_within_a_thousandth_and_leave_out_sleep)
{
	follow_the_kernels_clock("task-clock");
	follow_the_kernels_clock("cpu-clock");
}

/* A span with no switch in it is as long as the monotonic clock says, which brackets both reads. */
static void time_short_spans(void)
{
	struct selfmon_evsel *evsel = open_evsel("task-clock", 0);
	unsigned judged = 0;

	for (unsigned round = 0; round < 1000 && judged < 50; round++) {
		uint64_t switches = switches_by_rusage(), times[4], first, last;

		read_evsel(evsel);
		times[0] = smi_clock_ns(CLOCK_MONOTONIC_RAW);
		first = read_evsel(evsel);
		times[1] = smi_clock_ns(CLOCK_MONOTONIC_RAW);
		while ((times[2] = smi_clock_ns(CLOCK_MONOTONIC_RAW)) - times[1] < 500000)
			continue;
		last = read_evsel(evsel);
		times[3] = smi_clock_ns(CLOCK_MONOTONIC_RAW);
		if (switches != switches_by_rusage())
			continue;
		judged++;
		/*
		 * A thousandth of the span, and of the 2 ms over which an anchor corrects the rate.
		 */
		assert_in_range(last - first, times[2] - times[1] - 2500,
				times[3] - times[0] + 2500);
	}
	assert_int_equal(judged, 50);
	selfmon_evsel_close(evsel);
}

PERF_TEST(short_spans_agree_with_an_independent_clock)
{
	need_fast_path();
	time_short_spans();
}

PERF_TEST(the_clock_does_without_a_cpu_clock_that_the_kernel_distrusts)
{
	struct selfmon_evsel *evsel;

	need_fast_path();
	test_write_file("sys/devices/system/clocksource/clocksource0/available_clocksource",
			"hpet acpi_pm \n");
	selfmon_set_system_root(test_directory());
	evsel = open_evsel("task-clock", 0);
	assert_contains(info_of(evsel, 0).reason, "does not trust");
	selfmon_evsel_close(evsel);
	follow_the_kernels_clock("task-clock");
}

static struct selfmon_set *shared_set;
static volatile uint64_t handler_clock;
static volatile sig_atomic_t handler_reads, handler_faults;

static void read_in_handler(int number)
{
	const struct timespec nap = { 0, 1000 };
	uint64_t values[2];

	(void)number;
	if (handler_reads++ % 2)
		nanosleep(&nap, NULL);
	if (selfmon_set_read(shared_set, values, 2) || values[0] < handler_clock)
		handler_faults++;
	handler_clock = values[0];
}

static void read_under_signals(void)
{
	const struct itimerval often = { { 0, 300 }, { 0, 300 } };
	int reference = reference_open(PERF_COUNT_SW_TASK_CLOCK, true);
	uint64_t values[2], last = 0;

	shared_set = open_set("task-clock,context-switches", NULL);
	signal(SIGALRM, read_in_handler);
	setitimer(ITIMER_REAL, &often, NULL);
	for (unsigned i = 0; handler_reads < (in_guest(NULL) ? 200 : 1500); i++) {
		uint64_t floor = handler_clock;

		if (selfmon_set_read(shared_set, values, 2) || values[0] < last ||
		    values[0] < floor)
			fail_msg("read %u gave %llu after %llu", i, (unsigned long long)values[0],
				 (unsigned long long)last);
		last = values[0];
		if (i % 10000 == 0 &&
		    (selfmon_set_disable(shared_set) || selfmon_set_enable(shared_set)))
			fail();
	}
	signal(SIGALRM, SIG_IGN);
	assert_int_equal(handler_faults, 0);
	/* Had any sleep crept in, the clamp would have kept it. */
	assert_true(last <= reference_read(reference));
}

PERF_TEST(the_clock_never_steps_back_under_signals_and_switches)
{
	test_in_child(read_under_signals);
}

/* Exits 0 if it read with system calls forbidden, 1 if one was needed, and 2 for a wrong value. */
static void read_without_the_kernel(void)
{
	struct selfmon_set *set = open_set("task-clock,cs,migrations,page-faults", NULL);
	struct selfmon_count counts[4];
	uint64_t before[4], after[4];
	char *memory = map_fresh_pages(20);
	int status = 0;

	refuse_all_calls(SECCOMP_RET_ERRNO | EPERM);
	for (int i = 0; !status && i < 200; i++)
		status = selfmon_set_count(set, counts, 4) || selfmon_set_read(set, before, 4);
	touch_pages(memory, 20);
	status = status || selfmon_set_read(set, after, 4);
	if (!status &&
	    (after[3] - before[3] != 20 || after[0] <= before[0] || !counts[3].running_ns))
		status = 2;
	syscall(SYS_exit_group, status);
}

static void try_until_not_switched_out(void)
{
	int status = 1 << 8;

	/* Only the first read after a context switch may enter the kernel. */
	for (int tries = 0; tries < 200 && status == 1 << 8; tries++) {
		pid_t child = fork();

		if (!child)
			read_without_the_kernel();
		assert_int_equal(waitpid(child, &status, 0), child);
	}
	assert_int_equal(status, 0);
}

static void try_unprivileged(void)
{
	become_unprivileged();
	try_until_not_switched_out();
}

PERF_TEST(reads_make_no_system_call)
{
	need_fast_path();
	test_in_child(try_until_not_switched_out);
	test_in_child(try_unprivileged);
}

static void count_tracepoints(void)
{
	const unsigned calls = in_guest(NULL) ? 5000 : 300000;
	struct selfmon_evsel *evsel;
	struct selfmon_set *set;
	struct selfmon_count count;
	uint64_t values[3];

	assert_true(mount_tracefs());
	evsel = open_evsel("syscalls:sys_enter_getppid", 1);
	set = open_set("syscalls:sys_exit_getppid,task-clock,sched:sched_stat_runtime", NULL);
	assert_int_equal(info_of(evsel, 0).path, SELFMON_PATH_RING);
	assert_int_equal(info_of(set, 2).path, SELFMON_PATH_SYSCALL);
	for (unsigned i = 0; i < calls; i++)
		getppid();
	assert_ok(selfmon_evsel_count(evsel, &count));
	usleep(200000);
	assert_int_equal(read_evsel(evsel), calls);
	assert_ok(selfmon_set_read(set, values, 3));
	assert_int_equal(values[0], calls);
	assert_true(values[1] > calls && values[2] > calls);
	values[1] = count.enabled_ns;
	assert_ok(selfmon_evsel_count(evsel, &count));
	assert_in_range(count.enabled_ns, values[1], values[1] + 100000000);
}

PERF_TEST(tracepoints_count_exactly_at_any_rate)
{
	need_fast_path();
	need_tracepoints();
	test_in_child(count_tracepoints);
}

static void *map_one_page(void *evsel)
{
	return selfmon_evsel_mmap(evsel, 1) ? NULL : evsel;
}

static void map_from_another_thread(void)
{
	struct selfmon_count before, after;
	struct selfmon_evsel *evsel;

	assert_true(mount_tracefs());
	evsel = open_evsel("syscalls:sys_enter_getppid", -1);
	in_thread(map_one_page, evsel);
	assert_int_equal(info_of(evsel, 0).path, SELFMON_PATH_RING);
	assert_ok(selfmon_evsel_count(evsel, &before));
	getppid();
	usleep(200000);
	assert_ok(selfmon_evsel_count(evsel, &after));
	assert_int_equal(after.value - before.value, 1);
	assert_in_range(after.enabled_ns - before.enabled_ns, 1, 100000000);
}

PERF_TEST(a_tracepoint_mapped_by_another_thread_has_its_owners_times)
{
	need_fast_path();
	need_tracepoints();
	test_in_child(map_from_another_thread);
}
