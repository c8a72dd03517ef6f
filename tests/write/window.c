/* SPDX-License-Identifier: MIT */
/* The outputs that are made for windows: Prometheus's buckets, and the table of `top`. */
#include "tests/result/checks.h"
#include "write/write.h"

#define LABELS "{rank=\"0\",region=\"get\",path=\"get\",event=\"wall-time\",modes=\"user+kernel\""
#define BUCKET(bound, count)                                                                       \
	"selfmon_region_duration_seconds_bucket" LABELS ",le=\"" bound "\"} " count "\n"

TEST(prometheus_has_cumulative_buckets_with_fixed_bounds)
{
	struct selfmon_result *result = fixture_new(0, "node");

	RECORD(result, &result->tree, SELFMON_NO_PARENT, "get", { 5, { 200 } }, { 3, { 30000 } },
	       { 1, { 20000000000 } });
	EXPECT(TEXT_OF(result, PROMETHEUS), "# TYPE selfmon_region_duration_seconds histogram\n",
	       BUCKET("1e-07", "0") BUCKET("2.5e-07", "5"),
	       BUCKET("2.5e-05", "5") BUCKET("5e-05", "8"), BUCKET("10", "8") BUCKET("+Inf", "9"),
	       "duration_seconds_sum" LABELS "} 20.000091\n",
	       "duration_seconds_count" LABELS "} 9\n");
	selfmon_result_free(result);
}

TEST(top_shows_rates_and_figures_per_call_in_the_order_of_a_key)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct selfmon_result_region *rare;
	struct smi_arena arena = { 0 };
	struct smi_top_text text;

	result->processes->elapsed_ns = 2000000000;
	RECORD(result, &result->tree, SELFMON_NO_PARENT, "often", { 1000, { 100000, 0, 0, 3 } });
	rare = RECORD(result, &result->tree, SELFMON_NO_PARENT, "\033rare", { 2, { 150000000 } });
	rare->measures[CYCLES].status = SELFMON_MULTIPLEXED;
	rare->measures[CYCLES].estimate = 14;
	rare->measures[INSTRUCTIONS].status = SELFMON_DENIED;
	result->event_count = SWITCHES;
	assert_ok(smi_top_format(&text, &arena, result, SMI_TOP_TIME, 200));
	assert_string_equal(text.table,
			    "Region    Calls/s  [Time %]  Self %    Mean     p50     p99  cycles  "
			    "instructions  page-faults\n"
			    "\\x1brare        1     15.0%   75.0%  150 ms  150 ms  150 ms      ~7  "
			    "      denied            0\n"
			    "often         500      5.0%   25.0%  100 us  100 us  100 us       0  "
			    "           0            3\n");
	assert_contains(text.legend, "~ Multiplexed");
	assert_string_equal(smi_top_key_name(result, SMI_TOP_COUNTERS + 2), "page-faults");
	assert_null(smi_top_key_name(result, SMI_TOP_COUNTERS + 3));
	assert_ok(smi_top_format(&text, &arena, result, SMI_TOP_COUNTERS + 2, 200));
	assert_contains(text.table, "[page-faults]\noften");
	smi_arena_free(&arena);
	selfmon_result_free(result);
}
