/* SPDX-License-Identifier: MIT */
/*
 * Two benchmarks run in pairs of short visits. Whatever slows the machine for longer than a pair
 * slows both alike, and the median of the pairs ignores what is shorter.
 */
#ifndef SMI_PAIRS_H
#define SMI_PAIRS_H

#include "harness/column.h"

#define SMI_MIN_PAIRS 12       /* the fewest for an interval of their median */
#define SMI_PAIRING_OVERTIME 5 /* how many time budgets a comparison may use */

/* What the first visits find out. Start it zeroed; it may serve several pairings. */
struct smi_pairing_plan {
	uint64_t iterations[2]; /* in a round; 0 until they are known */
	uint64_t slice_ns;      /* the least for a visit */
	const char *per;        /* as in a row of a comparison */
	bool averaged, threaded;
};

struct smi_pairs {
	struct smi_run *run;
	struct smi_trial sides[2];
	struct smi_pairing_plan *plan;
	unsigned pairs, seed;
};

/* One figure of both sides in each pair, or in each launch; NaN where there is none. */
struct smi_pair_samples {
	double *sides[2];
	size_t count;
	double floor;      /* a change is not taken relative to less than this */
	const char *per;   /* as in a row of a comparison */
	double confidence; /* for launches, whose mean is taken; 0 for pairs */
};

/* pairs.c */
int smi_pairing_init(struct smi_pairs *pairing, struct smi_run *run,
		     const struct smi_case *const cases[2], struct smi_pairing_plan *plan);
/* Sizes the rounds of both sides, and fills in the plan if it is new. */
void smi_pairing_start(struct smi_pairs *pairing);
void smi_pairing_step(struct smi_pairs *pairing);
struct smi_pair_samples smi_pairing_samples(const struct smi_pairs *pairing, size_t column);

static inline bool smi_pairing_has_failed(const struct smi_pairs *pairing)
{
	return pairing->sides[0].entry.error || pairing->sides[1].entry.error;
}

/* verdict.c. Fills in the figures of a row. Returns the number of samples that have both sides. */
size_t smi_samples_estimate(struct smi_run *run, const struct smi_pair_samples *samples,
			    struct selfmon_comparison_row *row);

/* Returns why a comparison that has come to this row should stop, or NULL. */
const char *smi_verdict_stop(const struct selfmon_comparison_row *row, double threshold,
			     double budgets_spent);

/* Adds a row for each column, and for each metric that follows from them. */
void smi_verdict_add_rows(struct smi_run *run, struct selfmon_comparison *comparison,
			  const char *name, const struct smi_pair_samples *columns,
			  size_t deciding);

/* Copies what a reader of the comparison must know: of the run, and of one benchmark. */
void smi_verdict_copy_notes(struct selfmon_comparison *to, const struct selfmon_result *from);
void smi_verdict_copy_warnings(struct selfmon_comparison *to,
			       const struct selfmon_result_benchmark *from);

/* paired.c. Compares two benchmarks of a started run, and adds them to its result. */
int smi_paired_compare(struct smi_run *run, const struct smi_case *const cases[2],
		       struct selfmon_comparison *comparison);

#endif
