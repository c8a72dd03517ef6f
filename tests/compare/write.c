/* SPDX-License-Identifier: MIT */
/* How a comparison is written. */
#include <stdio.h>

#include "tests/compare/fixture.h"

static const char *written(enum selfmon_comparison_style style)
{
	static char text[1 << 17];
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_ok(selfmon_comparison_write(comparison, out, style));
	fclose(out);
	return text;
}

TEST(the_summary_claims_only_what_the_runs_could_show)
{
	two_runs(100, 100);
	assert_ok(try_compare(NULL));
	assert_contains(written(SELFMON_COMPARISON_TABLE),
			"No regression was found. It would have taken a change of +5.20% to show.");
	assert_contains(written(SELFMON_COMPARISON_MARKDOWN),
			"<summary>3 unchanged rows</summary>");
	runs[1]->benchmarks->series[INSTRUCTIONS] = runs[0]->benchmarks->series[INSTRUCTIONS];
	assert_ok(try_compare(COMPARE_OPTS(.metric = "instructions")));
	assert_contains(written(SELFMON_COMPARISON_TABLE), "No regression of 1% or more.\n");
}

TEST(markdown_folds_only_the_rows_that_did_not_change)
{
	const char *text;

	/* The instructions are worse, though only the time decides. */
	two_runs(100, 100);
	for (size_t i = 0; i < 300; i++)
		for (size_t side = 0; side < 2; side++)
			add(runs[side], selfmon_result_printf(runs[side], "g%zu", i), 100, 100);
	assert_ok(try_compare(NULL));
	text = written(SELFMON_COMPARISON_MARKDOWN);
	assert_contains(text, "do not count as regressions:\n\n| Name |");
	assert_contains(text, "| f | instructions |");
	text = strstr(text, "<details>");
	assert_non_null(text);
	assert_null(strstr(text, "worse"));
	assert_contains(text, "<summary>1,203 unchanged rows</summary>");
	assert_contains(text, "| f | wall-time |");
	assert_contains(text, "\n... and 203 more\n");
}

TEST(a_long_table_shows_only_the_rows_that_changed)
{
	two_runs(100, 100);
	for (size_t i = 0; i < 400; i++) {
		const char *name = selfmon_result_printf(runs[i % 2], "g%zu", i / 2);

		add(runs[i % 2], name, i == 399 ? 200 : 100, 5);
	}
	assert_ok(try_compare(NULL));
	assert_contains(written(SELFMON_COMPARISON_TABLE), "\ng199 ");
	assert_contains(written(SELFMON_COMPARISON_TABLE), "left out: 800 of 804 rows.");
	assert_null(strstr(written(SELFMON_COMPARISON_TABLE), "same"));
}

TEST(names_stay_text_in_every_style)
{
	add(new_run(), "a|<b>\033[2J", 100, 0);
	add(new_run(), "a|<b>\033[2J", 150, 5);
	assert_ok(selfmon_result_add_fact(runs[0], "cpu", "[x](y)"));
	assert_ok(selfmon_result_add_fact(runs[1], "cpu", "z"));
	assert_ok(try_compare(NULL));
	assert_contains(written(SELFMON_COMPARISON_TABLE), "a|<b>\\x1b[2J");
	assert_contains(written(SELFMON_COMPARISON_TABLE), "1 regression of 1% or more.");
	assert_contains(written(SELFMON_COMPARISON_MARKDOWN),
			"| a\\|\\<b\\>\\\\x1b\\[2J | wall-time |");
	assert_contains(written(SELFMON_COMPARISON_MARKDOWN), "\\[x\\](y)");
	assert_contains(written(SELFMON_COMPARISON_JSON), "\"worse\"");
	forget();
}
