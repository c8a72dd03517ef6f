/* SPDX-License-Identifier: MIT */
#include <pthread.h>
#include <unistd.h>

#include "counter/state.h"
#include "tests/counter/work.h"

#define BOTH "context-switches,cpu-migrations"

static void count_migrations(void)
{
	struct selfmon_set *set;
	uint64_t values[2];

	pin_here();
	set = open_set(BOTH, NULL);
	for (unsigned total = 0, step = 0; step < 6; total += ++step) {
		assert_true(migrate(step));
		switch_out(2);
		assert_ok(selfmon_set_read(set, values, 2));
		assert_int_equal(values[1], total);
	}
	assert_ok(selfmon_set_disable(set));
	migrate(3);
	assert_ok(selfmon_set_enable(set));
	migrate(1);
	/* More switches than the log holds. */
	switch_out(2200);
	migrate(1);
	assert_ok(selfmon_set_read(set, values, 2));
	assert_int_equal(values[1], 17);
	assert_in_range(values[0], 2200, switches_by_rusage());
	migrate(2);
	assert_ok(selfmon_set_read(set, values, 2));
	assert_int_equal(values[1], 19);
}

static void count_migrations_unprivileged(void)
{
	become_unprivileged();
	count_migrations();
}

static void *try_to_migrate(void *could)
{
	*(bool *)could = migrate(1);
	return NULL;
}

PERF_TEST(migrations_are_counted_with_and_without_privilege_smp)
{
	bool could;

	in_thread(try_to_migrate, &could);
	if (!could)
		skip_because("there is only one CPU");
	test_in_child(count_migrations);
	test_in_child(count_migrations_unprivileged);
}

static void lose_the_log(void)
{
	struct selfmon_count counts[2];
	struct selfmon_set *set;
	uint64_t values[2];

	become_unprivileged();
	selfmon_set_system_root("/nonexistent");
	set = open_set(BOTH, NULL);
	switch_out(2200);
	if (!set->state->members[1].account) {
		/* This machine lets anyone count in the kernel. */
		assert_ok(selfmon_set_read(set, values, 2));
		return;
	}
	assert_int_equal(selfmon_set_read(set, values, 2), SELFMON_DENIED);
	assert_ok(selfmon_set_count(set, counts, 2));
	assert_int_equal(counts[0].status, SELFMON_EXACT);
	assert_true(counts[0].value >= 2200);
	assert_int_equal(counts[1].status, SELFMON_DENIED);
	assert_contains(info_of(set, 1).reason, "perf_event_paranoid");
}

PERF_TEST(migrations_that_cannot_be_known_are_denied_and_not_guessed)
{
	test_in_child(lose_the_log);
}

static void *switch_often_and_exit(void *set)
{
	pin_here();
	selfmon_set_open(set, BOTH, NULL);
	switch_out(2200);
	return NULL;
}

static void read_after_exit(void)
{
	struct selfmon_set *set;
	uint64_t values[2];

	become_unprivileged();
	in_thread(switch_often_and_exit, &set);
	assert_non_null(set);
	/* The join returns before the thread has left /proc. */
	usleep(20000);
	assert_ok(selfmon_set_read(set, values, 2));
	assert_true(values[0] >= 2200);
	assert_int_equal(values[1], 0);
}

PERF_TEST(migrations_outlast_an_owner_whose_log_has_lapped)
{
	test_in_child(read_after_exit);
}
