/* SPDX-License-Identifier: MIT */
#include "base/clock.h"
#include "tests/harness/fixture.h"

static unsigned shared_steps;

/* Both set one global, as benchmarks often do; so each must be set up again for its turn. */
static void drifting(struct selfmon_bench *b, unsigned steps)
{
	shared_steps = steps * (unsigned)selfmon_bench_argument(b);
	SELFMON_LOOP(b)
		spend(shared_steps << (smi_clock_ns(CLOCK_MONOTONIC) >> 23) % 3);
}

SELFMON_BENCH_WITH(base, b, SELFMON_ARGUMENT(100), SELFMON_ARGUMENT(200))
{
	drifting(b, 10);
}

SELFMON_BENCH_WITH(slow, b, SELFMON_ARGUMENT(200), SELFMON_ARGUMENT(300))
{
	drifting(b, 15);
}

static struct selfmon_comparison *compare(const char *a, const char *b, double threshold)
{
	struct selfmon_comparison *comparison;
	int error;

	ONLY(base);
	ALSO(slow);
	script_clock(1);
	error = selfmon_bench_compare(&comparison, NULL, a, b,
				      OPTS(.events = "", .threshold = threshold));
	script_clock(0);
	assert_ok(error);
	assert_int_equal(comparison->row_count, 1);
	return comparison;
}

static void assert_verdict(struct selfmon_comparison *comparison, enum selfmon_verdict verdict)
{
	const struct selfmon_comparison_row *row = comparison->rows;

	assert_int_equal(row->verdict, verdict);
	assert_int_equal(comparison->regressions, verdict == SELFMON_WORSE);
	assert_between(row->change, row->low, row->high);
	selfmon_comparison_free(comparison);
}

TEST(pairs_see_through_a_speed_that_varies_fourfold)
{
	struct selfmon_comparison *comparison = compare("base", "slow", 0);

	assert_string_equal(comparison->rows->name, "base/200 -> slow/200");
	assert_between(comparison->rows->change, 0.499, 0.501);
	assert_verdict(comparison, SELFMON_WORSE);
	assert_verdict(compare("slow/300", "base/100", 0), SELFMON_BETTER);
	assert_verdict(compare("base/200", "base/200", 0.05), SELFMON_SAME);
}

TEST(a_change_below_the_threshold_is_the_same)
{
	assert_verdict(compare("base", "slow", 1), SELFMON_SAME);
}

/* The second does four items in twice the time. The third flushes once in 1,000 iterations. */
SELFMON_BENCH_WITH(logger, b, SELFMON_STEPS(1, 3, 1))
{
	int64_t kind = selfmon_bench_argument(b);
	unsigned count = 0;

	selfmon_bench_set_items(b, kind == 2 ? 4 : 1);
	SELFMON_LOOP(b)
		spend(kind == 2 ? 2000 : kind == 3 && ++count % 1000 == 0 ? 501000 : 1000);
}

static const struct selfmon_comparison_row *against_plain(const char *name)
{
	static struct selfmon_comparison *comparison;

	selfmon_comparison_free(comparison);
	ONLY(logger);
	script_clock(1);
	assert_ok(selfmon_bench_compare(&comparison, NULL, "logger/1", name, OPTS(.events = "")));
	script_clock(0);
	return comparison->rows;
}

TEST(pairs_are_judged_per_item_and_see_a_rare_cost)
{
	const struct selfmon_comparison_row *row = against_plain("logger/2");

	assert_between(row->change, -0.501, -0.499);
	assert_string_equal(row->per, "item");
	row = against_plain("logger/3");
	assert_int_equal(row->verdict, SELFMON_WORSE);
	assert_between(row->change, 0.4, 0.55);
}

SELFMON_BENCH(tidy, b)
{
	SELFMON_LOOP(b)
		work(100);
}

SELFMON_BENCH(faulty, b)
{
	SELFMON_LOOP(b)
		touch_pages(1);
}

TEST(each_event_has_a_verdict_and_the_rounds_are_kept)
{
	const struct selfmon_comparison_row *row;
	struct selfmon_comparison *comparison;
	struct selfmon_result *result;

	need_event("page-faults");
	ONLY(tidy);
	ALSO(faulty);
	assert_ok(selfmon_bench_compare(&comparison, &result, "tidy", "faulty",
					OPTS(BRIEFLY, .events = "page-faults")));
	row = row_of(comparison, "tidy -> faulty", "page-faults");
	assert_true(row->old_value == 0 && row->new_value == 1 && isinf(row->change));
	assert_int_equal(row->verdict, SELFMON_WORSE);
	assert_false(row->decides);
	assert_string_equal(names_of(result), "tidy faulty");
	assert_true(result->benchmarks[1].series[1].round_count >= 12);
	assert_int_equal(result->change_count, comparison->row_count);
	row = &result->changes[row - comparison->rows];
	assert_string_equal(row->name, "tidy -> faulty");
	assert_string_equal(row->metric, "page-faults");
	assert_int_equal(row->verdict, SELFMON_WORSE);
	selfmon_result_free(result);
	selfmon_comparison_free(comparison);
}

SELFMON_BENCH(broken, b)
{
	selfmon_bench_fail(b, "no input");
}

TEST(a_comparison_that_cannot_be_made_is_an_error)
{
	static const char *const cases[][3] = { { "base", "bsae", "is named \"bsae\"" },
						{ "base", "tidy", "in common" },
						{ "tidy", "broken", "broken failed: no input" } };
	struct selfmon_comparison *comparison;
	struct selfmon_result *result;

	ONLY(base);
	ALSO(tidy);
	ALSO(broken);
	for (size_t i = 0; i < 3; i++) {
		assert_true(selfmon_bench_compare(&comparison, &result, cases[i][0], cases[i][1],
						  OPTS(.events = "")) < 0);
		assert_contains(selfmon_last_error(), cases[i][2]);
		assert_true(!comparison && !result);
	}
}
