/* SPDX-License-Identifier: MIT */
/* Reads while the kernel preempts, reprograms and multiplexes. */
#include <sched.h>

#include "tests/pmu/real/fixture.h"

enum {
	MAX_CROWD = SELFMON_MAX_EVENTS
};

/* Opens a set that is twice as large as the PMU. */
static struct selfmon_set *open_crowd(void)
{
	struct selfmon_set *set;

	assert_ok(selfmon_set_open(&set, many_instructions(2 * free_counters()), NULL));
	return set;
}

/* The short periods overflow, and a second thread on the same CPU wakes again and again. */
static struct stress read_under_stress(const char *events, unsigned long reads)
{
	struct companion rival = { 0 };
	struct stress stress = { 0 };
	struct selfmon_set *set;

	assert_ok(selfmon_set_open(&set, events, NULL));
	move_thread(pthread_self(), sched_getcpu());
	companion_start(&rival);
	while (stress.reads < reads)
		read_a_batch(set, &stress);
	companion_stop(&rival);
	unpin();
	selfmon_set_close(set);
	print_message("%lu reads, %lu not exact; %lu wake-ups; a page changed in %lu batches\n",
		      stress.reads, stress.inexact, rival.calls, stress.lock_changes);
	assert_int_equal(stress.wrong, 0);
	assert_true(rival.calls > 1 && stress.lock_changes > 1);
	return stress;
}

TEST(a_million_reads_under_preemption_overflow_and_multiplexing)
{
	struct selfmon_set *crowd;

	need_pmu();
	assert_int_equal(read_under_stress("instructions/period=50021/", 500000).inexact, 0);
	read_under_stress("{instructions,cycles/period=50021/}", 400000);
	crowd = open_crowd();
	assert_true(read_under_stress("instructions/period=50021/", 100000).inexact);
	selfmon_set_close(crowd);
}

/* The first span has no loop in it, and would spoil an estimate that scaled the totals. */
TEST(a_split_set_estimates_a_span_from_differences)
{
	struct selfmon_count before[MAX_CROWD], after[MAX_CROWD], span;
	const uint64_t rounds = in_guest(NULL) ? 50000000 : 1000000000;
	struct selfmon_set *set;
	size_t size;

	need_pmu();
	move_thread(pthread_self(), sched_getcpu());
	set = open_crowd();
	size = selfmon_set_size(set);
	for (int i = 0; i < 20000; i++)
		getppid();
	assert_ok(selfmon_set_count(set, before, size));
	cpu_loop(rounds);
	assert_ok(selfmon_set_count(set, after, size));
	selfmon_set_close(set);
	unpin();
	for (size_t i = 0; i < size; i++) {
		selfmon_count_diff(&span, &before[i], &after[i]);
		assert_int_equal(span.status, SELFMON_MULTIPLEXED);
		assert_true(span.value < 2 * rounds);
		assert_in_range(span.estimate, 2 * rounds - rounds / 5, 2 * rounds + rounds / 5);
	}
}
