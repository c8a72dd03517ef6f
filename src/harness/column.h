/* SPDX-License-Identifier: MIT */
/* Turning a trial's rounds into its figures. */
#ifndef SMI_COLUMN_H
#define SMI_COLUMN_H

#include "compare/compare.h"
#include "harness/trial.h"

/* A 95% interval of a median needs at least this many values. */
#define SMI_MIN_ROUNDS 6

/*
 * A column holds the usable rounds of one event, per iteration and with the harness's cost
 * subtracted. A value may be negative.
 */
struct smi_column {
	double *values;
	unsigned *visits; /* the visit that each value is from */
	size_t count;
	bool disturbed;  /* too few rounds were undisturbed, so all are here */
	double loop;     /* what was subtracted for the loop, on average */
	double overhead; /* the same for the loop and its pauses together */
};

/*
 * Collects a column. row is 0 for all threads together, or 1 + a thread's number. If memory runs
 * out, the run fails at its end.
 */
struct smi_column smi_column_take(const struct smi_trial *trial, size_t column, size_t row);
void smi_column_free(struct smi_column *column);

/* Returns false for a count that is the same in most rounds, as instructions are. */
bool smi_column_varies(const struct smi_column *column);

/* Returns the median and its interval, neither below 0. It leaves the values sorted. */
struct smi_estimate smi_column_estimate(struct smi_column *column);

/*
 * Returns whether the benchmark causes its own context switches, by blocking or by having more
 * threads than CPUs.
 */
bool smi_trial_switches_itself(const struct smi_trial *trial);

/* Adds the benchmark to the run's result. Returns it, or NULL without memory. */
struct selfmon_result_benchmark *smi_trial_summarize(struct smi_trial *trial);

/* Adds a figure to a benchmark of the result. The name must last as long. */
void smi_figure_add(struct selfmon_result *result, struct selfmon_result_benchmark *entry,
		    const char *name, double value);

#endif
