/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <perf/evsel.h>
#include <selfmon/libperf.h>

#include "event/event.h"
#include "tests/counter/work.h"

static struct perf_evsel *evsel;
static struct selfmon_libperf *reader;

static int open_reader(uint32_t type, uint64_t config, int pages)
{
	struct perf_event_attr attr = { .type = type, .config = config, .exclude_kernel = 1 };

	libperf_init(NULL);
	evsel = perf_evsel__new(&attr);
	return selfmon_libperf_open(&reader, evsel, pages);
}

static void close_reader(void)
{
	selfmon_libperf_close(reader);
	perf_evsel__delete(evsel);
}

static uint64_t by_libperf(void)
{
	struct perf_counts_values counts;

	assert_int_equal(perf_evsel__read(evsel, 0, 0, &counts), 0);
	return counts.val;
}

static uint64_t by_bridge(void)
{
	uint64_t value;

	assert_ok(selfmon_libperf_read(reader, &value));
	return value;
}

static void *read_in_thread(void *value)
{
	spin_ns(2000000);
	return selfmon_libperf_read(reader, value) ? NULL : value;
}

static void use_in_child(void)
{
	uint64_t value;

	assert_int_equal(selfmon_libperf_read(reader, &value), -ECHILD);
	close_reader();
}

/* What holds for every kind of event. */
static void check_reader(enum selfmon_path path)
{
	struct selfmon_count count;
	struct selfmon_info info;
	uint64_t before, value = 0;

	assert_non_null(perf_evsel__mmap_base(evsel, 0, 0));
	assert_ok(selfmon_libperf_info(reader, &info));
	if (!strstr(info.reason, "traps"))
		assert_int_equal(info.path, path);
	for (int i = 0; i < 100; i++) {
		before = by_libperf();
		value = by_bridge();
		assert_in_range(value, before, by_libperf());
	}
	before = value;
	in_thread(read_in_thread, &value);
	assert_in_range(value, before + 1, by_bridge());
	test_in_child(use_in_child);

	assert_int_equal(perf_evsel__disable(evsel), 0);
	before = by_bridge();
	spin_ns(200000);
	assert_int_equal(by_bridge(), before);
	assert_int_equal(perf_evsel__enable(evsel), 0);
	spin_ns(200000);
	assert_ok(selfmon_libperf_count(reader, &count));
	assert_in_range(count.value, before + 1, by_libperf());
	assert_int_equal(count.status, SELFMON_EXACT);
	assert_true(count.running_ns > 150000);
}

PERF_TEST(a_software_event_is_read_by_libperf)
{
	unsigned descriptors = open_descriptors();
	int fd = dup(0);

	close(fd);
	assert_ok(open_reader(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 2));
	assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	check_reader(SELFMON_PATH_SYSCALL);
	selfmon_libperf_close(reader);
	assert_int_equal(open_descriptors(), descriptors);
	assert_ok(selfmon_libperf_open(&reader, evsel, 0));
	assert_true(by_bridge() > 0);
	close_reader();
}

PERF_TEST(a_hardware_event_is_read_in_user_space)
{
	struct selfmon_evsel *own;
	enum selfmon_path path;

	if (selfmon_evsel_open(&own, "instructions", NULL))
		skip_because("there is no PMU");
	assert_ok(selfmon_evsel_mmap(own, 0));
	path = info_of(own, 0).path;
	selfmon_evsel_close(own);
	if (in_guest(NULL))
		assert_int_equal(path, SELFMON_PATH_REGISTER);
	if (smi_core_type_count() > 1)
		skip_because("libperf's own read is not safe with mixed cores");
	assert_ok(open_reader(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0));
	check_reader(path);
	close_reader();
}

PERF_TEST(what_cannot_be_opened_leaves_the_evsel_unopened)
{
	unsigned descriptors = open_descriptors();

	assert_int_equal(open_reader(PERF_TYPE_SOFTWARE, 999, 0), -EOPNOTSUPP);
	assert_null(reader);
	perf_evsel__attr(evsel)->config = PERF_COUNT_SW_TASK_CLOCK;
	/* libperf itself takes this size as a success, through an overflow. */
	assert_int_equal(selfmon_libperf_open(&reader, evsel, 1 << 20), -EINVAL);
	assert_int_equal(selfmon_libperf_open(&reader, evsel, 3), -EINVAL);
	assert_int_equal(selfmon_libperf_open(&reader, NULL, 0), -EINVAL);
	assert_int_equal(open_descriptors(), descriptors);
	perf_evsel__attr(evsel)->disabled = 1;
	assert_ok(selfmon_libperf_open(&reader, evsel, 0));
	assert_int_equal(by_bridge(), 0);
	close_reader();
	selfmon_libperf_close(NULL);
}

static void count_switches(void)
{
	int result = open_reader(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 0);

	switch_out(3);
	if (result)
		assert_int_equal(result, -EACCES);
	else
		assert_true(by_bridge() >= 3);
}

static void count_switches_unprivileged(void)
{
	become_unprivileged();
	count_switches();
}

PERF_TEST(context_switches_are_true_or_denied)
{
	test_in_child(count_switches);
	test_in_child(count_switches_unprivileged);
}

static void count_tracepoints(void)
{
	assert_true(mount_tracefs());
	assert_ok(open_reader(PERF_TYPE_TRACEPOINT, tracepoint_id("sched:sched_switch"), 0));
	switch_out(3);
	assert_true(by_bridge() >= 3);
	close_reader();
	/* This one loses nothing by exclude_kernel, without which it would need privilege. */
	assert_ok(
		open_reader(PERF_TYPE_TRACEPOINT, tracepoint_id("syscalls:sys_enter_getppid"), 0));
	assert_true(perf_evsel__attr(evsel)->exclude_kernel);
	getppid();
	assert_int_equal(by_bridge(), 1);
	close_reader();
}

PERF_TEST(exclude_kernel_does_not_turn_a_tracepoint_into_a_zero)
{
	need_tracepoints();
	test_in_child(count_tracepoints);
}

static void reopen_in_child(void)
{
	volatile char *reused = mmap(perf_evsel__mmap_base(evsel, 0, 0), 1, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	*reused = 1;
	selfmon_libperf_close(reader);
	assert_ok(selfmon_libperf_open(&reader, evsel, 0));
	assert_true(by_bridge() > 0);
	close_reader();
	assert_int_equal(*reused, 1);
}

static void reopen_as_a_daemon(void)
{
	unsigned descriptors;

	close_descriptors();
	for (int i = 0; i < 20; i++)
		assert_true(open("/", O_RDONLY | O_CLOEXEC) >= 0);
	descriptors = open_descriptors();
	reopen_in_child();
	assert_int_equal(open_descriptors(), descriptors);
}

PERF_TEST(a_child_may_close_and_reopen_and_loses_nothing_of_its_own)
{
	assert_ok(open_reader(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0));
	test_in_child(reopen_in_child);
	test_in_child(reopen_as_a_daemon);
	close_reader();
}

PERF_TEST(a_closed_reader_stops_though_a_child_has_its_descriptor)
{
	int fd = dup(0), copy;
	uint64_t before[4], after[4];

	close(fd);
	assert_ok(open_reader(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0));
	copy = dup(fd);
	close_reader();
	assert_int_equal(read(copy, before, sizeof(before)), sizeof(before));
	assert_int_equal(read(copy, after, sizeof(after)), sizeof(after));
	assert_true(before[0] > 0);
	assert_int_equal(after[0], before[0]);
	close(copy);
}

static void *use_while_cancelled(void *finished)
{
	uint64_t value;
	int failed;

	pthread_cancel(pthread_self());
	failed = open_reader(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0) ||
		 selfmon_libperf_read(reader, &value);
	close_reader();
	*(bool *)finished = !failed;
	return NULL;
}

PERF_TEST(no_call_is_a_cancellation_point)
{
	bool finished = false;

	need_cancellation();
	in_thread(use_while_cancelled, &finished);
	assert_true(finished);
}

static void lose_the_descriptor(void)
{
	unsigned descriptors;
	uint64_t value;
	int taken;

	assert_ok(open_reader(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0));
	taken = take_over_descriptors();
	descriptors = open_descriptors();
	assert_int_equal(selfmon_libperf_read(reader, &value), SELFMON_NOT_COUNTED);
	close_reader();
	assert_untouched(taken, descriptors);
}

PERF_TEST(a_descriptor_that_became_the_programs_is_not_given_to_libperf)
{
	test_in_child(lose_the_descriptor);
}
