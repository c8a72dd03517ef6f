/* SPDX-License-Identifier: MIT */
#include <errno.h>

#include "base/error.h"
#include "base/perf.h"
#include "base/sysfs.h"
#include "tests/support/test.h"

TEST(an_error_can_quote_the_last_one_and_keeps_errno)
{
	errno = EPIPE;
	assert_int_equal(smi_fail(ENOENT, "inner: %m"), -ENOENT);
	assert_int_equal(smi_fail(EIO, "outer: %s", selfmon_last_error()), -EIO);
	assert_string_equal(selfmon_last_error(), "outer: inner: No such file or directory");
	assert_int_equal(errno, EPIPE);
}

TEST(options_may_be_older_or_newer_than_the_library)
{
	size_t known[2], older[] = { sizeof(size_t), 7 }, newer[] = { 3 * sizeof(size_t), 7, 0 };

	assert_ok(smi_copy_options(known, sizeof(known), older));
	assert_int_equal(known[1], 0);
	assert_ok(smi_copy_options(known, sizeof(known), newer));
	assert_int_equal(known[1], 7);
	newer[2] = 1;
	assert_int_equal(smi_copy_options(known, sizeof(known), newer), -E2BIG);
	newer[0] = 0;
	assert_int_equal(smi_copy_options(known, sizeof(known), newer), -EINVAL);
}

TEST(a_span_is_scaled_by_its_own_times)
{
	struct selfmon_count span, before = { 100, 0, 1000, 100, SELFMON_MULTIPLEXED, { 0 } };
	struct selfmon_count after = { 150, 0, 1200, 200, SELFMON_MULTIPLEXED, { 0 } };

	selfmon_count_diff(&span, &before, &after);
	assert_int_equal(span.status, SELFMON_MULTIPLEXED);
	assert_int_equal(span.estimate, 100);
	after.running_ns = 300;
	selfmon_count_diff(&span, &before, &after);
	assert_int_equal(span.status, SELFMON_EXACT);
	assert_int_equal(span.estimate, 50);
	after.running_ns = 100;
	selfmon_count_diff(&span, &before, &after);
	assert_int_equal(span.status, SELFMON_NOT_COUNTED);
}

TEST(more_running_than_enabled_time_scales_nothing)
{
	struct selfmon_count count = { .value = 9, .enabled_ns = 10, .running_ns = 11 };

	selfmon_count_scale(&count);
	assert_int_equal(count.status, SELFMON_EXACT);
	assert_int_equal(count.estimate, 9);
}

TEST(system_files_come_from_the_replaced_root)
{
	long value;

	test_write_file("proc/sys/kernel/answer", "-42\n");
	selfmon_set_system_root(test_directory());
	assert_ok(smi_sysfs_read_long(&value, "/proc/sys/kernel/%s", "answer"));
	assert_int_equal(value, -42);
	assert_int_equal(smi_sysfs_read_long(&value, "/proc/uptime"), -ENOENT);
}

TEST(newer_perf_fields_are_where_the_kernel_s_header_has_them)
{
#ifdef PERF_ATTR_SIZE_VER7
	static const struct perf_event_attr attr = { .ksymbol = 1, .cgroup = 1, .build_id = 1 };
	static const struct perf_event_mmap_page page = { .cap_user_time_short = 1,
							  .time_cycles = 2,
							  .time_mask = 3 };
	const struct smi_new_attr *newer = (const void *)&attr;
	const struct smi_new_page *new_page = (const void *)&page;

	assert_true(newer->ksymbol && newer->cgroup && newer->build_id);
	assert_false(newer->old_flags || newer->bpf_event || newer->aux_output || newer->text_poke);
	assert_true(new_page->cap_user_time_short && !new_page->old_flags);
	assert_true(new_page->time_cycles == 2 && new_page->time_mask == 3);
#else
	skip_because("these kernel headers lack the fields");
#endif
}
