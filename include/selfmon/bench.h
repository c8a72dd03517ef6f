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

/* A benchmark has at most this many counters of its own, with names of at most this many bytes. */
#define SELFMON_BENCH_MAX_COUNTERS 32
#define SELFMON_BENCH_MAX_COUNTER_NAME 63

/* Returns the first argument of this run of the benchmark, or 0 if it has none. */
SELFMON_API int64_t selfmon_bench_argument(const struct selfmon_bench *bench);

/* Returns an argument by its place, from 0. If there is none, the benchmark fails, and this is 0.
 */
SELFMON_API int64_t selfmon_bench_argument_at(struct selfmon_bench *bench, size_t index);

/* Does the same by its name, as selfmon_bench_name_arguments() gave it. */
SELFMON_API int64_t selfmon_bench_argument_named(struct selfmon_bench *bench, const char *name);

/* Returns what selfmon_bench_set_context() was given, or NULL. */
SELFMON_API void *selfmon_bench_context(const struct selfmon_bench *bench);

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

/* How a counter is reported. The values of all threads are added up first. */
enum selfmon_counter_flag {
	SELFMON_COUNTER_TOTAL = 1,       /* it is the sum over the loop; show it per iteration */
	SELFMON_COUNTER_RATE = 2,        /* it is per iteration; show it per second of wall time */
	SELFMON_COUNTER_THREAD_MEAN = 4, /* divide it by the number of threads */
	SELFMON_COUNTER_INVERSE = 8      /* show one over the outcome */
};

/*
 * Reports a figure of the benchmark's own, such as a ratio of hits. flags is 0 or a mask of the
 * above. The report has the mean over the calls of the function. The name is copied.
 */
SELFMON_API void selfmon_bench_set_counter(struct selfmon_bench *bench, const char *name,
					   double value, unsigned flags);

/*
 * Gives the time of an iteration, for work that the clock of this thread does not see, as on a GPU.
 * Call it in each iteration. The wall time in the report is then the one given, with nothing
 * subtracted.
 */
SELFMON_API void selfmon_bench_add_time(struct selfmon_bench *bench, double ns);

/* Sets a few words to be shown beside the name. They are copied. Thread 0's come first. */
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

/* The name is pasted and quoted before it gets here, since it may also be that of a macro. */
#define SELFMON_BENCH_DEFINE_(prefix, text, bench, ...)                                            \
	SELFMON_BENCH_FUNCTION_ prefix##_body(struct selfmon_bench *);                             \
	SELFMON_BENCH_EMPTY_(prefix##_empty)                                                       \
	SELFMON_BENCH_PAUSING_(prefix##_pausing)                                                   \
	static __attribute__((constructor)) void prefix##_register(void)                           \
	{                                                                                          \
		struct selfmon_bench_family *selfmon_family;                                       \
                                                                                                   \
		if (!selfmon_bench_register(&selfmon_family, text, prefix##_body, prefix##_empty,  \
					    prefix##_pausing))                                     \
			(void)(__VA_ARGS__);                                                       \
	}                                                                                          \
	SELFMON_BENCH_FUNCTION_ prefix##_body(struct selfmon_bench *bench)

/* Defines a benchmark as SELFMON_BENCH does, with settings such as SELFMON_RANGE(8, 4096, 8). */
#define SELFMON_BENCH_WITH(name, bench, ...)                                                       \
	SELFMON_BENCH_DEFINE_(selfmon_benchmark_##name, #name, bench, __VA_ARGS__)

/* Defines and registers a benchmark. The block that follows has a struct selfmon_bench *bench. */
#define SELFMON_BENCH(name, bench) SELFMON_BENCH_DEFINE_(selfmon_benchmark_##name, #name, bench, 0)

/* Defines main(), which runs the benchmarks as its command line says. */
#define SELFMON_BENCH_MAIN()                                                                       \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		return selfmon_bench_main(argc, argv);                                             \
	}

#endif
