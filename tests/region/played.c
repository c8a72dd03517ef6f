/* SPDX-License-Identifier: MIT */
/* Regions on a played PMU, whose counts are known whatever happens to its registers. */
#include "tests/pmu/play.h"
#include "tests/region/fixture.h"

static void check_disturbed(void)
{
	assert_null(play_start(NULL));
	setenv("SELFMON_EVENTS", "task-clock,instructions,cycles", 1);
	SELFMON_BEGIN("outer");
	for (unsigned i = 0; i < 60; i++) {
		SELFMON_BEGIN("inner");
		play_work(100);
		if (i % 3 == 1)
			play_switch(i % 4);
		play_work(i);
		SELFMON_END("inner");
		if (i % 5 == 2)
			play_switch(i % 3);
		play_work(7);
	}
	SELFMON_END("outer");
	snapshot();
	assert_int_equal(measure_of("outer/inner", "cycles")->status, SELFMON_EXACT);
	assert_int_equal(measure_of("outer/inner", "cycles")->sum, 6000 + 1770);
	assert_int_equal(measure_of("outer/inner", "cycles")->max, 159);
	assert_int_equal(measure_of("outer/inner", "instructions")->min, 200);
	assert_int_equal(measure_of("outer", "instructions")->self, 2 * 7 * 60);
	assert_int_equal(play.faults + play.strays, 0);
}

static void run_span(const char *name, unsigned taken)
{
	SELFMON_REGION(name);
	play_work(1000);
	play_time(1000000000);
	play_take_counters(taken);
	play_work(1000);
	play_time(1000000000);
	play_take_counters(0);
}

static bool pages_have_clock;

static void check_spans(void)
{
	unsigned descriptors = open_descriptors();

	assert_null(play_start(&(struct play_machine){ .user_time = pages_have_clock }));
	setenv("SELFMON_EVENTS", "cycles", 1);
	run_span("before", 0);
	run_span("shared", 6);
	run_span("after", 0);
	play_take_counters(6);
	SELFMON_BEGIN("without");
	play_work(1000);
	spin_ns(100000);
	SELFMON_END("without");
	snapshot();
	assert_int_equal(measure_of("before", "cycles")->status, SELFMON_EXACT);
	assert_int_equal(measure_of("shared", "cycles")->status, SELFMON_MULTIPLEXED);
	assert_int_equal(measure_of("shared", "cycles")->sum, 1000);
	assert_in_range(measure_of("shared", "cycles")->estimate, 1700, 2300);
	assert_int_equal(measure_of("after", "cycles")->status, SELFMON_EXACT);
	assert_int_equal(measure_of("after", "cycles")->sum, 2000);
	assert_int_equal(measure_of("without", "cycles")->status, SELFMON_NOT_COUNTED);
	/* Without a clock on the page, only read(2) has the times of an event that waits. */
	assert_int_equal(open_descriptors() - descriptors, !pages_have_clock);
}

static void run_played(void (*check)(void))
{
	const char *why = play_start(NULL);

	if (why)
		skip_because(why);
	play_stop();
	test_write_file("sys/bus/event_source/devices/cpu/type", "4\n");
	test_write_file("sys/devices/system/clocksource/clocksource0/available_clocksource",
			"tsc arch_sys_counter\n");
	selfmon_set_system_root(test_directory());
	run_with_events(check, "task-clock");
}

TEST(counts_hold_while_the_registers_move)
{
	run_played(check_disturbed);
}

TEST(only_a_span_that_lost_its_counter_is_multiplexed)
{
	run_played(check_spans);
	pages_have_clock = true;
	run_played(check_spans);
}

static void check_trapped(void)
{
	const struct selfmon_result *result;

	assert_null(play_start(&(struct play_machine){ .user_time = true, .dear_trap = true }));
	unsetenv("SELFMON_EVENTS");
	SELFMON_BEGIN("work");
	play.traps = 0;
	SELFMON_END("work");
	result = snapshot();
	assert_int_equal(play.traps, 0);
	assert_int_equal(result->event_count, 3);
	assert_contains(result->notes[0], "the hypervisor traps");
}

TEST(default_events_leave_out_counters_that_trap)
{
	run_played(check_trapped);
}
