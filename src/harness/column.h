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
	bool averaged;
	bool disturbed;  /* too few rounds were undisturbed, so all are here */
	double loop;     /* what was subtracted for the loop, on average */
	double overhead; /* the same for the loop and its pauses together */
};

/*
 * Collects a column. row is 0 for all threads together, or 1 + a thread's number. One that is to be
 * averaged has every round. So has one with too few undisturbed rounds. The waits for a CPU are
 * then taken out of the wall time. If memory runs out, the run fails at its end.
 */
struct smi_column smi_column_take(const struct smi_trial *trial, size_t column, size_t row,
				  bool averaged);
void smi_column_free(struct smi_column *column);

/* Returns how many rounds differ from the one before. */
size_t smi_column_changes(const struct smi_column *column);

/* Returns false for a count that is the same in most rounds, as instructions are. */
static inline bool smi_column_varies(const struct smi_column *column)
{
	return smi_column_changes(column) * 4 > column->count;
}

/* Returns the median or the mean, and its interval, neither below 0. It leaves the values sorted.
 */
struct smi_estimate smi_column_estimate(struct smi_column *column);

/* Returns a round's wall time less its waits for a CPU, but no less than that of a usual round. */
static inline double smi_round_own_time(const struct smi_round *round, double usual)
{
	double wall = round->values[SMI_WALL];

	return fmax(wall - round->waited, fmin(wall, usual));
}

/* bursts.c. Bursts with less than this share of the time are not told from the machine's noise. */
#define SMI_BURST_SHARE 0.03

struct smi_bursts {
	size_t count, rounds;
	double share;      /* of the time, beyond what usual rounds would have taken */
	bool matter;       /* so the figures have to be means */
	bool are_in_doubt; /* they are too few to tell whether they recur */
};

struct smi_bursts smi_trial_bursts(const struct smi_trial *trial);

/*
 * A function may start afresh in each call, so only a long visit meets its bursts. Such a visit is
 * a probe. This returns its length, which covers a thousand iterations if those fit.
 */
uint64_t smi_trial_probe_ns(const struct smi_trial *trial, uint64_t least, uint64_t most);

/* Returns how long the usual rounds between two bursts take, or 0 if there are hardly any. */
uint64_t smi_trial_burst_gap_ns(const struct smi_trial *trial, struct smi_bursts bursts);

/* summary.c. Adds a sentence to the benchmark's warning. */
void smi_trial_warn(struct smi_trial *trial, const char *sentence);

/* Sets only what a reader of a comparison has to be warned of. */
void smi_trial_describe(struct smi_trial *trial);

/* Sets the last error for a benchmark that has one, and returns a negative errno. */
int smi_fail_for(const struct selfmon_result_benchmark *entry);

/* Adds the benchmark to the run's result. Returns it, or NULL without memory. */
struct selfmon_result_benchmark *smi_trial_summarize(struct smi_trial *trial);

/* Adds a figure to a benchmark of the result. The name must last as long. */
void smi_figure_add(struct selfmon_result *result, struct selfmon_result_benchmark *entry,
		    const char *name, double value);

#endif
