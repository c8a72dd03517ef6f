/* SPDX-License-Identifier: MIT */
/* The harness on a played PMU, so that a machine without one tests its hardware rounds too. */
#include "event/event.h"
#include "tests/harness/fixture.h"
#include "tests/pmu/play.h"

SELFMON_BENCH(playing, b)
{
	SELFMON_LOOP(b) {
		play_work(3);
		selfmon_bench_pause(b);
		play_work(1000);
		selfmon_bench_resume(b);
		play_work(2);
	}
}

TEST(seven_events_on_three_counters_and_a_watchdog_are_all_exact)
{
	const char *why =
		smi_core_type_count() > 1
			? "this machine has mixed cores, and the played PMU has not"
			: play_start(&(struct play_machine){ .counters = 3, .watchdog = true });
	const struct selfmon_result *result;

	if (why)
		skip_because(why);
	ONLY(playing);
	result = run_benchmarks(OPTS(
		BRIEFLY, .events = "cycles,instructions,cache-references,cache-misses,branches,"
				   "branch-misses,bus-cycles"));
	play_stop();
	assert_int_equal(result->event_count, 8);
	for (size_t i = 1; i < 8; i++)
		assert_between(selfmon_bench_median(result, "playing", result->events[i].name),
			       5.0 * (double)i, 5.0 * (double)i);
}
