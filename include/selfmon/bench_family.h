/* SPDX-License-Identifier: MIT */
/*
 * Registration of microbenchmarks. A family is one function; it gives a benchmark for each of its
 * arguments and thread counts, named as in "sum", "sum/1024", "sum/1024/threads:4" or
 * "copy/rows:8/columns:64".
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
 * may be any text, and is copied. In C++, an exception that leaves the function fails the
 * benchmark.
 */
SELFMON_API int selfmon_bench_register(struct selfmon_bench_family **out, const char *name,
				       selfmon_bench_function *function,
				       selfmon_bench_function *empty,
				       selfmon_bench_function *pausing);

/* Adds one argument, unless the family has it already. */
SELFMON_API int selfmon_bench_add_argument(struct selfmon_bench_family *family, int64_t argument);

/* Adds a benchmark with several arguments, unless the family has it already. They are copied. */
SELFMON_API int selfmon_bench_add_arguments(struct selfmon_bench_family *family,
					    const int64_t *arguments, size_t count);

/* Names the arguments, in their order. The names are copied. */
SELFMON_API int selfmon_bench_name_arguments(struct selfmon_bench_family *family,
					     const char *const *names, size_t count);

/* Gives the family another name, which may be any text. It is copied. */
SELFMON_API int selfmon_bench_set_name(struct selfmon_bench_family *family, const char *name);

/* Sets what selfmon_bench_context() returns. It stays the caller's. */
SELFMON_API int selfmon_bench_set_context(struct selfmon_bench_family *family, void *context);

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

#define SELFMON_WITH_ARRAY_(function, type, ...)                                                   \
	__extension__({                                                                            \
		type selfmon_array[] = { __VA_ARGS__ };                                            \
		function(selfmon_family, selfmon_array, sizeof(selfmon_array) / sizeof(type));     \
	})

/* For SELFMON_BENCH_WITH: selfmon_bench_add_arguments(), as in SELFMON_ARGUMENTS(8, 64). */
#define SELFMON_ARGUMENTS(...)                                                                     \
	SELFMON_WITH_ARRAY_(selfmon_bench_add_arguments, int64_t, __VA_ARGS__)

/* For SELFMON_BENCH_WITH: selfmon_bench_name_arguments(). */
#define SELFMON_ARGUMENT_NAMES(...)                                                                \
	SELFMON_WITH_ARRAY_(selfmon_bench_name_arguments, const char *, __VA_ARGS__)

/* For SELFMON_BENCH_WITH: selfmon_bench_set_name(). */
#define SELFMON_NAME(name) selfmon_bench_set_name(selfmon_family, name)

/* For SELFMON_BENCH_WITH: selfmon_bench_set_context(). */
#define SELFMON_CONTEXT(context) selfmon_bench_set_context(selfmon_family, context)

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

/* A guard calls a function, and says so in failure if that throws. */
typedef void selfmon_bench_guard_function_(selfmon_bench_function *function,
					   struct selfmon_bench *bench, char *failure, size_t size);
SELFMON_API int selfmon_bench_register_guarded_(selfmon_bench_guard_function_ *guard,
						struct selfmon_bench_family **out, const char *name,
						selfmon_bench_function *function,
						selfmon_bench_function *empty,
						selfmon_bench_function *pausing);

SELFMON_END_DECLS

#if defined(__cplusplus) && defined(__cpp_exceptions)
extern "C++" {
#include <cstdio>
#include <exception>

inline void selfmon_bench_guard_(selfmon_bench_function *function, struct selfmon_bench *bench,
				 char *failure, size_t size)
{
	try {
		function(bench);
	} catch (const std::exception &thrown) {
		std::snprintf(failure, size, "it threw an exception: %s", thrown.what());
	} catch (...) {
		/* The end of a thread unwinds it too, and must go on. */
		if (!std::current_exception())
			throw;
		std::snprintf(failure, size, "it threw an exception");
	}
}
}
#define selfmon_bench_register(...)                                                                \
	selfmon_bench_register_guarded_(selfmon_bench_guard_, __VA_ARGS__)
#endif

#endif
