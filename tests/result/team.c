/* SPDX-License-Identifier: MIT */
#include <sys/resource.h>

#include "checks.h"
#include "result/result.h"

/* Sums threads, of which the one whose paths start with '!' is the main one. Lists the rows. */
static void assert_rows(const char *const *threads, const char *expected)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct smi_text text = { .arena = smi_result_arena(result) };

	for (; *threads; threads++)
		fixture_paths(result, **threads != '!', *threads + (**threads == '!'), 100);
	/* The second sum must not be misled by what the first one recorded. */
	for (int round = 0; round < 2; round++) {
		struct smi_paths paths = { .text.arena = text.arena };

		assert_ok(selfmon_result_sum_threads(result));
		for (size_t i = 0; i < result->tree.count; i++) {
			smi_put(&text, i ? " " : "");
			smi_put(&text, smi_path_of(&paths, &result->tree, i));
			smi_putf(&text, ":%d", (int)result->tree.regions[i].calls);
		}
		assert_string_equal(smi_text_take(&text), expected);
	}
	selfmon_result_free(result);
}

#define ROWS(expected, ...) assert_rows((const char *const[]){ __VA_ARGS__, NULL }, expected)

TEST(team_joins_the_only_path_of_its_name)
{
	ROWS("s:1 s/x:3 s/x/y:1", "!s s/x", "x x/y", "x");
	ROWS("s:1 s/x:3", "x", "x", "!s s/x");
	ROWS("s:1 s/x:2", "x", "s s/x");
	ROWS("s:1 s/x:3 s/x/x:2", "!s s/x", "x x/x", "x x/x");
}

TEST(team_stays_apart_without_exactly_one_path)
{
	ROWS("s:1 x:2", "!s", "x", "x");
	ROWS("a:1 a/x:1 b:1 b/x:1 x:1", "!a a/x b b/x", "x");
	ROWS("a:1 a/x:1 b:1 b/x:1 x:1", "!a a/x", "b b/x", "x");
	ROWS("x:1 s:1 s/x:1", "!x", "s s/x");
	ROWS("s:1 s/x:1 x:2", "s s/x x", "x");
}

TEST(team_within_a_team_is_decided_after_it)
{
	ROWS("s:1 s/o:3 s/o/i:5", "i", "o o/i", "!s s/o s/o/i", "o o/i", "i");
	ROWS("s:1 s/o:2 s/o/i:2", "!s s/o", "i", "o o/i");
	ROWS("s:1 s/o:2 s/i:1 i:1 s/o/i:1", "!s s/o s/i", "i", "o o/i");
	ROWS("x:1 x/y:2 x/y/x:1", "x x/y", "y y/x");
}

TEST(team_does_not_pass_the_depth_limit)
{
	for (size_t depth = SELFMON_RESULT_MAX_DEPTH - 1; depth <= SELFMON_RESULT_MAX_DEPTH;
	     depth++) {
		struct selfmon_result *result = fixture_new(0, "node");
		struct selfmon_result_tree *tree = fixture_paths(result, false, "deep", 1);

		for (size_t i = 1; i < depth; i++)
			RECORD(result, tree, i - 1, i + 1 < depth ? "deep" : "x", { 1, { 1 } });
		tree = fixture_paths(result, true, "x x/y", 1);
		assert_ok(selfmon_result_sum_threads(result));
		assert_int_equal(tree->regions->joined,
				 depth < SELFMON_RESULT_MAX_DEPTH ? depth : 0);
		assert_ok(smi_trees_check(result));
		selfmon_result_free(result);
	}
}

static struct selfmon_result *three_threads(void)
{
	struct selfmon_result *result = fixture_new(0, "node");

	fixture_paths(result, false, "s s/x s/x/y", 100);
	fixture_paths(result, true, "x x/y", 200);
	fixture_paths(result, true, "x x/y", 600);
	assert_ok(selfmon_result_sum_threads(result));
	return result;
}

TEST(team_leaves_its_parent_s_figures_alone)
{
	struct selfmon_result *result = three_threads();

	assert_int_equal(test_region(&result->tree, "s")->measures[WALL].sum, 300);
	assert_int_equal(test_region(&result->tree, "s")->measures[WALL].self, 100);
	assert_int_equal(test_region(&result->tree, "s/x")->measures[WALL].sum, 1800);
	EXPECT(TEXT_OF(result, FOLDED), "s 100\ns;x 900\ns;x;y 900\n");
	EXPECT(TEXT_OF(result, TABLE), "100 ns    5.3%", "900 ns   47.4%",
	       "more time than its parent");
	selfmon_result_free(result);
}

TEST(team_shows_its_imbalance_after_loading)
{
	struct selfmon_result *result = three_threads(), *copy = test_reload(result);

	assert_int_equal(copy->threads[2].tree.regions->joined, 2);
	EXPECT(TEXT_OF(copy, TABLE, .details = true), "Imbalance of wall-time between threads",
	       "3  100 ns  300 ns   600 ns    +100.0%  103 worker  100 main");
	EXPECT(TEXT_OF(copy, JSON),
	       "\"imbalance\":{\"thread\":{\"wall-time\":{\"count\":3,\"min\":200,"
	       "\"mean\":600,\"max\":1200,\"percent\":100,\"lowest\":0,\"highest\":2}");
	EXPECT(TEXT_OF(copy, CSV), ",max,thread_imbalance,flags\n", ",600,100,\n");
	EXPECT(TEXT_OF(copy, PROMETHEUS), "between=\"thread\"} 1\n");
	copy->threads[2].tree.regions->joined = 99;
	EXPECT(TEXT_OF(copy, JSON), "{\"thread\":{\"wall-time\":{\"count\":2,");
	selfmon_result_free(copy);
	selfmon_result_free(result);
}

TEST(team_counts_earlier_threads_and_then_has_no_imbalance)
{
	struct selfmon_result *result = three_threads(), *copy;
	char *text;

	result->threads[1].earlier_threads = 597;
	copy = test_reload(result);
	assert_int_equal(selfmon_result_count_threads(copy), 600);
	EXPECT(TEXT_OF(copy, TABLE, .per_thread = true), ", 600 threads\n",
	       "in these figures: 597");
	text = TEXT_OF(copy, JSON);
	assert_lacks(text, "imbalance");
	EXPECT(text, "\"thread_count\": 600,", "\"earlier_threads\":597");
	selfmon_result_free(copy);
	selfmon_result_free(result);
}

static long peak_kib(void)
{
	struct rusage usage;

	assert_ok(getrusage(RUSAGE_SELF, &usage));
	return usage.ru_maxrss;
}

static void report_many_threads(void)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct selfmon_result_tree tree = *fixture_paths(result, true, "x", 100);
	long before;

	for (int i = 1; i < 50; i++)
		RECORD(result, &tree, 0, selfmon_result_printf(result, "r%d", i), { 300, { 100 } });
	result->threads->tree = tree;
	for (int i = 1; i < 2000; i++)
		*fixture_thread(result, "worker") =
			(struct selfmon_result_tree){ smi_arena_clone(smi_result_arena(result),
								      tree.regions, tree.count,
								      sizeof(*tree.regions)),
						      tree.count };
	fixture_paths(result, false, "s s/x", 100);
	before = peak_kib();
	assert_ok(selfmon_result_sum_threads(result));
	assert_int_equal(test_region(&result->tree, "s/x/r49")->calls, 2000 * 300);
	assert_ok(selfmon_report_save(result, "/dev/null", NULL));
	/* One word for each region and event of each thread would take 4 MB. */
	assert_in_range(peak_kib() - before, 0, 3000);
	selfmon_result_free(result);
}

TEST(team_of_2000_threads_takes_little_memory)
{
	test_in_child(report_many_threads);
}
