/* SPDX-License-Identifier: MIT */
/* The program may close any descriptor, and put its own in that place. */
#include <fcntl.h>
#include <sys/select.h>
#include <unistd.h>

#include "counter/state.h"
#include "tests/counter/work.h"

static void lose_all(void)
{
	struct selfmon_set *set = open_set("task-clock,dummy,page-faults", NULL);
	struct selfmon_evsel *unmapped = open_evsel("task-clock", -1);
	bool has_ring = info_of(set, 2).path == SELFMON_PATH_RING;
	char *memory = map_fresh_pages(30);
	int taken = take_over_descriptors();
	unsigned descriptors = open_descriptors();
	struct selfmon_count counts[3];
	uint64_t value;

	switch_out(1);
	touch_pages(memory, 30);
	assert_ok(selfmon_set_count(set, counts, 3));
	assert_int_equal(counts[0].status, SELFMON_NOT_COUNTED);
	assert_int_equal(counts[1].status, SELFMON_NOT_COUNTED);
	assert_int_equal(counts[2].status, has_ring ? SELFMON_EXACT : SELFMON_NOT_COUNTED);
	assert_true(counts[2].value >= 30 || !has_ring);
	assert_contains(info_of(set, 1).reason, "closed its descriptor");
	assert_int_equal(selfmon_evsel_read(unmapped, &value), SELFMON_NOT_COUNTED);
	assert_int_equal(selfmon_evsel_mmap(unmapped, 0), -EBADF);
	assert_int_equal(selfmon_set_disable(set), -EBADF);
	assert_int_equal(selfmon_set_reset(set), -EBADF);
	selfmon_evsel_close(unmapped);
	selfmon_set_close(set);
	assert_untouched(taken, descriptors);
}

PERF_TEST(a_descriptor_that_became_the_programs_is_left_alone)
{
	test_in_child(lose_all);
}

static void lose_to_another_event(void)
{
	struct selfmon_evsel *evsel = open_evsel("task-clock", -1);
	int number = ((struct selfmon_set *)evsel)->state->members->counters->descriptor.number;
	uint64_t value;

	assert_int_equal(dup2(reference_open(PERF_COUNT_SW_TASK_CLOCK, true), number), number);
	assert_int_equal(selfmon_evsel_read(evsel, &value), SELFMON_NOT_COUNTED);
	selfmon_evsel_close(evsel);
	value = reference_read(number);
	spin_ns(100000);
	assert_true(reference_read(number) > value);
}

PERF_TEST(the_programs_own_perf_event_is_not_taken_for_a_counter)
{
	test_in_child(lose_to_another_event);
}

static void leave_low_numbers(void)
{
	static const rlim_t limits[] = { 2048, 1024, 64 };

	for (size_t i = 0; i < SMI_LENGTH(limits); i++) {
		struct selfmon_set *set;

		if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limits[i], limits[i] }))
			continue;
		set = open_set("task-clock,dummy,page-faults", NULL);
		for (size_t k = 0; k < 3; k++)
			assert_in_range(set->state->members[k].counters->descriptor.number,
					limits[i] / 2, limits[i] / 2 + 2);
		selfmon_set_close(set);
	}
}

PERF_TEST(descriptors_stay_out_of_the_way_of_select)
{
	test_in_child(leave_low_numbers);
}
