/* SPDX-License-Identifier: MIT */
/* Compares two benchmarks of one program. */
#include <math.h>
#include <string.h>

#include "harness/pairs.h"
#include "result/result.h"

#define FIRST_LOOK 64 /* the pairs before the first check */

static const char *stop_reason(const struct smi_pairs *pairing, double threshold,
			       double budgets_spent)
{
	struct smi_pair_samples time = smi_pairing_samples(pairing, SMI_WALL);
	struct selfmon_comparison_row row;

	if (smi_samples_estimate(pairing->run, &time, &row) >= SMI_MIN_PAIRS)
		return smi_verdict_stop(&row, threshold, budgets_spent);
	return budgets_spent >= SMI_PAIRING_OVERTIME && pairing->pairs >= 8 * SMI_MIN_PAIRS
		       ? "time limit"
		       : NULL;
}

static void gather(struct smi_pairs *pairing, double threshold)
{
	uint64_t start = smi_clock_ns(CLOCK_MONOTONIC);
	unsigned look = FIRST_LOOK;
	const char *stop = NULL;
	double spent = 0;

	smi_pairing_start(pairing);
	while (!stop && !smi_pairing_has_failed(pairing)) {
		bool late = spent >= 1;

		smi_run_progress(pairing->run, pairing->sides[1].entry.name, fmin(spent, 1));
		smi_pairing_step(pairing);
		spent = (double)(smi_clock_ns(CLOCK_MONOTONIC) - start) / 1e9 /
			pairing->run->opts.seconds;
		if (smi_pairing_has_failed(pairing) ||
		    (pairing->pairs < look && (spent < 1 || late)))
			continue;
		stop = stop_reason(pairing, threshold, spent);
		look = spent < 1 ? pairing->pairs * 3 / 2 : pairing->pairs * 9 / 8 + 1;
	}
	pairing->sides[0].entry.stop = pairing->sides[1].entry.stop = stop;
}

static void report(struct smi_pairs *pairing, struct selfmon_comparison *comparison)
{
	struct smi_trial *a = &pairing->sides[0], *b = &pairing->sides[1];
	const char *name =
		smi_arena_printf(&pairing->run->scratch, "%s -> %s", a->entry.name, b->entry.name);
	struct smi_pair_samples columns[SMI_MAX_COLUMNS];

	for (size_t i = 0; i < pairing->run->layout.column_count; i++)
		columns[i] = smi_pairing_samples(pairing, i);
	smi_verdict_add_rows(pairing->run, comparison, name, columns, SMI_WALL);
	if (!strcmp(a->entry.name, b->entry.name))
		b->entry.name = selfmon_result_printf(pairing->run->result, "%s#2", a->entry.name);
	smi_trial_summarize(a);
	smi_trial_summarize(b);
	smi_comparison_note(comparison,
			    "%s: %s after %u pairs; %llu disturbed rounds were discarded.", name,
			    b->entry.stop, pairing->pairs,
			    (unsigned long long)a->entry.discarded + b->entry.discarded);
	smi_verdict_copy_warnings(comparison, &a->entry);
	smi_verdict_copy_warnings(comparison, &b->entry);
}

int smi_paired_compare(struct smi_run *run, const struct smi_case *const cases[2],
		       struct selfmon_comparison *comparison)
{
	struct smi_pairing_plan plan = { 0 };
	struct smi_pairs pairing;
	int error = smi_pairing_init(&pairing, run, cases, &plan);

	if (error)
		return error;
	gather(&pairing, comparison->threshold);
	for (int side = 0; side < 2; side++)
		if (pairing.sides[side].entry.error)
			return smi_fail_for(&pairing.sides[side].entry);
	report(&pairing, comparison);
	return 0;
}
