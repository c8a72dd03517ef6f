/* SPDX-License-Identifier: MIT */
/* What each format says about the same result. */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long lines of output are split */
#include <jansson.h>

#include "tests/result/checks.h"

TEST(table_shows_statuses_modes_and_marks)
{
	struct selfmon_result *result = fixture_everything();

	EXPECT(TEXT_OF(result, TABLE, .per_thread = true, .details = true), "\n  hash ", "~40.3 M",
	       "denied", "*2.00 ns", "! probe", "cycles (user)", "~ Multiplexed",
	       "* Within the noise", "context-switches: perf_event_paranoid is 3",
	       "Unmatched ends of \"stray\": 2", "Dropped: 7 calls nested too deep",
	       "Thread 102 worker", "632 us", "64.0 GB/s", "optimised away",
	       "broken failed: it has no input", "~4,000,000", "from 25.0% of the time",
	       "missed 250 ms of system time", "Exited with status 3",
	       "3 lost, 1 throttled, 2 unresolved", "60.0%", "cmp rax, rsi");
	EXPECT(TEXT_OF(result, TABLE, .rows = 3), "\n... and 1 more\n");
	selfmon_result_free(result);
}

TEST(every_format_shows_each_status_that_has_a_value)
{
	static const char *const marked[] = { [SELFMON_SAMPLED] = "^40.3 M",
					      [SELFMON_SIMULATED] = "#40.3 M",
					      [SELFMON_SHARED] = "&40.3 M",
					      [SELFMON_MULTIPLEXED] = "~40.3 M" };
	static const char *const names[] = { "exact", "sampled", "simulated", "shared",
					     "multiplexed" };

	for (enum selfmon_status status = SELFMON_SAMPLED; status <= SELFMON_MULTIPLEXED;
	     status++) {
		struct selfmon_result *result = fixture_everything(), *copy;
		char *json, quoted[32], bare[32];

		for (size_t i = 0; i < result->tree.count; i++)
			if (result->tree.regions[i].measures[CYCLES].status == SELFMON_MULTIPLEXED)
				result->tree.regions[i].measures[CYCLES].status = status;
		snprintf(quoted, sizeof(quoted), "\"%s\"", names[status]);
		snprintf(bare, sizeof(bare), ",%s,", names[status]);
		json = TEXT_OF(result, JSON);
		assert_ok(selfmon_report_parse(&copy, json, strlen(json), "x.json"));
		EXPECT(json, quoted);
		EXPECT(TEXT_OF(copy, TABLE), marked[status]);
		EXPECT(TEXT_OF(copy, CSV), bare);
		EXPECT(TEXT_OF(copy, PROMETHEUS), quoted);
		EXPECT(TEXT_OF(copy, TRACE), quoted);
		selfmon_result_free(copy);
		selfmon_result_free(result);
	}
}

TEST(table_fits_every_width)
{
	struct selfmon_result *result = fixture_everything();

	result->tree.regions[1].name =
		"a name that is far longer than any narrow terminal has room for";
	for (unsigned width = 30; width <= 150; width += 10) {
		char *text = TEXT_OF(result, TABLE, .width = width, .details = true);

		for (const char *line = text; *line; line += strcspn(line, "\n") + 1)
			assert_in_range(strcspn(line, "\n"), 0, width);
		EXPECT(text, "1.98", "171 ns");
	}
	selfmon_result_free(result);
}

TEST(json_gives_no_number_for_what_was_not_counted)
{
	struct selfmon_result *result = fixture_everything();

	EXPECT(TEXT_OF(result, JSON), "\"context-switches\":{\"status\":\"denied\"}",
	       "\"ipc\":{\"status\":\"exact\",\"value\":null}",
	       "\"ipc\":{\"status\":\"multiplexed\",\"value\":1.5}", "\"in_noise\":true",
	       "\"missed_system_ns\":250000000", "\"bytes_per_second\":64000000000");
	selfmon_result_free(result);
}

TEST(json_has_the_promised_keys)
{
	static const uint64_t faults[] = { 8, 10, 12 };
	struct selfmon_result *result = test_named("build");
	const char *name, *first, *second, *status;
	int format, calls, sum, min, max, p50, p99;
	json_t *root;
	char *text;

	fixture_measure(result,
			&fixture_region(result, &result->tree, 0, "probe", 3, 1)->measures[FAULTS],
			faults, 3);
	text = TEXT_OF(result, JSON);
	root = json_loads(text, 0, NULL);
	assert_ok(json_unpack(root, "{si s[{}{ss s[ss] si s{s{ss si si si si si}}}]}", "format",
			      &format, "regions", "name", &name, "path", &first, &second, "calls",
			      &calls, "events", "page-faults", "status", &status, "sum", &sum,
			      "min", &min, "max", &max, "p50", &p50, "p99", &p99));
	assert_true(format == 1 && calls == 3 && sum == 30 && min == 8 && max == 12);
	assert_true(p50 == 10 && p99 == 12);
	assert_string_equal(name, "probe");
	assert_string_equal(first, "build");
	assert_string_equal(second, "probe");
	assert_string_equal(status, "exact");
	json_decref(root);
	free(text);
	selfmon_result_free(result);
}

TEST(csv_has_a_row_per_event_and_no_zero_for_denied)
{
	struct selfmon_result *result = test_named("a");

	result->tree.regions->measures[CYCLES].status = SELFMON_DENIED;
	EXPECT(TEXT_OF(result, CSV),
	       "kind,name,path,event,unit,modes,status,value,calls,items,sum,self,overhead,net,"
	       "self_net,min,p50,p90,p99,p999,max,flags\n",
	       "\nregion,a,a,cycles,,user,denied,,10,,,,,,,,,,,,,\n",
	       "\nregion,a,a,instructions,,user,exact,60500,10,,60500,60500,500,60000,60000,6050,",
	       "\nregion,a,a,ipc,,user,denied,,10,");
	selfmon_result_free(result);
}

TEST(csv_names_stay_text_in_a_spreadsheet)
{
	static const char *const cases[][2] = {
		{ "=1+1", "region,'=1+1," },         { "@SUM(A1)", "region,'@SUM(A1)," },
		{ " -2+A1", "region,\"' -2+A1\"," }, { "a;=1+1", "region,\"a;'=1+1\"," },
		{ "a\n+b", "region,\"a\n'+b\"," },   { "1e5", "region,'1e5," },
		{ "3/4", "region,'3/4," },           { "2d", "region,2d,2d," },
		{ "\r=a", "region,\\x0d=a," },       { "a,\"b\"", "region,\"a,\"\"b\"\"\"," },
	};

	for (size_t i = 0; i < SMI_LENGTH(cases); i++) {
		struct selfmon_result *result = test_named(cases[i][0]);

		EXPECT(TEXT_OF(result, CSV), cases[i][1]);
		selfmon_result_free(result);
	}
}

TEST(prometheus_uses_seconds_and_nan)
{
	struct selfmon_result *result = fixture_everything();

	EXPECT(TEXT_OF(result, PROMETHEUS),
	       "selfmon_region_calls_total{rank=\"0\",region=\"hash\",path=\"build/hash\"} 200\n",
	       "path=\"build\",event=\"wall-time\",modes=\"user+kernel\",status=\"exact\"} "
	       "0.03350018\n",
	       "status=\"denied\"} NaN\n", "quantile=\"0.99\"}", "time=\"missed-system\"} 0.25\n",
	       "why=\"lost\"} 3\n", "flag=\"inflated\"} 1\n");
	selfmon_result_free(result);
}

TEST(prometheus_paths_are_distinct)
{
	struct selfmon_result *result = test_named("a");

	fixture_region(result, &result->tree, 0, "b", 1, 1);
	fixture_region(result, &result->tree, SELFMON_NO_PARENT, "a/b", 1, 1);
	fixture_region(result, &result->tree, SELFMON_NO_PARENT, "\"\n", 1, 1);
	EXPECT(TEXT_OF(result, PROMETHEUS), "path=\"a/b\"", "path=\"a\\\\/b\"", "path=\"\\\"\\n\"");
	selfmon_result_free(result);
}

TEST(trace_has_each_call_in_microseconds)
{
	struct selfmon_result *result = fixture_everything();
	char *text = TEXT_OF(result, TRACE);
	json_t *root = json_loads(text, 0, NULL);

	assert_int_equal(json_array_size(json_object_get(root, "traceEvents")), 5);
	json_decref(root);
	EXPECT(text,
	       "{\"name\":\"hash\",\"ph\":\"X\",\"pid\":100,\"tid\":101,\"ts\":1.5,\"dur\":2.25,",
	       "\"args\":{\"name\":\"worker\"}", "\"context-switches\":\"denied\"");
	result->trace_count = 0;
	assert_null(TEXT_OF(result, TRACE));
	assert_contains(selfmon_last_error(), "none were recorded");
	selfmon_result_free(result);
}

TEST(folded_adds_up_stacks_and_falls_back)
{
	struct selfmon_result *result = fixture_everything();

	EXPECT(TEXT_OF(result, FOLDED),
	       "main;[libz.so.1] 8000\nmain;probe 60000\n"
	       "main;probe;memcpy 20000\nmain;probe;memcpy;clear_page 10000\n");
	result->profile->stack_count = 0;
	result->profile->entries[3].symbol = "[unknown]";
	result->profile->weight = 0;
	EXPECT(TEXT_OF(result, FOLDED), "[libz.so.1] 8\nclear_page 10\nmemcpy 20\nprobe 60\n");
	result->profile->entries[3].symbol = NULL;
	result->profile = NULL;
	result->tree.regions[1].name = "a;b\n";
	EXPECT(TEXT_OF(result, FOLDED), "\nbuild;a:b\\x0a 8749280\n");
	selfmon_result_free(result);
}

TEST(names_reach_no_terminal_or_page_as_code)
{
	struct selfmon_result *result = test_named("</script><img src=x>\033[2J\xff");

	for (enum selfmon_format format = SELFMON_FORMAT_TABLE; format <= SELFMON_FORMAT_FOLDED;
	     format++) {
		char *text = fixture_text(result, (struct selfmon_report_opts){ .format = format });

		if (format == SELFMON_FORMAT_TRACE)
			continue;
		assert_null(strpbrk(text, "\033\xff"));
		if (format == SELFMON_FORMAT_HTML)
			assert_lacks(text, "<img");
		EXPECT(text, "img src=x>", "xff");
	}
	selfmon_result_free(result);
}

TEST(writers_refuse_a_tree_that_loops)
{
	struct selfmon_result *result = test_named("a");

	result->tree.regions->parent = 0;
	assert_null(TEXT_OF(result, TABLE));
	assert_contains(selfmon_last_error(), "precedes its parent");
	selfmon_result_free(result);
}

TEST(table_gives_a_shared_reason_once_and_tells_skipped_from_failed)
{
	struct selfmon_result *result = fixture_everything();

	result->events[CYCLES].reason = result->events[INSTRUCTIONS].reason = "there is no PMU";
	result->benchmarks[5].skipped = true;
	EXPECT(TEXT_OF(result, TABLE),
	       "\ncycles, instructions: there is no PMU\ncontext-switches: ",
	       "broken skipped: it has no input");
	EXPECT(TEXT_OF(result, JSON), "\"skipped\":true");
	selfmon_result_free(result);
}
/* NOLINTEND(bugprone-suspicious-missing-comma) */
