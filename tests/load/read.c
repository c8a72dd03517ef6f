/* SPDX-License-Identifier: MIT */
#include <unistd.h>

#include "load/read.h"
#include "tests/result/checks.h"

static struct selfmon_result *parse(const char *text)
{
	struct selfmon_result *result;

	assert_ok(selfmon_report_parse(&result, text, strlen(text), "x.json"));
	return result;
}

static void assert_same_reports(const struct selfmon_result *a, const struct selfmon_result *b)
{
	for (enum selfmon_format format = SELFMON_FORMAT_TABLE; format <= SELFMON_FORMAT_FOLDED;
	     format++) {
		struct selfmon_report_opts opts = { .format = format, .per_thread = true };
		char *left = fixture_text(a, opts), *right = fixture_text(b, opts);

		assert_true(left && right);
		assert_string_equal(left, right);
		free(left);
		free(right);
	}
}

TEST(read_gives_back_all_that_was_written)
{
	struct selfmon_result *result = fixture_everything(), *copy;
	char *text = TEXT_OF(result, JSON);

	copy = parse(text);
	assert_same_reports(result, copy);
	assert_int_equal(copy->profile->entries[2].address, UINT64_C(0xffffffff81000010));
	assert_near(copy->benchmarks[3].figures->value, 0.25);
	free(text);
	selfmon_result_free(copy);
	selfmon_result_free(result);
}

/* format-1.json is as the first release wrote it. It must never be changed. */
TEST(read_opens_the_first_format)
{
	const char *directory = getenv("SELFMON_TEST_SRCDIR");
	struct selfmon_result *result = fixture_everything(), *stored;
	char path[4096];

	if (!directory)
		skip_because("SELFMON_TEST_SRCDIR is not set");
	snprintf(path, sizeof(path), "%s/tests/load/format-1.json", directory);
	assert_ok(selfmon_report_load(&stored, path));
	assert_same_reports(result, stored);
	selfmon_result_free(stored);
	selfmon_result_free(result);
}

TEST(read_turns_the_first_release_s_named_figures_into_fields)
{
	struct selfmon_result *result = parse(
		"{\"format\":1,\"regions\":[],\"events\":[{\"name\":\"wall-time\"}],"
		"\"benchmarks\":[{\"name\":\"f\",\"figures\":["
		"{\"name\":\"wall-time subtracted\",\"value\":0.5},{\"name\":\"mine\",\"value\":7},"
		"{\"name\":\"wall-time pace\",\"value\":3000}],"
		"\"events\":{\"wall-time\":{\"status\":\"exact\",\"median\":2,\"low\":1,\"high\":3}"
		"}}]}");

	assert_near(result->benchmarks->pace_ns, 3000);
	assert_near(result->benchmarks->series->subtracted, 0.5);
	assert_int_equal(result->benchmarks->figure_count, 1);
	assert_string_equal(result->benchmarks->figures->name, "mine");
	selfmon_result_free(result);
}

TEST(read_keeps_huge_counts_and_an_only_thread)
{
	struct selfmon_result *result = fixture_new(0, "node"), *copy;
	char *text;

	fixture_region(result, fixture_thread(result, "t"), SELFMON_NO_PARENT, "a", 1, 1)
		->measures[CYCLES]
		.sum = UINT64_MAX - 5;
	assert_ok(selfmon_result_sum_threads(result));
	text = TEXT_OF(result, JSON);
	copy = parse(text);
	assert_int_equal(copy->threads->tree.regions->measures[CYCLES].sum, UINT64_MAX - 5);
	free(text);
	selfmon_result_free(copy);
	selfmon_result_free(result);
}

#define REGION(events)                                                                             \
	"{\"format\":1,\"regions\":[{\"path\":[\"a\"],\"calls\":1,\"events\":" events "}]}"
#define MEASURE(more) REGION("{\"e\":{\"status\":\"exact\",\"sum\":1,\"min\":1,\"max\":1" more "}}")

TEST(read_takes_a_bom_crlf_unknown_keys_and_just_the_promised_ones)
{
	struct selfmon_result *result = parse(
		"\xef\xbb\xbf\r\n{\r\n\t\"later\": [1], \"format\": 1, \"regions\": [\r\n"
		"{\"path\": [\"a\", \"b\"], \"calls\": 3, \"events\": {\"e\": {\"status\": "
		"\"exact\","
		" \"sum\": 3e1, \"min\": 8, \"max\": 12}}},\r\n"
		"{\"path\": [\"a\"], \"calls\": 1, \"events\": {\"e\": {\"status\": \"exact\","
		" \"sum\": 50, \"min\": 50, \"max\": 50}}}]}\r\n");

	assert_int_equal(result->tree.count, 2);
	assert_int_equal(result->tree.regions[0].measures->self, 20);
	assert_int_equal(result->tree.regions[1].measures->sum, 30);
	selfmon_result_free(result);
}

TEST(read_names_the_file_and_the_cause)
{
	static const char *const cases[][2] = {
		{ " \n", "it is empty" },
		{ "kind,name\n", "not a selfmon result" },
		{ "{\"name\": \"package\"}", "not a selfmon result" },
		{ "{\"format\": 1}", "not a selfmon result" },
		{ "{\"traceEvents\": []}", "a trace for Perfetto" },
		{ "\xff\xfe{", "UTF-16" },
		{ "{\"format\": 2, \"regions\": 0}", "format 2, newer" },
		{ "{\"format\": 1,\n oops, \"regions\": []}", "not valid JSON: line 2" },
		{ "{\"format\": 1, \"regions\": []}{}", "not valid JSON" },
		{ "{\"format\": 1,\n\"format\": 1}", "line 2, column 8: duplicate" },
		{ "{\"format\" 1}", "line 1, column 11: ':' expected" },
		{ "{\"format\":1,\"regions\":[],\n\"notes\":[\"é\" \"b\"]}",
		  "line 2, column 14: ',' or" },
		{ "{\"format\":1,\"regions\":[],\"facts\":[{},\n]}", "not valid JSON: line 2" },
		{ "{\"format\":1,\"facts\":[{\"name\":\"a\",\n{}],\n\"regions\":[]}",
		  "not valid JSON: line 2" },
		{ "{\"format\":1,\"regions\":{}}", "\"regions\" should be a list" },
		{ "{\"format\":1,\"regions\":[{\"path\":[1]}]}", "regions[0]: path[0]: a name" },
		{ "{\"format\": 1, \"regions\": [{\"path\": []}]}", "regions[0]: \"path\"" },
		{ REGION("{\"\\u001b\":{\"status\":\"fine\"}}"), "\\x1b: \"status\" should be" },
		{ REGION("{\"e\":{\"status\":\"exact\"}}"), "\"sum\" is missing" },
		{ MEASURE(",\"self\":-1"), "\"self\" should be a count" },
		{ MEASURE(",\"margin\":-1"), "\"margin\" should be a number" },
		{ REGION("{},\"measured_calls\":2"), "\"measured_calls\" should be" },
		{ REGION("{},\"tail\":3"), "tail: \"calls\" should be" },
		{ REGION("{},\"tail\":{\"calls\":1}"), "tail: \"events\" should be" },
		{ REGION("{\"e\":{}},\"tail\":{\"calls\":1,\"events\":{\"e\":{\"rest\":-1}}}"),
		  "tail: e: \"rest\" should be" },
		{ MEASURE(",\"histogram\":\"5:1 5:1\""), "\"histogram\"" },
		{ MEASURE(",\"histogram\":\"1919:1 1\""), "\"histogram\"" },
		{ MEASURE(",\"histogram\":\"1:99999999999999999999\""), "\"histogram\"" },
		{ "{\"format\":1,\"regions\":[],\"trace\":[{\"process\":4,\"values\":[]}]}",
		  "trace[0]: \"process\"" },
		{ "{\"format\":1,\"regions\":[],\"profile\":{\"status\":\"exact\",\"samples\":1,"
		  "\"stacks\":[{\"samples\":1,\"frames\":[0]}]}}",
		  "profile: stacks[0]: \"frames\"" },
	};
	struct selfmon_result *result;

	for (size_t i = 0; i < SMI_LENGTH(cases); i++) {
		assert_true(selfmon_report_parse(&result, cases[i][0], strlen(cases[i][0]),
						 "x.json") < 0);
		assert_null(result);
		assert_contains(selfmon_last_error(), "cannot read x.json: ");
		assert_contains(selfmon_last_error(), cases[i][1]);
	}
}

TEST(read_calls_a_file_truncated_wherever_it_is_cut)
{
	struct selfmon_result *result = test_named("日本\t\033😀"), *cut;
	char *text;

	result->tree.regions->inflated = true;
	text = TEXT_OF(result, JSON);
	for (size_t size = 1; size < strlen(text) - 1; size++) {
		assert_int_equal(selfmon_report_parse(&cut, text, size, "x.json"), -EINVAL);
		assert_contains(selfmon_last_error(), "truncated");
	}
	free(text);
	selfmon_result_free(result);
}

TEST(read_refuses_an_endless_device_and_a_missing_file)
{
	struct selfmon_result *result;

	assert_int_equal(selfmon_report_load(&result, "/dev/zero"), -EINVAL);
	assert_contains(selfmon_last_error(), "/dev/zero: it is not a selfmon result");
	assert_int_equal(selfmon_report_load(&result, test_path("none.json")), -ENOENT);
	assert_contains(selfmon_last_error(), "none.json: No such file");
}

TEST(read_takes_keys_in_any_order_and_brackets_in_names)
{
	struct selfmon_result *result = parse(
		"{\"trace\":[{\"name\":\"]\",\"values\":[7]} , {\"values\":[8]}],"
		"\"threads\":[{\"regions\":[{\"calls\":2,\"events\":{},\"path\":[\"[\"]}]}],"
		"\"regions\":[{\"metrics\":{\"a\":[1,\"}\"]},\"calls\":3,\"imbalance\":{},"
		"\"events\":{\"metrics\":{\"status\":\"exact\",\"sum\":5,\"min\":1,\"max\":2}},"
		"\"path\":[\"\\\\\",\"\\\",\\\"}]\"]}],\"facts\":[ ],"
		"\"format\":1,\"events\":[{\"name\":\"metrics\"}]}");

	assert_int_equal(result->tree.count, 2);
	assert_string_equal(result->tree.regions[0].name, "\\");
	assert_string_equal(result->tree.regions[1].name, "\",\"}]");
	assert_int_equal(result->tree.regions[1].measures->sum, 5);
	assert_string_equal(result->threads->tree.regions->name, "[");
	assert_int_equal(result->trace_count, 2);
	assert_int_equal(result->trace[1].values[0], 8);
	selfmon_result_free(result);
}

#define AT(path) "{\"path\":[" path "],\"calls\":1,\"events\":{}}"

TEST(read_tells_paths_apart_that_start_alike)
{
	/* clang-format off */
	struct selfmon_result *result = parse("{\"format\":1,\"regions\":["
		AT("\"a\",\"b\",\"c\"") ","
		AT("\"a\",\"bb\",\"c\"") ","
		AT("\"a\"") ","
		AT(" \"a\" , \"b\",\"d\"") ","
		AT(" \"a\" , \"b\"") ","
		AT("\"z\",\"b\",\"c\"") ","
		AT("\"z\",\"b\",\"c\",\"e\"") "]}");
	/* clang-format on */
	static const char *const paths[] = { "a",      "a/b",   "a/b/c",  "a/b/d",
					     "a/bb/c", "z/b/c", "z/b/c/e" };

	assert_int_equal(result->tree.count, 10);
	for (size_t i = 0; i < SMI_LENGTH(paths); i++)
		assert_int_equal(test_region(&result->tree, paths[i])->calls, 1);
	selfmon_result_free(result);
}

static size_t live_blocks, most_blocks;

static void *counted_malloc(size_t size)
{
	most_blocks = ++live_blocks > most_blocks ? live_blocks : most_blocks;
	return malloc(size);
}

static void counted_free(void *block)
{
	live_blocks--;
	free(block);
}

TEST(read_parses_one_row_at_a_time)
{
	struct selfmon_result *result = fixture_everything(), *copy;
	struct selfmon_result_tree *tree = fixture_thread(result, "many");

	for (size_t i = 0; i < 2000; i++) {
		struct selfmon_result_call call = *result->trace;

		call.start_ns = i;
		*SELFMON_RESULT_APPEND(result, result->trace, result->trace_count) = call;
		fixture_region(result, tree, SELFMON_NO_PARENT,
			       selfmon_result_printf(result, "%zu", i), 1, 1);
	}
	assert_ok(selfmon_result_sum_threads(result));
	json_set_alloc_funcs(counted_malloc, counted_free);
	copy = test_reload(result);
	json_set_alloc_funcs(malloc, free);
	assert_int_equal(live_blocks, 0);
	assert_in_range(most_blocks, 1, 1000);
	assert_int_equal(copy->trace_count, 2002);
	assert_int_equal(copy->trace[2001].start_ns, 1999);
	assert_int_equal(copy->threads[2].tree.count, 2000);
	selfmon_result_free(copy);
	selfmon_result_free(result);
}
