/* SPDX-License-Identifier: MIT */
/* From one snapshot to the next, a counter keeps its labels and never falls. */
#include "tests/result/checks.h"

#define CYCLES_OF_A "{rank=\"0\",region=\"a\",path=\"a\",event=\"cycles\",modes=\"user\""

/* Each call has 1024 cycles, of which sum were counted. */
static char *snapshot(enum selfmon_status status, size_t calls, uint64_t sum, uint64_t estimate)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct selfmon_result_measure *cycles =
		&RECORD(result, &result->tree, SELFMON_NO_PARENT, "a", { calls, { 100, 1024 } })
			 ->measures[CYCLES];
	char *text;

	cycles->status = status;
	cycles->sum = sum;
	cycles->estimate = estimate;
	text = TEXT_OF(result, PROMETHEUS);
	selfmon_result_free(result);
	return text;
}

TEST(prometheus_counter_rises_while_the_estimate_falls)
{
	EXPECT(snapshot(SELFMON_EXACT, 2, 2048, 0), "region_events_total" CYCLES_OF_A "} 2048\n",
	       "estimated_events" CYCLES_OF_A ",status=\"exact\"} 2048\n");
	EXPECT(snapshot(SELFMON_MULTIPLEXED, 3, 2100, 9000),
	       "region_events_total" CYCLES_OF_A "} 3072\n",
	       "call_events_sum" CYCLES_OF_A "} 3072\n",
	       "estimated_events" CYCLES_OF_A ",status=\"multiplexed\"} 9000\n");
	EXPECT(snapshot(SELFMON_MULTIPLEXED, 4, 4100, 5000),
	       "region_events_total" CYCLES_OF_A "} 4100\n",
	       "estimated_events" CYCLES_OF_A ",status=\"multiplexed\"} 5000\n");
	EXPECT(snapshot(SELFMON_DENIED, 4, 0, 0), "region_events_total" CYCLES_OF_A "} NaN\n");
}

TEST(prometheus_gives_a_status_only_to_gauges)
{
	struct selfmon_result *result = fixture_everything();
	char *text = TEXT_OF(result, PROMETHEUS, .per_thread = true), *rest = text, *line;
	bool gauge = false;

	assert_contains(text, "\nselfmon_profile_status{");
	assert_contains(text, "\nselfmon_command_estimated_events{");
	while ((line = strsep(&rest, "\n"))) {
		if (!strncmp(line, "# TYPE ", 7))
			gauge = strstr(line, " gauge");
		else if (!gauge)
			assert_lacks(line, "status=");
	}
	free(text);
	selfmon_result_free(result);
}

static char *with_team(const char *paths)
{
	struct selfmon_result *result = fixture_new(0, "node");
	char *text;

	fixture_paths(result, false, paths, 100);
	fixture_paths(result, true, "loop loop/x", 100);
	assert_ok(selfmon_result_sum_threads(result));
	text = TEXT_OF(result, PROMETHEUS);
	selfmon_result_free(result);
	return text;
}

TEST(prometheus_keeps_a_row_that_a_team_may_leave_apart)
{
	EXPECT(with_team("a a/loop a/loop/x"),
	       "calls_total{rank=\"0\",region=\"a\",path=\"a\"} 1\n",
	       "calls_total{rank=\"0\",region=\"loop\",path=\"a/loop\",team=\"true\"} 2\n",
	       "calls_total{rank=\"0\",region=\"x\",path=\"a/loop/x\",team=\"true\"} 2\n");
	EXPECT(with_team("a a/loop a/loop/x b b/loop"),
	       "calls_total{rank=\"0\",region=\"loop\",path=\"a/loop\"} 1\n");
}
