/* SPDX-License-Identifier: MIT */
/* What the table shows by default, and what only with details. */
#include <math.h>

#include "result/result.h"
#include "tests/result/checks.h"

static size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

TEST(print_keeps_the_tables_per_event_for_details)
{
	struct selfmon_result *result = fixture_new(0, "node");
	char *text;

	RECORD(result, &result->tree, SELFMON_NO_PARENT, "a", { 990, { 10 } }, { 10, { 1010 } });
	text = TEXT_OF(result, TABLE);
	assert_lacks(text, "Net self");
	EXPECT(text, "Calls     Time     Self  Self %     Mean      p99",
	       "1,000  20.0 us  20.0 us  100.0%  20.0 ns  10.0 ns", "a: The slowest 1% of calls",
	       "Counted in user mode: cycles, instructions, page-faults\n", "--details");
	EXPECT(TEXT_OF(result, TABLE, .details = true), "\ncycles (user)", "Net self");
	selfmon_result_free(result);
}

TEST(print_shortens_a_large_tree_to_its_heaviest_regions_and_their_parents)
{
	struct selfmon_result *result = fixture_new(0, "node");
	size_t parent = SELFMON_NO_PARENT;
	char *text;

	for (size_t i = 0; i < 900; i++)
		RECORD(result, &result->tree, SELFMON_NO_PARENT,
		       selfmon_result_printf(result, "wide%zu", i), { 1, { 100 } });
	for (size_t i = 0; i < 100; i++) {
		RECORD(result, &result->tree, parent, selfmon_result_printf(result, "deep%zu", i),
		       { 1, { i == 99 ? 10000 : 0 } });
		parent = result->tree.count - 1;
	}
	text = TEXT_OF(result, TABLE);
	assert_in_range(count_lines(text), 40, 55);
	EXPECT(text, "\ndeep0 ", " deep12 ", " [99] deep99 ",
	       "\n... and 960 more, with 87.4% of the self time\n");
	text = TEXT_OF(result, TABLE, .details = true);
	assert_lacks(text, "more, with");
	EXPECT(text, "\nwide899 ", " [50] deep50 ");
	selfmon_result_free(result);
}

TEST(print_stays_short_and_keeps_deep_names_in_a_narrow_terminal)
{
	struct selfmon_result *result = fixture_new(0, "node");
	size_t parent = SELFMON_NO_PARENT;
	char *text;

	for (size_t i = 0; i < 100; i++)
		RECORD(result, &result->tree, SELFMON_NO_PARENT,
		       selfmon_result_printf(result, "a_region_with_a_rather_long_name%zu", i),
		       { 1, { 100 } });
	for (size_t i = 0; i < 13; i++) {
		RECORD(result, &result->tree, parent, selfmon_result_printf(result, "level%zu", i),
		       { 1, { i == 12 ? 10000 : 0 } });
		parent = result->tree.count - 1;
	}
	text = TEXT_OF(result, TABLE, .width = 80);
	assert_in_range(count_lines(text), 60, 80);
	EXPECT(text, "\n  level1 ", " level12 ", "\n... and 93 more");
	EXPECT(TEXT_OF(result, TABLE, .width = 80, .rows = 50), "\n... and 63 more");
	selfmon_result_free(result);
}

TEST(print_has_the_changes_of_a_saved_comparison)
{
	const struct selfmon_comparison_row rows[] = {
		{ "a", "calls", "", 4096, 4100, 0.001, 0.001, 0.001, .verdict = SELFMON_SAME },
		{ "a", "page-faults", "", 0, 2, INFINITY, INFINITY, INFINITY,
		  .verdict = SELFMON_WORSE },
		{ "b", "wall-time", "ns", NAN, 2, NAN, NAN, NAN, .verdict = SELFMON_ADDED },
	};
	struct selfmon_result *result = fixture_new(0, "node"), *copy;
	char *json;

	smi_result_add_changes(result, rows, SMI_LENGTH(rows));
	json = TEXT_OF(result, JSON);
	assert_ok(selfmon_report_parse(&copy, json, strlen(json), "pair.json"));
	free(json);
	EXPECT(TEXT_OF(copy, TABLE),
	       "a     calls        4,096    4,100  +0.10%  +0.10% to +0.10%  same\n",
	       "      page-faults      0        2    +inf      +inf to +inf  worse\n",
	       "b     wall-time        -  2.00 ns                            added\n");
	selfmon_result_free(copy);
	selfmon_result_free(result);
}

TEST(print_lists_the_instructions_of_the_hottest_function_only)
{
	struct selfmon_result *result = fixture_everything();
	struct selfmon_result_profile *profile = result->profile;
	struct selfmon_result_instruction *other;
	char *text;

	/* The fixture's array is static, and cannot grow. */
	profile->instructions = smi_arena_clone(smi_result_arena(result), profile->instructions,
						profile->instruction_count, sizeof(*other));
	other = SELFMON_RESULT_APPEND(result, profile->instructions, profile->instruction_count);
	*other = (struct selfmon_result_instruction){ .text = "rep movsb",
						      .symbol = "memcpy",
						      .samples = 1 };
	text = TEXT_OF(result, TABLE);
	assert_lacks(text, "rep movsb");
	EXPECT(text, "cmp rax, rsi");
	profile->hot_symbol = "memcpy";
	for (size_t i = 0; i + 1 < profile->instruction_count; i++)
		profile->instructions[i].symbol = "probe";
	text = TEXT_OF(result, TABLE);
	assert_lacks(text, "cmp rax, rsi");
	EXPECT(text, "rep movsb");
	selfmon_result_free(result);
}
