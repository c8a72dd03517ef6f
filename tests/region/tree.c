/* SPDX-License-Identifier: MIT */
/* The shape of the tree, and what happens when begins and ends do not pair up. */
#include <signal.h>
#include <sys/time.h>

#include "tests/region/fixture.h"

static void recurse(int depth) /* NOLINT(misc-no-recursion): it is what is tested */
{
	SELFMON_REGION("r");
	if (depth > 1)
		recurse(depth - 1);
}

REGION_TEST(nesting_and_recursion_make_a_tree, NULL)
{
	for (int i = 0; i < 100; i++) {
		SELFMON_BEGIN("a");
		recurse(3);
		recurse(1);
		SELFMON_END("a");
		recurse(1);
	}
	assert_int_equal(snapshot()->tree.count, 5);
	assert_int_equal(region_at("a")->calls, 100);
	assert_int_equal(region_at("a/r")->calls, 200);
	assert_int_equal(region_at("a/r/r/r")->calls, 100);
	assert_int_equal(region_at("r")->calls, 100);
	assert_int_equal(measure_of("a", WALL)->self,
			 measure_of("a", WALL)->sum - measure_of("a/r", WALL)->sum);
	assert_int_equal(bucket_total(measure_of("a/r", WALL)), 200);
}

REGION_TEST(a_name_in_a_buffer_is_read_at_each_call, "none")
{
	char name[16];

	for (int i = 0; i < 3000; i++) {
		snprintf(name, sizeof(name), "n%d", i % 1000);
		SELFMON_REGION(name);
		SELFMON_BEGIN(i % 2 ? "odd" : "even");
		SELFMON_END(i % 2 ? "odd" : "even");
	}
	selfmon_region_begin(NULL);
	SELFMON_END(NULL);
	assert_int_equal(snapshot()->tree.count, 2001);
	assert_int_equal(region_at("n999/odd")->calls, 3);
	assert_int_equal(region_at("n0/even")->calls, 3);
	assert_int_equal(region_at("(null)")->calls, 1);
}

static inline __attribute__((always_inline)) void named_by_caller(const char *name)
{
	SELFMON_REGION(name);
}

REGION_TEST(an_inlined_site_takes_each_callers_name, "none")
{
	named_by_caller("a");
	named_by_caller("b");
	assert_int_equal(snapshot()->tree.count, 2);
}

REGION_TEST(wall_time_may_be_listed_with_the_events, NULL)
{
	setenv("SELFMON_EVENTS", "wall-time, page-faults\r", 1);
	assert_int_equal(snapshot()->event_count, 2);
	assert_string_equal(snapshot()->events[1].name, "page-faults");
}

REGION_TEST(an_open_call_is_in_no_figure, "none")
{
	for (int i = 0; i < 3; i++) {
		SELFMON_REGION_ITEMS("a", 10);
		SELFMON_ITEMS(1);
		spin_ns(10000);
	}
	SELFMON_REGION_ITEMS("a", 500);
	{
		SELFMON_REGION("b");
		spin_ns(1000000);
	}
	snapshot();
	assert_int_equal(region_at("a")->calls, 3);
	assert_int_equal(region_at("a")->open_calls, 1);
	assert_int_equal(region_at("a")->items, 33);
	assert_int_equal(region_at("a/b")->open_calls, 0);
	assert_int_equal(measure_of("a", WALL)->self, measure_of("a", WALL)->sum);
}

REGION_TEST(an_unmatched_end_spoils_nothing, NULL)
{
	const struct selfmon_result *result;

	SELFMON_END("stray");
	SELFMON_BEGIN("a");
	SELFMON_END("stray");
	SELFMON_BEGIN("b");
	SELFMON_END("b");
	SELFMON_END("a");
	result = snapshot();
	assert_int_equal(result->unmatched_count, 1);
	assert_string_equal(result->unmatched->name, "stray");
	assert_int_equal(result->unmatched->count, 2);
	assert_int_equal(result->tree.count, 2);
	assert_int_equal(region_at("a")->calls + region_at("a/b")->calls, 2);
}

REGION_TEST(calls_nested_too_deep_are_counted, "none")
{
	recurse(SELFMON_RESULT_MAX_DEPTH + 7);
	for (int i = 0; i < SELFMON_RESULT_MAX_DEPTH + 5; i++)
		SELFMON_BEGIN("r");
	for (int i = 0; i < SELFMON_RESULT_MAX_DEPTH + 4; i++)
		SELFMON_END("r");
	assert_int_equal(snapshot()->tree.count, SELFMON_RESULT_MAX_DEPTH);
	assert_int_equal(snapshot()->unmatched_count, 0);
	assert_int_equal(dropped("too deep"), 12);
	assert_int_equal(region_at("r")->open_calls, 1);
	assert_calls("r/r", 2, 0);
}

REGION_TEST(a_name_that_is_too_long_goes_to_the_overflow, "none")
{
	static char name[SELFMON_REGION_MAX_NAME + 2];

	memset(name, 'x', sizeof(name) - 1);
	SELFMON_BEGIN(name);
	assert_int_equal(snapshot()->tree.count, 2);
	assert_int_equal(region_at("(overflow)/(other)")->open_calls, 1);
	SELFMON_END(name);
	snapshot();
	assert_calls("(overflow)/(other)", 1, 0);
}

static void check_overflow(void)
{
	char name[16];

	for (int i = 0; i < SELFMON_REGION_MAX_NAMES + 1000; i++) {
		snprintf(name, sizeof(name), "%d", i);
		SELFMON_REGION(name);
	}
	for (int i = 0; i < 3; i++) {
		SELFMON_REGION("late");
		SELFMON_BEGIN(name);
		spin_ns(100000);
		SELFMON_END(name);
		SELFMON_ITEMS(7);
	}
	SELFMON_BEGIN("7");
	SELFMON_END("7");
	assert_int_equal(snapshot()->unmatched_count + snapshot()->dropped_count, 0);
	assert_calls("7", 2, 0);
	assert_calls("(overflow)/late", 3, 0);
	assert_int_equal(region_at("(overflow)/late")->items, 21);
	assert_true(measure_of("(overflow)/late", WALL)->min >= 90000);
	/* Calibration has two names of its own. */
	assert_calls("(overflow)/(other)", 1000 + 2 + 3, 0);
}

TEST(past_the_limits_every_call_counts_and_a_literal_keeps_its_name)
{
	if (in_guest(NULL))
		skip_because("the guest makes so many regions too slowly");
	run_with_events(check_overflow, "none");
}

REGION_TEST(a_name_may_have_a_length, "none")
{
	selfmon_region_begin_n("parser", 5);
	selfmon_region_begin_n("a\0b", 3);
	selfmon_region_end("a");
	selfmon_region_begin_n(NULL, 0);
	selfmon_region_end_n("x", 0);
	selfmon_region_end_n("parser", 6);
	selfmon_region_end_n("parse tree", 5);
	assert_string_equal(snapshot()->unmatched->name, "parser");
	assert_calls("parse", 1, 0);
	assert_calls("parse/a", 1, 0);
	assert_calls("parse/", 1, 0);
}

REGION_TEST(the_switch_lets_begun_calls_end, NULL)
{
	SELFMON_BEGIN("a");
	selfmon_regions_enable(false);
	assert_false(selfmon_regions_enabled());
	recurse(2);
	SELFMON_BEGIN("b");
	SELFMON_END("b");
	SELFMON_END("a");
	SELFMON_END("c");
	selfmon_regions_enable(true);
	recurse(1);
	assert_int_equal(snapshot()->unmatched_count, 0);
	assert_int_equal(snapshot()->tree.count, 2);
	assert_int_equal(region_at("a")->calls + region_at("r")->calls, 2);
}

REGION_TEST(an_end_that_found_nothing_open_does_not_hide_a_later_one, NULL)
{
	for (int i = 0; i < 3; i++) {
		selfmon_regions_enable(false);
		SELFMON_END("a");
		assert_true(selfmon_regions_idle_);
		selfmon_regions_enable(true);
		SELFMON_BEGIN("a");
		selfmon_regions_enable(false);
		SELFMON_END("a");
	}
	assert_int_equal(snapshot()->tree.count, 1);
	assert_int_equal(region_at("a")->calls, 3);
}

static volatile sig_atomic_t handled;

static void handle(int signal)
{
	(void)signal;
	SELFMON_REGION("handler");
	handled++;
}

REGION_TEST(a_signal_handler_is_recorded_or_counted, NULL)
{
	struct itimerval often = { { 0, 100 }, { 0, 100 } }, never = { 0 };
	uint64_t calls = 0, seen;

	recurse(1);
	signal(SIGALRM, handle);
	setitimer(ITIMER_REAL, &often, NULL);
	for (; handled < 200; calls++)
		recurse(1);
	setitimer(ITIMER_REAL, &never, NULL);
	snapshot();
	seen = dropped("signal handler");
	seen += find_region("handler") ? region_at("handler")->calls : 0;
	seen += find_region("r/handler") ? region_at("r/handler")->calls : 0;
	assert_int_equal(seen, handled);
	assert_int_equal(region_at("r")->calls, calls + 1);
	assert_int_equal(bucket_total(measure_of("r", WALL)), calls + 1);
}

REGION_TEST(errno_is_kept, NULL)
{
	errno = EDOM;
	recurse(40);
	SELFMON_END("stray");
	assert_int_equal(errno, EDOM);
}
