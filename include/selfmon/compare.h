/* SPDX-License-Identifier: MIT */
/* Comparing the benchmarks and regions of two results. */
#ifndef SELFMON_COMPARE_H
#define SELFMON_COMPARE_H

#include <stdio.h>

#include <selfmon/result.h>

SELFMON_BEGIN_DECLS

/* Each side of a comparison has at most this many runs. */
#define SELFMON_COMPARE_MAX_RUNS 64

/* The outcome of a comparison. Only the library allocates one, and may add fields at the end. */
struct selfmon_comparison {
	struct selfmon_comparison_row *rows;
	size_t row_count;
	const char **notes; /* whole sentences */
	size_t note_count;
	double threshold;
	size_t regressions; /* rows that decide and are worse */
	size_t undecided;   /* rows that decide and are unknown */
	bool machines_differ;
};

/* A field that is zero has its default. */
struct selfmon_compare_opts {
	size_t size; /* sizeof(struct selfmon_compare_opts) */
	/*
	 * This names the one thing to compare: an event, a derived metric, or the "calls", "total",
	 * "mean" or "p99" of regions. With NULL all are compared, and only the times count towards
	 * a regression, or else the simulated counts.
	 */
	const char *metric;
	/*
	 * A change below this share counts as the same (0.01). A negative value means no threshold.
	 */
	double threshold;
	/*
	 * This is how far timings drift between two runs (0.05). A negative value means not at all.
	 */
	double noise;
	/* Judge regions by their means and not their totals, as for runs that last a fixed time. */
	bool per_call;
	bool reserved[7];
};

/*
 * Converts a percentage for the options above, in any locale. "2.5" and "2.5%" give 0.025. "0"
 * gives -1, because a field of 0 would mean the default.
 */
SELFMON_API int selfmon_parse_percent(const char *text, double *share);

/*
 * Compares one or more runs of the old code with one or more of the new. With several runs of a
 * side, the drift between runs is measured instead of assumed. Fails if nothing can be compared.
 */
SELFMON_API int selfmon_compare(struct selfmon_comparison **out,
				const struct selfmon_result *const *old_runs, size_t old_count,
				const struct selfmon_result *const *new_runs, size_t new_count,
				const struct selfmon_compare_opts *opts);

/* The forms of selfmon_comparison_write(). */
enum selfmon_comparison_style {
	SELFMON_COMPARISON_TABLE,
	SELFMON_COMPARISON_MARKDOWN,
	SELFMON_COMPARISON_JSON,
	SELFMON_COMPARISON_HTML
};

/* Writes the rows, the notes and a summary, and flushes the stream. */
SELFMON_API int selfmon_comparison_write(const struct selfmon_comparison *comparison, FILE *out,
					 enum selfmon_comparison_style style);

/* Releases a comparison with its rows and strings. */
SELFMON_API void selfmon_comparison_free(struct selfmon_comparison *comparison);

SELFMON_END_DECLS

#endif
