/* SPDX-License-Identifier: MIT */
/* Deep trees in each format. */
#include "tests/result/checks.h"

/* Adds a chain of regions that are named by their depth, but for the tenth. */
static struct selfmon_result *add_chain(struct selfmon_result *result, size_t depth,
					const char *tenth)
{
	for (size_t i = 1; i <= depth; i++)
		RECORD(result, &result->tree, i > 1 ? result->tree.count - 1 : SELFMON_NO_PARENT,
		       i == 10 ? tenth : selfmon_result_printf(result, "%zu", i), { 1, { 7 } });
	return result;
}

static size_t size_at(size_t depth, enum selfmon_format format)
{
	struct selfmon_result *result = add_chain(fixture_new(0, "node"), depth, "x");
	char *text = fixture_text(result, (struct selfmon_report_opts){ .format = format });
	size_t size = strlen(text);

	free(text);
	selfmon_result_free(result);
	return size;
}

TEST(paths_in_csv_prometheus_text_and_the_page_do_not_grow_with_depth)
{
	assert_true(size_at(1000, SELFMON_FORMAT_CSV) < 10 * size_at(100, SELFMON_FORMAT_CSV));
	assert_true(size_at(1000, SELFMON_FORMAT_PROMETHEUS) <
		    10 * size_at(100, SELFMON_FORMAT_PROMETHEUS));
	assert_true(size_at(1000, SELFMON_FORMAT_HTML) - size_at(1, SELFMON_FORMAT_HTML) <
		    11 * (size_at(100, SELFMON_FORMAT_HTML) - size_at(1, SELFMON_FORMAT_HTML)));
}

TEST(paths_that_are_shortened_stay_distinct_and_the_same_in_every_run)
{
	struct selfmon_result *result =
		add_chain(add_chain(fixture_new(0, "node"), 65, "x"), 65, "y");

	EXPECT(TEXT_OF(result, CSV), "1/2/3/4/5/6/7/8/9/x/11/", "/60/61/62/63/64,",
	       ",1/2/3/4/\\...9690fd39ae311043/62/63/64/65,",
	       ",1/2/3/4/\\...daba243121a17f30/62/63/64/65,");
	EXPECT(TEXT_OF(result, PROMETHEUS), "path=\"1/2/3/4/\\\\...9690fd39ae311043/62/63/64/65\"");
	selfmon_result_free(result);
}

TEST(paths_are_whole_in_json_and_folded_stacks_up_to_the_limit)
{
	struct selfmon_result *result =
		add_chain(fixture_new(0, "node"), SELFMON_RESULT_MAX_DEPTH, "x");
	struct selfmon_result *copy = test_reload(result);

	assert_int_equal(copy->tree.count, SELFMON_RESULT_MAX_DEPTH);
	EXPECT(TEXT_OF(copy, FOLDED), "1 7\n1;2 7\n1;2;3 7\n",
	       ";1019;1020;1021;1022;1023;1024 7\n");
	RECORD(result, &result->tree, result->tree.count - 1, "deeper", { 1, { 7 } });
	assert_null(TEXT_OF(result, JSON));
	assert_contains(selfmon_last_error(), "nested more than 1024 deep");
	selfmon_result_free(copy);
	selfmon_result_free(result);
}

TEST(paths_that_read_the_same_are_one_folded_stack)
{
	struct selfmon_result *result = fixture_new(0, "node");
	char *text;

	fixture_paths(result, false, "z b;c b;c/y a b:c b:c/y b:c/x", 5);
	assert_ok(selfmon_result_sum_threads(result));
	text = TEXT_OF(result, FOLDED);
	assert_string_equal(text, "a 5\nb:c 10\nb:c;x 5\nb:c;y 10\nz 5\n");
	free(text);
	selfmon_result_free(result);
}
