/* SPDX-License-Identifier: MIT */
/*
 * Microbenchmarks, in C and C++.
 *
 *	SELFMON_BENCH(sum, b)
 *	{
 *		fill(data, n);
 *		SELFMON_LOOP(b)
 *			SELFMON_KEEP(sum(data, n));
 *	}
 *	SELFMON_BENCH_MAIN()
 *
 * Only the loop is measured. The function is called several times, so that the rounds of different
 * benchmarks can take turns; each call must run the loop once, to its end, and release what it set
 * up. Two benchmarks never run at the same time.
 */
#ifndef SELFMON_BENCH_H
#define SELFMON_BENCH_H

#include <selfmon/bench_family.h>
#include <selfmon/bench_keep.h>
#include <selfmon/bench_run.h>

SELFMON_BEGIN_DECLS

/* Returns the argument of this run of the benchmark, or 0 if it has none. */
SELFMON_API int64_t selfmon_bench_argument(const struct selfmon_bench *bench);

/*
 * Returns the number of this thread, from 0. All threads finish their set-up before any starts its
 * loop, and no thread leaves its loop before all have finished.
 */
SELFMON_API unsigned selfmon_bench_thread(const struct selfmon_bench *bench);

/* Returns how many threads run the benchmark. */
SELFMON_API unsigned selfmon_bench_threads(const struct selfmon_bench *bench);

/* States how many bytes one iteration of this thread processes. The report then shows a rate. */
SELFMON_API void selfmon_bench_set_bytes(struct selfmon_bench *bench, uint64_t bytes);

/* States how many items one iteration of this thread processes. The report then shows a rate. */
SELFMON_API void selfmon_bench_set_items(struct selfmon_bench *bench, uint64_t items);

/* Sets a few words to be shown beside the name. They are copied. Only thread 0's are kept. */
SELFMON_API void selfmon_bench_set_label(struct selfmon_bench *bench, const char *label);

/*
 * Marks the benchmark as failed. A running loop ends after the current round, and one that has not
 * started is skipped. The function may also return without running its loop.
 */
SELFMON_API void selfmon_bench_fail(struct selfmon_bench *bench, const char *reason);

/*
 * Marks the benchmark as unable to run here, and ends its loop likewise. The report shows the
 * reason, and the run does not fail.
 */
SELFMON_API void selfmon_bench_skip(struct selfmon_bench *bench, const char *reason);

/* Stops the clock and every counter. Call it inside the loop. Its own cost is subtracted. */
SELFMON_API void selfmon_bench_pause(struct selfmon_bench *bench);

/* Starts them again. Each pause must be resumed in the same iteration. */
SELFMON_API void selfmon_bench_resume(struct selfmon_bench *bench);

/* SELFMON_LOOP calls this between rounds. It returns the next round's iterations, or 0 to stop. */
SELFMON_API uint64_t selfmon_bench_next(struct selfmon_bench *bench);

SELFMON_END_DECLS

/*
 * Repeats the statement that follows, and measures it. `continue` ends an iteration; leaving by
 * `break` or `return` fails the benchmark. The count is hidden from the compiler, which therefore
 * can neither unroll the loop nor fold iterations together.
 */
#define SELFMON_LOOP(bench)                                                                        \
	for (uint64_t selfmon_left = selfmon_bench_next(bench); selfmon_left; __extension__({      \
		     __asm__ __volatile__("" : "+r"(selfmon_left));                                \
		     if (__builtin_expect(!--selfmon_left, 0))                                     \
			     selfmon_left = selfmon_bench_next(bench);                             \
	     }))

/*
 * The functions are aligned, because the same code runs at different speeds at different offsets in
 * a cache line. The empty loop, whose cost is subtracted, is compiled next to each benchmark so
 * that both get the same loop instructions.
 */
#define SELFMON_BENCH_FUNCTION_ static __attribute__((aligned(64), noinline)) void
#define SELFMON_BENCH_EMPTY_(function)                                                             \
	SELFMON_BENCH_FUNCTION_ function(struct selfmon_bench *selfmon_b)                          \
	{                                                                                          \
		SELFMON_LOOP(selfmon_b)                                                            \
			SELFMON_CLOBBER();                                                         \
	}
#define SELFMON_BENCH_PAUSING_(function)                                                           \
	SELFMON_BENCH_FUNCTION_ function(struct selfmon_bench *selfmon_b)                          \
	{                                                                                          \
		SELFMON_LOOP(selfmon_b) {                                                          \
			selfmon_bench_pause(selfmon_b);                                            \
			selfmon_bench_resume(selfmon_b);                                           \
		}                                                                                  \
	}

/* Defines a benchmark as SELFMON_BENCH does, with settings such as SELFMON_RANGE(8, 4096, 8). */
#define SELFMON_BENCH_WITH(name, bench, ...)                                                       \
	SELFMON_BENCH_FUNCTION_ selfmon_bench_body_##name(struct selfmon_bench *);                 \
	SELFMON_BENCH_EMPTY_(selfmon_bench_empty_##name)                                           \
	SELFMON_BENCH_PAUSING_(selfmon_bench_pausing_##name)                                       \
	static __attribute__((constructor)) void selfmon_bench_add_##name(void)                    \
	{                                                                                          \
		struct selfmon_bench_family *selfmon_family;                                       \
                                                                                                   \
		if (!selfmon_bench_register(&selfmon_family, #name, selfmon_bench_body_##name,     \
					    selfmon_bench_empty_##name,                            \
					    selfmon_bench_pausing_##name))                         \
			(void)(__VA_ARGS__);                                                       \
	}                                                                                          \
	SELFMON_BENCH_FUNCTION_ selfmon_bench_body_##name(struct selfmon_bench *bench)

/* Defines and registers a benchmark. The block that follows has a struct selfmon_bench *bench. */
#define SELFMON_BENCH(name, bench) SELFMON_BENCH_WITH(name, bench, 0)

/* Defines main(), which runs the benchmarks as its command line says. */
#define SELFMON_BENCH_MAIN()                                                                       \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		return selfmon_bench_main(argc, argv);                                             \
	}

#endif
