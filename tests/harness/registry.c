/* SPDX-License-Identifier: MIT */
#include "tests/harness/fixture.h"

static unsigned calls;

static void count_call(struct selfmon_bench *b)
{
	calls++;
	SELFMON_LOOP(b)
		work(1);
}

static struct selfmon_bench_family *only(const char *name)
{
	struct selfmon_bench_family *family;

	smi_registry_clear();
	assert_ok(selfmon_bench_register(&family, name, count_call, NULL, NULL));
	return family;
}

static void assert_refused(const struct selfmon_bench_opts *opts, const char *words)
{
	struct selfmon_result *result;

	calls = 0;
	assert_true(selfmon_bench_run(&result, opts) < 0);
	assert_contains(selfmon_last_error(), words);
	assert_null(result);
	assert_int_equal(calls, 0);
}

TEST(arguments_come_in_order_and_once)
{
	struct selfmon_bench_family *family = only("f");

	assert_ok(selfmon_bench_add_range(family, 0, 100, 8));
	assert_ok(selfmon_bench_add_steps(family, -2, 3, 2));
	assert_ok(selfmon_bench_add_range(family, INT64_MAX / 2 + 1, INT64_MAX, 2));
	assert_string_equal(names_of(list_benchmarks(NULL)),
			    "f/0 f/1 f/8 f/64 f/100 f/-2 f/2 f/3 f/4611686018427387904 "
			    "f/9223372036854775807");
	assert_string_equal(names_of(list_benchmarks(OPTS(.filter = "/(8|1.*)$"))),
			    "f/1 f/8 f/100");
}

TEST(a_bad_registration_fails_the_run)
{
	struct selfmon_bench_family *family;

	assert_int_equal(selfmon_bench_add_range(only("f"), 1, 8, 1), -EINVAL);
	assert_refused(NULL, "benchmark f: a range needs");
	assert_int_equal(selfmon_bench_add_steps(only("f"), 0, INT64_MAX, 1), -E2BIG);
	assert_refused(NULL, "more than 1024 arguments");
	assert_int_equal(selfmon_bench_add_threads(only("f"), 0), -EINVAL);
	assert_refused(NULL, "threads");
	only("f");
	assert_int_equal(selfmon_bench_register(&family, "f", count_call, NULL, NULL), -EEXIST);
	assert_int_equal(selfmon_bench_add_argument(family, 1), -EINVAL);
	assert_refused(NULL, "two benchmarks are named f");
	smi_registry_clear();
	assert_refused(NULL, "no benchmarks");
}

TEST(bad_options_are_refused_before_anything_runs)
{
	only("f");
	assert_refused(OPTS(.filter = "g"), "matches no benchmark");
	assert_refused(OPTS(.filter = "("), "not a regular expression");
	assert_refused(OPTS(.events = "task-clock,cylces"), "cylces");
	assert_refused(OPTS(.seconds = -1), "budget");
	assert_refused(OPTS(.seconds = NAN), "budget");
	assert_refused(OPTS(.precision = 2), "precision");
	assert_refused(OPTS(.cpus = "0", .unpinned = true), "not pinned");
}

/* These names are also those of functions and of a macro. */
SELFMON_BENCH(range, b)
{
	count_call(b);
}

SELFMON_BENCH_WITH(threads, b, SELFMON_ARGUMENT(1))
{
	count_call(b);
}

SELFMON_BENCH(linux, b)
{
	count_call(b);
}

SELFMON_BENCH_WITH(renamed, b, SELFMON_NAME("threads/1"))
{
	count_call(b);
}

TEST(any_text_is_a_name)
{
	only("map<int, long>/a b");
	ALSO(range);
	ALSO(threads);
	ALSO(linux);
	ALSO(renamed);
	assert_string_equal(names_of(list_benchmarks(NULL)),
			    "map<int, long>/a b range threads/1 linux threads/1#2");
}
