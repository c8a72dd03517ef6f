/* SPDX-License-Identifier: MIT */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counter/state.h"
#include "tests/counter/work.h"

#define THREE "task-clock,context-switches,page-faults"

static void work(void)
{
	touch_pages(map_fresh_pages(200), 200);
	switch_out(4);
	spin_ns(500000);
}

static void stand_still_while_disabled(void)
{
	const struct selfmon_opts disabled = { .size = sizeof(disabled), .disabled = true };
	struct selfmon_set *set = open_set(THREE, &disabled);
	uint64_t stopped[3] = { 0 }, values[3];

	for (int round = 0; round < 3; round++) {
		work();
		assert_ok(selfmon_set_read(set, values, 3));
		assert_memory_equal(values, stopped, sizeof(values));
		assert_ok(selfmon_set_enable(set));
		assert_ok(selfmon_set_enable(set));
		work();
		assert_ok(selfmon_set_read(set, values, 3));
		assert_true(values[0] >= stopped[0] + 500000);
		assert_true(values[1] >= stopped[1] + 4);
		assert_in_range(values[2], stopped[2] + 200, stopped[2] + 390);
		assert_ok(selfmon_set_disable(set));
		assert_ok(selfmon_set_disable(set));
		assert_ok(selfmon_set_read(set, stopped, 3));
		for (int i = 0; i < 3; i++)
			assert_true(stopped[i] >= values[i]);
	}
	selfmon_set_close(set);
}

static void stand_still_unprivileged(void)
{
	become_unprivileged();
	stand_still_while_disabled();
}

PERF_TEST(a_disabled_set_stands_still)
{
	stand_still_while_disabled();
	test_in_child(stand_still_unprivileged);
}

PERF_TEST(a_reset_restarts_counts_and_times)
{
	int reference = reference_open(PERF_COUNT_SW_TASK_CLOCK, true);
	struct selfmon_set *set = open_set(THREE, NULL);
	struct selfmon_count counts[3];
	uint64_t start, limit;

	work();
	spin_ns(20000000);
	start = reference_read(reference);
	assert_ok(selfmon_set_reset(set));
	spin_ns(1000000);
	assert_ok(selfmon_set_count(set, counts, 3));
	limit = reference_read(reference) - start + 2000;
	assert_in_range(counts[0].value, 900000, limit);
	assert_in_range(counts[2].value, 0, 100);
	for (int i = 0; i < 3; i++) {
		assert_in_range(counts[i].enabled_ns, 900000, limit);
		assert_int_equal(counts[i].running_ns, counts[i].enabled_ns);
		assert_int_equal(counts[i].estimate, counts[i].value);
		assert_int_equal(counts[i].status, SELFMON_EXACT);
	}
	assert_ok(selfmon_set_disable(set));
	assert_ok(selfmon_set_reset(set));
	assert_ok(selfmon_set_count(set, counts, 3));
	assert_int_equal(counts[0].value + counts[1].value + counts[2].enabled_ns, 0);
	assert_int_equal(counts[0].status, SELFMON_EXACT);
	selfmon_set_close(set);
	close(reference);
}

static struct selfmon_evsel *contested;
static bool finished;

static void *toggle(void *failed)
{
	/* In the guest the two CPUs take long turns, and each sleep waits for one. */
	for (int i = in_guest(NULL) ? 5 : 300; i--;) {
		*(int *)failed |= selfmon_evsel_disable(contested);
		usleep(50);
		*(int *)failed |= selfmon_evsel_enable(contested);
		usleep(50);
	}
	*(int *)failed |= selfmon_evsel_disable(contested);
	__atomic_store_n(&finished, true, __ATOMIC_RELEASE);
	return NULL;
}

PERF_TEST(another_thread_may_disable_while_the_owner_reads_smp)
{
	struct selfmon_count count;
	uint64_t last = 0;
	pthread_t thread;
	int failed = 0;

	contested = open_evsel("task-clock", 0);
	assert_int_equal(pthread_create(&thread, NULL, toggle, &failed), 0);
	while (!__atomic_load_n(&finished, __ATOMIC_ACQUIRE)) {
		uint64_t value = read_evsel(contested);

		assert_true(value >= last);
		last = value;
	}
	pthread_join(thread, NULL);
	assert_int_equal(failed, 0);
	last = read_evsel(contested);
	spin_ns(1000000);
	assert_ok(selfmon_evsel_count(contested, &count));
	assert_int_equal(count.value, last);
	assert_true(last > 0 && last < count.enabled_ns + count.enabled_ns / 100 + 100000);
	selfmon_evsel_close(contested);
}

/* The state after another thread's reset has taken its readings later than the owner's refresh. */
PERF_TEST(a_reset_that_overtakes_a_refresh_does_not_wrap_the_count)
{
	const uint64_t second = 1000000000;
	struct selfmon_set *set = open_set("task-clock", NULL);
	struct selfmon_count count;

	set->state->members[0].zero_value = set->state->members[0].zero_enabled = 100 * second;
	smi_plan_outdate(set);
	assert_ok(selfmon_set_count(set, &count, 1));
	assert_in_range(count.value, 0, second);
	assert_in_range(count.enabled_ns, 0, second);
	selfmon_set_close(set);
}

static uint64_t kernels_total(struct selfmon_set *set)
{
	struct smi_reading reading;

	assert_ok(smi_kernel_read(set, 1, false, &reading));
	return reading.value;
}

static bool toggling;

static void *toggle_often(void *set)
{
	migrate(1);
	for (int i = in_guest(NULL) ? 100 : 10000; i--;) {
		selfmon_set_disable(set);
		selfmon_set_enable(set);
		spin_ns(5000);
	}
	__atomic_store_n(&toggling, false, __ATOMIC_RELEASE);
	return NULL;
}

static void fault_while_toggled(void)
{
	struct selfmon_set *set = open_set("page-faults", NULL);
	char *page = map_fresh_pages(1);
	uint64_t by_ring, by_kernel;
	pthread_t thread;

	pin_here();
	toggling = true;
	assert_int_equal(pthread_create(&thread, NULL, toggle_often, set), 0);
	while (__atomic_load_n(&toggling, __ATOMIC_ACQUIRE)) {
		touch_pages(page, 1);
		madvise(page, 1, MADV_DONTNEED);
	}
	assert_int_equal(pthread_join(thread, NULL), 0);
	by_kernel = kernels_total(set);
	assert_ok(selfmon_set_read(set, &by_ring, 1));
	assert_in_range(by_ring, by_kernel, kernels_total(set));
	assert_ok(selfmon_set_reset(set));
	assert_ok(selfmon_set_read(set, &by_ring, 1));
	assert_in_range(by_ring, 0, 100);
	selfmon_set_close(set);
}

/* A disable that interrupts a fault can leave it counted, but not in the ring. */
PERF_TEST(a_ring_keeps_up_with_the_kernel_through_disables_from_another_thread_smp)
{
	test_in_child(fault_while_toggled);
}
