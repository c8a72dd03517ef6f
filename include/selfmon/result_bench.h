/* SPDX-License-Identifier: MIT */
/* Microbenchmarks in the result model. See <selfmon/result.h>. */
#ifndef SELFMON_RESULT_BENCH_H
#define SELFMON_RESULT_BENCH_H

#include <stdbool.h>

#include <selfmon/status.h>

SELFMON_BEGIN_DECLS

/* One event in one benchmark. All figures are per iteration. */
struct selfmon_result_series {
	enum selfmon_status status;
	double median;    /* the mean instead, if the benchmark is `averaged` */
	double low, high; /* the 95% interval of the median */
	double *rounds;   /* in the order measured */
	size_t round_count;
	double subtracted; /* the harness's own cost, which was subtracted */
	uint64_t reserved[4];
};

/* A named number. */
struct selfmon_result_figure {
	const char *name;
	double value;
	uint64_t reserved[1];
};

/* One benchmark, with one argument and thread count. */
struct selfmon_result_benchmark {
	const char *name;   /* in full, such as "sum/1024" */
	const char *family; /* benchmarks of one family and thread count are plotted as a sweep */
	bool has_argument;
	int64_t argument;
	const char *label; /* such as "L2" */
	unsigned threads;
	uint64_t iterations; /* in one round */
	uint64_t discarded;  /* rounds that were preempted or migrated */
	/*
	 * What all threads together process in one iteration. The rates are these over its wall
	 * time.
	 */
	double bytes, items;
	const char *stop;    /* why it stopped, in a word or two: "converged", "time limit" */
	bool optimized_away; /* the body cannot be told from an empty loop */
	const char *warning; /* anything else that a reader must know, as a sentence */
	const char *error;   /* why it did not run; series may then be NULL */
	bool skipped;        /* error tells why it chose not to run, which is no failure */
	struct selfmon_result_series *series;  /* per event */
	struct selfmon_result_figure *figures; /* further numbers, which only the JSON holds */
	size_t figure_count;
	double pace_ns; /* how long a fixed loop took between rounds, or 0 */
	struct selfmon_result_figure *counters; /* the benchmark's own */
	size_t counter_count;
	/*
	 * The last benchmark of a family may hold the curve that fits the family's times, such as
	 * "NlgN", with its factor in ns and its relative error.
	 */
	const char *big_o;
	double coefficient, rms;
	/* These two shape only the keys that the JSON has for Google Benchmark's tools. */
	const char *time_unit; /* "ns", "us", "ms" or "s" */
	unsigned repetitions;
	bool averaged; /* a few rounds hold much of its cost, so its figures are means */
	uint64_t reserved[1];
};

SELFMON_END_DECLS

#endif
