/* SPDX-License-Identifier: MIT */
/*
 * Running the registered microbenchmarks from a program's own main(). They run on the calling
 * thread, which is pinned to a CPU until the call returns. Do not start two runs at once.
 */
#ifndef SELFMON_BENCH_RUN_H
#define SELFMON_BENCH_RUN_H

#include <selfmon/compare.h>
#include <selfmon/result.h>

SELFMON_BEGIN_DECLS

/* The longest time budget, in seconds. */
#define SELFMON_BENCH_MAX_SECONDS 3600

/* A field that is zero has its default. */
struct selfmon_bench_opts {
	size_t size;        /* sizeof(struct selfmon_bench_opts) */
	const char *filter; /* an extended regular expression, to be found in the full name */
	const char *events; /* as for selfmon_set_open(); "" counts nothing but wall time */
	const char *cpus;   /* the CPUs to choose from, such as "2,4-7" */
	double seconds;     /* the budget of one benchmark (0.15) or comparison (0.4) */
	/*
	 * The run stops when the time is known to this share (0.005). A negative value never stops
	 * it early.
	 */
	double precision;
	double threshold; /* as in struct selfmon_compare_opts */
	bool cold;        /* empty the data caches before each iteration of every benchmark */
	bool unpinned;    /* leave the threads to the scheduler */
	bool progress;    /* show progress on stderr, if that is a terminal */
	bool reserved[5];
};

/*
 * Runs the benchmarks. One that failed or was skipped has its `error` set and does not fail the
 * call. Event 0 of the result is wall time. Release the result with selfmon_result_free().
 */
SELFMON_API int selfmon_bench_run(struct selfmon_result **out,
				  const struct selfmon_bench_opts *opts);

/* Lists the benchmarks without running them. They have only their names, arguments and labels. */
SELFMON_API int selfmon_bench_list(struct selfmon_result **out,
				   const struct selfmon_bench_opts *opts);

/*
 * Compares benchmark b with a, in paired rounds. Two families are compared at each argument and
 * thread count that both have. result, if not NULL, receives the rounds.
 */
SELFMON_API int selfmon_bench_compare(struct selfmon_comparison **out,
				      struct selfmon_result **result, const char *a, const char *b,
				      const struct selfmon_bench_opts *opts);

/* Returns the benchmark with this full name, or NULL. */
SELFMON_API const struct selfmon_result_benchmark *
selfmon_bench_find(const struct selfmon_result *result, const char *name);

/*
 * Returns the figure of an event per iteration, or NaN if the benchmark has no such value. It is
 * the median of the rounds, or their mean if the benchmark is `averaged`.
 */
SELFMON_API double selfmon_bench_median(const struct selfmon_result *result, const char *name,
					const char *event);

/*
 * Describes this machine in the facts of a result: CPU, topology, caches, SMT, governor and so on.
 * Each thing that makes timings noisy becomes a note, with its remedy.
 */
SELFMON_API int selfmon_bench_describe_machine(struct selfmon_result *result);

/*
 * Does what the command line says, and returns the exit status: 0, 1 if --compare found B slower,
 * or 2 on an error. It exits by itself for --help and for a usage error. In the copies of the
 * program that --simulate and `selfmon compare --run` start, it writes nothing and returns 0.
 */
SELFMON_API int selfmon_bench_main(int argc, char **argv);

SELFMON_END_DECLS

#endif
