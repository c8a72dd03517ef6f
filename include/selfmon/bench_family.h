/* SPDX-License-Identifier: MIT */
/*
 * Registration of microbenchmarks. A family is one function; it gives a benchmark for each of its
 * arguments and thread counts, named as in "sum", "sum/1024" or "sum/1024/threads:4".
 *
 * Register from one thread, before the run. A failure here is remembered, and fails every run.
 */
#ifndef SELFMON_BENCH_FAMILY_H
#define SELFMON_BENCH_FAMILY_H

#include <selfmon/status.h>

SELFMON_BEGIN_DECLS

/* A family has at most this many arguments, and this many thread counts. */
#define SELFMON_BENCH_MAX_ARGUMENTS 1024

/* A benchmark has at most this many threads. */
#define SELFMON_BENCH_MAX_THREADS 1024

/* One thread's handle on the running benchmark. */
struct selfmon_bench;

/* A registered function with its settings. It lasts as long as the program. */
struct selfmon_bench_family;

/* Sets up, runs SELFMON_LOOP once, and cleans up. */
typedef void selfmon_bench_function(struct selfmon_bench *bench);

/*
 * Registers a function, as SELFMON_BENCH does. empty runs the loop with no body, and pausing runs
 * it with only a pause and a resume. The harness times both and subtracts their cost. Pass NULL for
 * the library's own versions, which match yours if both were compiled with optimisation. The name
 * is copied.
 */
SELFMON_API int selfmon_bench_register(struct selfmon_bench_family **out, const char *name,
				       selfmon_bench_function *function,
				       selfmon_bench_function *empty,
				       selfmon_bench_function *pausing);

/* Adds one argument, unless the family has it already. */
SELFMON_API int selfmon_bench_add_argument(struct selfmon_bench_family *family, int64_t argument);

/* Adds first, first * factor, and so on, and last. After 0 comes 1. */
SELFMON_API int selfmon_bench_add_range(struct selfmon_bench_family *family, int64_t first,
					int64_t last, int64_t factor);

/* Adds first, first + step, and so on, and last. */
SELFMON_API int selfmon_bench_add_steps(struct selfmon_bench_family *family, int64_t first,
					int64_t last, int64_t step);

/* Adds a thread count. Each of that many threads calls the function. */
SELFMON_API int selfmon_bench_add_threads(struct selfmon_bench_family *family, unsigned threads);

/*
 * Treats each argument as the number of bytes that a thread works on, and labels it with the first
 * cache that holds them: "L1", "L2", "L3" or "memory". A family without arguments gets one argument
 * for each of those levels.
 */
SELFMON_API int selfmon_bench_use_working_sets(struct selfmon_bench_family *family);

/* Empties the data caches before each iteration. */
SELFMON_API int selfmon_bench_use_cold_caches(struct selfmon_bench_family *family);

/* For SELFMON_BENCH_WITH: selfmon_bench_add_argument(). Settings may be repeated and combined. */
#define SELFMON_ARGUMENT(argument) selfmon_bench_add_argument(selfmon_family, argument)

/* For SELFMON_BENCH_WITH: selfmon_bench_add_range(). */
#define SELFMON_RANGE(first, last, factor)                                                         \
	selfmon_bench_add_range(selfmon_family, first, last, factor)

/* For SELFMON_BENCH_WITH: selfmon_bench_add_steps(). */
#define SELFMON_STEPS(first, last, step) selfmon_bench_add_steps(selfmon_family, first, last, step)

/* For SELFMON_BENCH_WITH: selfmon_bench_add_threads(). */
#define SELFMON_THREADS(threads) selfmon_bench_add_threads(selfmon_family, threads)

/* For SELFMON_BENCH_WITH: selfmon_bench_use_working_sets(). */
#define SELFMON_WORKING_SETS selfmon_bench_use_working_sets(selfmon_family)

/* For SELFMON_BENCH_WITH: selfmon_bench_use_cold_caches(). */
#define SELFMON_COLD selfmon_bench_use_cold_caches(selfmon_family)

SELFMON_END_DECLS

#endif
