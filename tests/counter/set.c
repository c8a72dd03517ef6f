/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "counter/rseq.h"
#include "tests/counter/work.h"

#define FOUR "task-clock,context-switches,cpu-migrations,page-faults"

PERF_TEST(values_come_in_the_order_written)
{
	struct selfmon_set *set =
		open_set("page-faults, dummy, context-switches, task-clock", NULL);
	uint64_t values[4];

	touch_pages(map_fresh_pages(3000), 3000);
	switch_out(3);
	spin_ns(1000000);
	assert_ok(selfmon_set_read(set, values, 4));
	assert_in_range(values[0], 3000, 3500);
	assert_int_equal(values[1], 0);
	assert_in_range(values[2], 3, 2000);
	assert_true(values[3] >= 1000000);
	assert_string_equal(info_of(set, 2).name, "context-switches");
	assert_string_equal(info_of(set, 3).unit, "ns");
	selfmon_set_close(set);
}

PERF_TEST(a_wrong_n_is_refused_and_errno_is_kept)
{
	struct selfmon_set *set = open_set(FOUR, NULL);
	struct selfmon_count counts[4];
	struct selfmon_info info;
	uint64_t values[4];

	errno = EDOM;
	for (size_t n = 0; n < 100; n++) {
		assert_int_equal(selfmon_set_read(set, values, n), n == 4 ? 0 : -EINVAL);
		assert_int_equal(selfmon_set_count(set, counts, n), n == 4 ? 0 : -EINVAL);
	}
	assert_int_equal(errno, EDOM);
	assert_contains(selfmon_last_error(), "number of events");
	assert_int_equal(selfmon_set_info(set, 4, &info), -EINVAL);
	selfmon_set_close(set);
}

static void read_where_that_is_forbidden(void)
{
	struct selfmon_set *set = open_set("dummy", NULL);
	uint64_t value;

	refuse_call(SYS_read, SECCOMP_RET_ERRNO | EPERM);
	errno = EDOM;
	assert_int_equal(selfmon_set_read(set, &value, 1), -EPERM);
	assert_int_equal(errno, EDOM);
	assert_contains(selfmon_last_error(), "seccomp");
}

PERF_TEST(a_failed_read_keeps_errno)
{
	test_in_child(read_where_that_is_forbidden);
}

PERF_TEST(the_largest_set_reads)
{
	char events[SELFMON_MAX_EVENTS * 16], *end = events;
	uint64_t values[SELFMON_MAX_EVENTS];
	struct selfmon_set *set;

	for (int i = 0; i < SELFMON_MAX_EVENTS; i++)
		end = stpcpy(end, i % 2 ? "task-clock," : "cs,");
	end[-1] = '\0';
	set = open_set(events, NULL);
	switch_out(2);
	assert_ok(selfmon_set_read(set, values, SELFMON_MAX_EVENTS));
	assert_in_range(values[62], 2, 1000);
	assert_true(values[63] > 1000);
	selfmon_set_close(set);
}

PERF_TEST(an_event_that_cannot_be_counted_fails_the_open_or_keeps_its_status)
{
	const struct selfmon_opts keep = { .size = sizeof(keep), .keep_failed = true };
	const char *events = "task-clock,software/config=999/";
	unsigned descriptors = open_descriptors();
	struct selfmon_count counts[2];
	struct selfmon_set *set;
	uint64_t values[2];

	assert_int_equal(selfmon_set_open(&set, events, NULL), -EOPNOTSUPP);
	assert_contains(selfmon_last_error(), "software/config=999/");
	assert_null(set);
	assert_int_equal(open_descriptors(), descriptors);
	set = open_set(events, &keep);
	assert_int_equal(selfmon_set_read(set, values, 2), SELFMON_UNSUPPORTED);
	assert_ok(selfmon_set_count(set, counts, 2));
	assert_int_equal(counts[0].status, SELFMON_EXACT);
	assert_int_equal(counts[1].status, SELFMON_UNSUPPORTED);
	assert_int_equal(info_of(set, 1).path, SELFMON_PATH_NONE);
	assert_contains(info_of(set, 1).reason, "cannot count");
	selfmon_set_close(set);
}

PERF_TEST(options_choose_the_path)
{
	struct selfmon_opts opts = { .size = sizeof(opts), .plain_faults = true, .fenced = true };
	struct selfmon_set *set;
	uint64_t values[4];

	need_fast_path();
	set = open_set(FOUR, &opts);
	touch_pages(map_fresh_pages(50), 50);
	assert_ok(selfmon_set_read(set, values, 4));
	assert_in_range(values[3], 50, 150);
	assert_int_equal(info_of(set, 0).path, SELFMON_PATH_CLOCK);
	assert_int_equal(info_of(set, 1).path, SELFMON_PATH_CACHED);
	assert_int_equal(info_of(set, 3).path, SELFMON_PATH_SYSCALL);
	assert_contains(info_of(set, 3).reason, "plain_faults");
	selfmon_set_close(set);
	opts.syscall_only = true;
	set = open_set(FOUR, &opts);
	assert_int_equal(info_of(set, 0).path, SELFMON_PATH_SYSCALL);
	assert_contains(info_of(set, 0).reason, "syscall_only");
	selfmon_set_close(set);
}

static void open_with_ever_more_descriptors(void)
{
	struct selfmon_set *set;
	unsigned descriptors = open_descriptors(), failures = 0;
	int lowest = dup(0);
	struct rlimit limit;

	become_unprivileged();
	getrlimit(RLIMIT_NOFILE, &limit);
	close(lowest);
	for (limit.rlim_cur = (rlim_t)lowest;; limit.rlim_cur++, failures++) {
		int result;

		assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
		result = selfmon_set_open(&set, FOUR ",cpu-clock,dummy", NULL);
		if (!result)
			break;
		assert_int_equal(result, -EMFILE);
		assert_contains(selfmon_last_error(), "ulimit -n");
		assert_int_equal(open_descriptors(), descriptors);
	}
	assert_true(failures >= 4);
	selfmon_set_close(set);
	assert_int_equal(open_descriptors(), descriptors);
}

PERF_TEST(out_of_descriptors_an_open_fails_and_leaks_nothing)
{
	test_in_child(open_with_ever_more_descriptors);
}

static void count_without_locked_memory(void)
{
	const struct rlimit none = { 0, 0 };
	struct selfmon_evsel *evsel;
	struct selfmon_set *set;
	uint64_t values[4];

	assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &none), 0);
	become_unprivileged();
	evsel = open_evsel("task-clock", -1);
	for (int pages = SELFMON_MAX_PAGES; pages >= 0; pages = pages ? pages / 2 : -1)
		while (!selfmon_evsel_mmap(evsel, pages))
			evsel = open_evsel("task-clock", -1);
	assert_contains(selfmon_last_error(), "locked");
	assert_true(read_evsel(evsel) > 0);
	set = open_set(FOUR, NULL);
	switch_out(7);
	touch_pages(map_fresh_pages(50), 50);
	assert_ok(selfmon_set_read(set, values, 4));
	assert_true(values[0] > 0);
	assert_in_range(values[1], 7, switches_by_rusage());
	assert_in_range(values[3], 50, 150);
	assert_int_equal(info_of(set, 0).path,
			 smi_rseq_shows_switches() ? SELFMON_PATH_CLOCK : SELFMON_PATH_SYSCALL);
	assert_int_equal(info_of(set, 3).path, SELFMON_PATH_SYSCALL);
	assert_contains(info_of(set, 3).reason, "locked");
}

PERF_TEST(out_of_locked_memory_counters_fall_back_to_the_kernel)
{
	need_fast_path();
	if (geteuid())
		skip_because("it takes root to get a user whose allowance can be used up");
	test_in_child(count_without_locked_memory);
}
