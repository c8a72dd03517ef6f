/* SPDX-License-Identifier: MIT */
/* What a host program may do around its counters: cancel threads, daemonize, use small stacks. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/diagnosis.h>

#include "counter/state.h"
#include "tests/counter/work.h"

#define FOUR "task-clock,context-switches,cpu-migrations,page-faults"

enum {
	LAPPING_SWITCHES = 2200, /* more than the switch log holds, even with 64 KiB pages */
	STACK_LIMIT = 4096,
	PAINT = 0xa5
};

static struct selfmon_set *set;

/* Cancellation would leave the address sanitizer's marks of this frame on the stack. */
__attribute__((no_sanitize("address"))) static void *use_while_cancelled(void *finished)
{
	struct selfmon_evsel *evsel, *missing;
	struct selfmon_info info;
	uint64_t values[4];
	int failed;

	pthread_cancel(pthread_self());
	failed = selfmon_set_open(&set, FOUR, NULL);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	switch_out(LAPPING_SWITCHES);
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	failed |= selfmon_set_read(set, values, 4) | selfmon_set_info(set, 0, &info);
	failed |= selfmon_set_disable(set) | selfmon_set_reset(set) | selfmon_set_enable(set);
	selfmon_set_close(set);
	failed |= selfmon_evsel_open(&evsel, "task-clock", NULL);
	failed |= selfmon_evsel_mmap(evsel, 0);
	selfmon_evsel_munmap(evsel);
	selfmon_evsel_close(evsel);
	failed |= !selfmon_evsel_open(&missing, "software/config=999/", NULL);
	for (enum selfmon_obstacle obstacle = 0; obstacle < SELFMON_OBSTACLE_COUNT; obstacle++)
		selfmon_obstacle_check(obstacle, NULL);
	*(bool *)finished = !failed;
	pthread_testcancel();
	*(bool *)finished = false;
	return NULL;
}

static void cancel_a_thread(void)
{
	unsigned descriptors = open_descriptors();
	bool finished = false;

	in_thread(use_while_cancelled, &finished);
	assert_true(finished);
	assert_int_equal(open_descriptors(), descriptors);
}

static void cancel_a_thread_unprivileged(void)
{
	become_unprivileged();
	cancel_a_thread();
}

PERF_TEST(no_call_is_a_cancellation_point)
{
	need_cancellation();
	test_in_child(cancel_a_thread);
	test_in_child(cancel_a_thread_unprivileged);
}

static void close_as_a_daemon(void)
{
	unsigned descriptors;

	close_descriptors();
	for (int i = 0; i < 20; i++)
		assert_true((i % 2 ? reference_open(PERF_COUNT_SW_DUMMY, true)
				   : open("/", O_RDONLY | O_CLOEXEC)) >= 0);
	descriptors = open_descriptors();
	selfmon_set_close(set);
	assert_int_equal(open_descriptors(), descriptors);
}

static unsigned descriptors_before_open;

static void close_as_a_worker(void)
{
	selfmon_set_close(set);
	assert_int_equal(open_descriptors(), descriptors_before_open);
}

static void fork_children(void)
{
	descriptors_before_open = open_descriptors();
	set = open_set(FOUR, NULL);
	test_in_child(close_as_a_daemon);
	test_in_child(close_as_a_worker);
	selfmon_set_close(set);
}

static void fork_children_unprivileged(void)
{
	become_unprivileged();
	fork_children();
}

PERF_TEST(a_child_closes_all_of_a_sets_descriptors_and_none_that_took_their_numbers)
{
	fork_children();
	test_in_child(fork_children_unprivileged);
}

/* It would hold its hardware counter for as long as the child lives. */
PERF_TEST(a_closed_counter_stops_though_a_child_has_its_descriptor)
{
	uint64_t before[3], after[3];
	int copy;

	set = open_set("task-clock", NULL);
	copy = dup(set->state->members->counters->descriptor.number);
	selfmon_set_close(set);
	assert_int_equal(read(copy, before, sizeof(before)), sizeof(before));
	spin_ns(100000);
	assert_int_equal(read(copy, after, sizeof(after)), sizeof(after));
	assert_true(before[0] > 0);
	assert_int_equal(after[0], before[0]);
	close(copy);
}

static const char *handler_frame;
static int handler_result;

static void count_in_handler(int signal)
{
	static struct selfmon_count counts[SELFMON_HOT_INLINE];

	(void)signal;
	handler_frame = __builtin_frame_address(0);
	handler_result = selfmon_set_count(set, counts, selfmon_set_size(set));
}

static void measure_the_stack(void)
{
	static char stack[1 << 17];
	const stack_t alternate = { .ss_sp = stack, .ss_size = sizeof(stack) };
	const struct sigaction action = { .sa_handler = count_in_handler, .sa_flags = SA_ONSTACK };
	const struct selfmon_opts opts = { .size = sizeof(opts), .keep_failed = true };
	const char *deepest = stack;

	become_unprivileged();
	set = open_set(FOUR ",cpu-clock,minor-faults,cycles,instructions", &opts);
	assert_int_equal(sigaltstack(&alternate, NULL), 0);
	assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
	/* The first round binds this program's calls into libc, which takes a stack of its own. */
	for (int round = 0; round < 2; round++) {
		memset(stack, PAINT, sizeof(stack));
		switch_out(LAPPING_SWITCHES);
		raise(SIGUSR1);
		assert_ok(handler_result);
	}
	while (*deepest == (char)PAINT)
		deepest++;
	assert_in_range(handler_frame - deepest, 1, STACK_LIMIT);
}

PERF_TEST(a_read_fits_on_a_small_signal_stack)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
	skip_because("frames are larger with a sanitizer, or without optimisation");
#endif
	test_in_child(measure_the_stack);
}
