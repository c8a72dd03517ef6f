/* SPDX-License-Identifier: MIT */
/* Calls that longjmp leaves, and calls that overlap without nesting. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "region/recorder.h"
#include "tests/region/fixture.h"

static sigjmp_buf escape;

static NOINLINE void query(bool fails)
{
	SELFMON_REGION("query");
	if (fails)
		siglongjmp(escape, 1);
}

static NOINLINE void request(bool fails)
{
	SELFMON_REGION_ITEMS("request", 10);
	SELFMON_REGION("parse");
	take_faults(fails ? 3 : 1);
	query(fails);
}

REGION_TEST(calls_that_longjmp_leaves_are_abandoned_and_in_no_figure, FAULTS)
{
	take_faults(1);
	SELFMON_BEGIN("loop");
	for (volatile int i = 0; i < 100; i++)
		if (!sigsetjmp(escape, 0))
			request(i % 10 == 9);
	SELFMON_END("loop");
	assert_int_equal(snapshot()->tree.count, 4);
	assert_calls("loop", 1, 0);
	assert_calls("loop/request", 90, 10);
	assert_calls("loop/request/parse/query", 90, 10);
	assert_int_equal(region_at("loop/request")->items, 900);
	assert_faults(measure_of("loop/request", FAULTS)->sum, 90);
	assert_faults(measure_of("loop", FAULTS)->self, 30);
	assert_int_equal(measure_of("loop", FAULTS)->status, SELFMON_EXACT);
	assert_int_equal(dropped("never ended"), 30);
}

static NOINLINE void in_a_frame_alike(void)
{
	SELFMON_REGION("alike");
	__asm__ volatile("");
}

static NOINLINE void in_a_large_frame(void)
{
	char untouched[3000];

	SELFMON_REGION("large");
	__asm__ volatile("" : : "r"(untouched));
}

/* The address sanitizer would leave gaps around the array, in which the old variables survive. */
__attribute__((no_sanitize("address"))) static NOINLINE void further_down(void)
{
	char text[3000] = "";

	__asm__ volatile("" : : "r"(text) : "memory");
	SELFMON_BEGIN("deeper");
	SELFMON_END("deeper");
}

static NOINLINE void by_name(void)
{
	SELFMON_BEGIN("named");
	SELFMON_END("named");
	__asm__ volatile("");
}

REGION_TEST(the_call_after_a_jump_is_in_the_right_place, "none")
{
	static void (*const next[])(void) = { in_a_frame_alike, in_a_large_frame, further_down,
					      by_name };

	SELFMON_REGION("main");
	for (volatile size_t i = 0; i < 3 * SMI_LENGTH(next); i++) {
		if (!sigsetjmp(escape, 0))
			request(true);
		next[i % SMI_LENGTH(next)]();
	}
	assert_int_equal(snapshot()->tree.count, 8);
	assert_calls("main/request", 0, 12);
	assert_calls("main/alike", 3, 0);
	assert_calls("main/large", 3, 0);
	assert_calls("main/deeper", 3, 0);
	assert_calls("main/named", 3, 0);
}

static NOINLINE void with_variable_length(size_t length)
{
	SELFMON_REGION("outer");
	volatile char *room = __builtin_alloca(length);

	SELFMON_REGION("inner");
	room[0] = 0;
}

REGION_TEST(a_frame_that_grows_is_not_gone, "none")
{
	with_variable_length(100);
	with_variable_length(5000);
	assert_int_equal(snapshot()->tree.count, 2);
	assert_calls("outer/inner", 2, 0);
}

/* Leaves an end by a jump, where its call has been counted but is still the innermost one. */
static NOINLINE void end_halfway(bool skipped)
{
	SELFMON_REGION("halfway");
	struct smi_node *node = smi_innermost(smi_recorder);

	if (skipped) {
		smi_set_state(node, SMI_CLOSED);
		node->skipped++;
	} else {
		smi_hold(smi_recorder, node, (uintptr_t)__builtin_frame_address(0));
		node->steps++;
	}
	siglongjmp(escape, 1);
}

REGION_TEST(a_call_whose_end_was_left_is_not_also_abandoned, "none")
{
	SELFMON_BEGIN("main");
	for (volatile int i = 0; i < 4; i++)
		if (!sigsetjmp(escape, 0))
			end_halfway(i % 2);
	SELFMON_END("main");
	assert_int_equal(snapshot()->tree.count, 2);
	assert_calls("main/halfway", 4, 0);
}

static volatile sig_atomic_t jumps;

static void jump(int signal)
{
	(void)signal;
	jumps++;
	siglongjmp(escape, 1);
}

static NOINLINE void serve(volatile uint64_t *ended)
{
	{
		SELFMON_REGION("serve");
		query(false);
	}
	++*ended;
}

/* The loop is nearly all edges, so most jumps leave the library in the middle of one. */
static void check_jumps_out_of_edges(void)
{
	struct itimerval soon = { .it_value = { 0, 50 } };
	static volatile uint64_t ended;
	uint64_t before;
	bool was_armed;

	SELFMON_REGION("main");
	serve(&ended);
	was_armed = smi_recorder->armed;
	signal(SIGALRM, jump);
	sigsetjmp(escape, 1);
	if (jumps < (in_guest(NULL) ? 200 : 3000) && !setitimer(ITIMER_REAL, &soon, NULL))
		for (;;)
			serve(&ended);
	serve(&ended);
	assert_int_equal(snapshot()->tree.count, 3);
	assert_int_equal(dropped("signal handler") + snapshot()->unmatched_count, 0);
	assert_int_equal(smi_recorder->armed, was_armed);
	before = region_at("main/serve")->calls;
	assert_in_range(before, ended, ended + (uint64_t)jumps);
	assert_in_range(before + region_at("main/serve")->abandoned_calls, ended + 1,
			ended + (uint64_t)jumps);
	for (int i = 0; i < 1000; i++)
		serve(&ended);
	snapshot();
	assert_int_equal(region_at("main/serve")->calls, before + 1000);
	assert_int_equal(
		region_at("main/serve")->open_calls + region_at("main/serve/query")->open_calls, 0);
}

static void check_them_under_a_budget(void)
{
	setenv("SELFMON_BUDGET", "20%", 1);
	check_jumps_out_of_edges();
}

TEST(recording_goes_on_after_a_jump_out_of_an_edge)
{
#ifdef __SANITIZE_THREAD__
	skip_because("the thread sanitizer holds signals back");
#endif
	run_with_events(check_jumps_out_of_edges, NULL);
	run_with_events(check_them_under_a_budget, NULL);
}

REGION_TEST(calls_that_overlap_each_count_and_are_shared, FAULTS)
{
	take_faults(1);
	SELFMON_BEGIN("main");
	for (int i = 0; i < 3; i++) {
		SELFMON_BEGIN("a");
		spin_ns(1000000);
		SELFMON_BEGIN("b");
		take_faults(5);
		SELFMON_END("a");
		SELFMON_BEGIN("later");
		spin_ns(2000000);
		SELFMON_END("later");
		SELFMON_END("b");
	}
	SELFMON_END("main");
	assert_int_equal(snapshot()->tree.count, 4);
	assert_int_equal(snapshot()->unmatched_count + snapshot()->dropped_count, 0);
	assert_calls("main/a", 3, 0);
	assert_calls("main/b", 3, 0);
	assert_calls("main/later", 3, 0);
	assert_true(measure_of("main/b", WALL)->sum > measure_of("main/later", WALL)->sum);
	assert_int_equal(measure_of("main/b", WALL)->status, SELFMON_EXACT);
	assert_faults(measure_of("main/b", FAULTS)->sum, 15);
	assert_int_equal(measure_of("main/a", FAULTS)->status, SELFMON_SHARED);
	assert_int_equal(measure_of("main/b", FAULTS)->status, SELFMON_SHARED);
	assert_int_equal(measure_of("main/later", FAULTS)->status, SELFMON_EXACT);
	assert_int_equal(measure_of("main", FAULTS)->status, SELFMON_EXACT);
}

REGION_TEST(begins_that_never_end_take_bounded_memory, "none")
{
	size_t bytes = 0;

	for (int i = 0; i < 6000; i++) {
		SELFMON_REGION("outer");
		SELFMON_BEGIN("forgotten");
		bytes = i == 3000 ? smi_recorder->mapped_bytes : bytes;
	}
	assert_in_range(smi_recorder->mapped_bytes, bytes, bytes + 20000);
	snapshot();
	assert_calls("outer", 6000, 0);
	assert_calls("outer/forgotten", 0, 6000);
}

static void start_overlapping(void)
{
	SELFMON_REGION("start");
	SELFMON_BEGIN("request");
}

REGION_TEST(a_burst_past_the_limit_does_not_affect_later_calls, "none")
{
	for (int i = 0; i < 3000; i++)
		start_overlapping();
	for (int i = 0; i < 3000; i++)
		SELFMON_END("request");
	start_overlapping();
	SELFMON_END("request");
	snapshot();
	assert_calls("request", 1025, 0);
}

static NOINLINE void lex_and_fail(void)
{
	SELFMON_REGION("parse");
	SELFMON_BEGIN("lex");
	take_faults(50);
	SELFMON_END("lex");
	siglongjmp(escape, 1);
}

REGION_TEST(what_ended_inside_an_abandoned_call_is_not_self_twice, FAULTS)
{
	take_faults(1);
	SELFMON_BEGIN("outer");
	if (!sigsetjmp(escape, 0))
		lex_and_fail();
	SELFMON_END("outer");
	snapshot();
	assert_int_equal(measure_of("outer", FAULTS)->self,
			 measure_of("outer", FAULTS)->sum -
				 measure_of("outer/parse/lex", FAULTS)->sum);
}

/* This stands for a coroutine's frame, which the allocator hands out again and again. */
static struct selfmon_scope in_heap;

static void *begin_in_heap(void *unused)
{
	static struct selfmon_site site;

	selfmon_scope_begin_(&site, &in_heap, "moved", NULL, NULL);
	return unused;
}

static void *end_in_heap(void *unused)
{
	selfmon_scope_end(&in_heap);
	return unused;
}

REGION_TEST(a_variable_that_is_used_again_does_not_end_an_older_call, "none")
{
	SELFMON_BEGIN("warm");
	SELFMON_END("warm");
	begin_in_heap(NULL);
	in_thread(end_in_heap, NULL);
	in_thread(begin_in_heap, NULL);
	end_in_heap(NULL);
	snapshot();
	assert_calls("moved", 2, 0);
}

static void *jump_out_of_snapshots(void *unused)
{
	query(false);
	signal(SIGXFSZ, jump);
	if (!sigsetjmp(escape, 1)) {
		struct smi_aside aside;

		smi_step_aside(&aside, SMI_ARCH_CALLERS_STACK() - 400);
		raise(SIGXFSZ);
	}
	query(false);
	return unused;
}

REGION_TEST(recording_goes_on_after_a_jump_out_of_a_snapshot, NULL)
{
	in_thread(jump_out_of_snapshots, NULL);
	snapshot();
	assert_calls("query", 2, 0);
}

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

enum {
	FIBERS = 5,
	FIBER_BYTES = 16 << 10
};

static ucontext_t scheduler, fibers[FIBERS];
static size_t running;

static void run_fiber(void)
{
	SELFMON_REGION("fiber");
	swapcontext(&fibers[running], &scheduler);
	spin_ns(100000);
}

/* There is a guard page below each stack. */
static char *start_fiber(size_t index)
{
	size_t page = (size_t)getpagesize();
	char *memory = map_fresh_pages(FIBER_BYTES / page + 2);

	mprotect(memory, page, PROT_NONE);
	getcontext(&fibers[index]);
	fibers[index].uc_stack = (stack_t){ .ss_sp = memory + page, .ss_size = FIBER_BYTES };
	fibers[index].uc_link = &scheduler;
	makecontext(&fibers[index], run_fiber, 0);
	running = index;
	swapcontext(&scheduler, &fibers[index]);
	return memory + page;
}

REGION_TEST(fibers_of_16_kib_take_turns, NULL)
{
	for (size_t i = 0; i < FIBERS; i++)
		start_fiber(i);
	for (running = 0; running < FIBERS; running++)
		swapcontext(&scheduler, &fibers[running]);
	assert_int_equal(snapshot()->tree.count, 1);
	assert_calls("fiber", FIBERS, 0);
	assert_true(measure_of("fiber", WALL)->max >= FIBERS * 90000);
	assert_int_equal(measure_of("fiber", "task-clock")->status, SELFMON_SHARED);
}

REGION_TEST(a_fiber_may_be_unmapped_with_a_region_open, NULL)
{
	munmap(start_fiber(0), FIBER_BYTES);
	query(false);
	snapshot();
	assert_calls("fiber", 0, 1);
	assert_calls("query", 1, 0);
}

static void *finish_fiber(void *unused)
{
	swapcontext(&scheduler, &fibers[0]);
	return unused;
}

REGION_TEST(a_call_that_ends_on_another_thread_has_only_its_wall_time, NULL)
{
	start_fiber(0);
	usleep(2000);
	in_thread(finish_fiber, NULL);
	assert_int_equal(snapshot()->unmatched_count, 0);
	assert_calls("fiber", 1, 0);
	assert_true(measure_of("fiber", WALL)->sum >= 2000000);
	assert_int_equal(measure_of("fiber", "task-clock")->status, SELFMON_NOT_COUNTED);
}

#else

TEST(fibers_take_turns)
{
	skip_because("musl has no swapcontext(), and the sanitizers do not follow it");
}

#endif

static NOINLINE void handle(int signal)
{
	(void)signal;
	query(false);
}

static void *run_handler_on(void *stack)
{
	SELFMON_REGION("thread");
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = 256 << 10 }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handle, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	raise(SIGUSR1);
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
	return NULL;
}

/* The first thread's stack lies above every other. */
static void check_higher_stack(void)
{
	char stack[256 << 10];

	in_thread(run_handler_on, stack);
	snapshot();
	assert_calls("thread", 1, 0);
	assert_calls("thread/query", 2, 0);
}

TEST(a_handler_on_a_higher_stack_is_still_inside)
{
	if (SANITIZED)
		skip_because("a sanitizer has a signal stack of its own");
	run_with_events(check_higher_stack, NULL);
}
