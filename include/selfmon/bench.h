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
#include <selfmon/bench_run.h>

SELFMON_BEGIN_DECLS

/* The argument of this run of the benchmark, or 0 if it has none. */
SELFMON_API int64_t selfmon_bench_argument(const struct selfmon_bench *bench);

/*
 * The number of this thread, from 0. What any thread does before its loop is seen by all inside
 * theirs, and no thread leaves its loop before all have finished.
 */
SELFMON_API unsigned selfmon_bench_thread(const struct selfmon_bench *bench);

/* How many threads run the benchmark. */
SELFMON_API unsigned selfmon_bench_threads(const struct selfmon_bench *bench);

/* States the bytes that one iteration of this thread processes, for a rate. */
SELFMON_API void selfmon_bench_set_bytes(struct selfmon_bench *bench, uint64_t bytes);

/* States the items that one iteration of this thread processes, for a rate. */
SELFMON_API void selfmon_bench_set_items(struct selfmon_bench *bench, uint64_t items);

/* Sets a few words to be shown beside the name. They are copied. Only thread 0's are kept. */
SELFMON_API void selfmon_bench_set_label(struct selfmon_bench *bench, const char *label);

/*
 * Marks the benchmark as failed. Its loop ends with the round, or does not start; or just return.
 */
SELFMON_API void selfmon_bench_fail(struct selfmon_bench *bench, const char *reason);

/* The same for a benchmark that cannot run here. It is shown with the reason, but is no failure. */
SELFMON_API void selfmon_bench_skip(struct selfmon_bench *bench, const char *reason);

/* Stops the time and every counter, inside the loop. The cost of the call is subtracted. */
SELFMON_API void selfmon_bench_pause(struct selfmon_bench *bench);

/* Starts them again. Each pause must be resumed in the same iteration. */
SELFMON_API void selfmon_bench_resume(struct selfmon_bench *bench);

/* For SELFMON_LOOP: ends a round and starts the next. Returns its iterations, or 0 to stop. */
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

/* Makes the compiler finish every store, and load afresh, any memory whose address has escaped. */
#define SELFMON_CLOBBER() __asm__ __volatile__("" : : : "memory")

#ifdef __cplusplus
extern "C++" {
template <typename T, bool small = sizeof(T) <= sizeof(void *) && __is_trivially_copyable(T)>
struct selfmon_keeper_ {
	static __attribute__((always_inline)) void keep(const T &value)
	{
		__asm__ __volatile__("" : : "m"(value) : "memory");
	}
};

template <typename T> struct selfmon_keeper_<T, true> {
	static __attribute__((always_inline)) void keep(const T &value)
	{
		__asm__ __volatile__("" : : "r,m"(value) : "memory");
	}
};

template <typename T> inline __attribute__((always_inline)) void selfmon_keep_(const T &value)
{
	selfmon_keeper_<T>::keep(value);
}
}
#define SELFMON_KEEP_(...) selfmon_keep_(__VA_ARGS__)
#else
#define SELFMON_KEEP_(...)                                                                         \
	__extension__({                                                                            \
		__auto_type selfmon_kept = (__VA_ARGS__);                                          \
		__asm__ __volatile__("" : : "r,m"(selfmon_kept) : "memory");                       \
	})
#endif

/*
 * Makes the compiler compute a value, lets an address escape, and acts as SELFMON_CLOBBER(). C
 * copies the value, so give the address of a large struct.
 */
#define SELFMON_KEEP(...) SELFMON_KEEP_(__VA_ARGS__)

/* Each compiler puts the operand in a register with one order of the choices only. */
#ifdef __clang__
#define SELFMON_IN_OUT_ "+r,m"
#else
#define SELFMON_IN_OUT_ "+m,r"
#endif

/* Makes the compiler forget a variable's value, so that work on it cannot leave the loop. */
#define SELFMON_HIDE(variable) __asm__ __volatile__("" : SELFMON_IN_OUT_(variable) : : "memory")

/*
 * Code that is alike must lie alike in the cache lines, or it does not run alike. The empty loop is
 * compiled beside each benchmark, so that it has the same instructions around its body.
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

/* The same as SELFMON_BENCH, with settings such as SELFMON_RANGE(8, 4096, 8) after two names. */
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
