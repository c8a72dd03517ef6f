/* SPDX-License-Identifier: MIT */
/*
 * Compares two benchmarks in pairs of short visits. Whatever slows the machine for longer than a
 * pair slows both alike, and the median of the pairs ignores what is shorter.
 */
#include <errno.h>
#include <math.h>
#include <string.h>

#include <selfmon/metric.h>

#include "base/error.h"
#include "compare/compare.h"
#include "harness/column.h"
#include "harness/paired.h"
#include "result/result.h"

#define ROUNDS 4000 /* how many rounds fill the time budget */
#define MIN_ROUND_NS 50000
/* The interval is checked about ten times, and each check is a chance to be wrong. */
#define CONFIDENCE 0.999
#define MIN_PAIRS 12  /* the fewest for that confidence */
#define FIRST_LOOK 64 /* the pairs before the first check */
#define OVERTIME 5    /* how many time budgets a comparison may use */

struct pairing {
	struct smi_run *run;
	struct smi_trial sides[2];
	double threshold;
	unsigned pairs;
};

/* One figure in each visit of each side; NaN where a visit has none. */
struct samples {
	double *sides[2];
	double floor; /* a change is not taken relative to less than this */
};

static void median_by_visit(double *medians, unsigned visits, struct smi_column *column, double add)
{
	for (unsigned visit = 0; visit < visits; visit++)
		medians[visit] = NAN;
	for (size_t first = 0, end = 0; first < column->count; first = end) {
		while (end < column->count && column->visits[end] == column->visits[first])
			end++;
		smi_stats_sort(column->values + first, end - first);
		medians[column->visits[first]] =
			fmax(smi_stats_quantile(column->values + first, end - first, 0.5) + add, 0);
	}
}

static double *room(const struct pairing *pairing)
{
	return smi_arena_alloc(&pairing->run->scratch, pairing->pairs + 1, sizeof(double));
}

/*
 * The two sides have separate estimates of the same overhead. Their difference would bias every
 * pair alike, so both use the mean.
 */
static struct samples take_samples(const struct pairing *pairing, size_t index)
{
	struct samples samples = { { room(pairing), room(pairing) }, 0 };
	struct smi_column a = smi_column_take(&pairing->sides[0], index, 0);
	struct smi_column b = smi_column_take(&pairing->sides[1], index, 0);
	double gap = a.overhead - b.overhead;

	if (fabs(gap) > 0.6 * fmax(a.overhead, b.overhead) || !smi_column_varies(&a))
		gap = 0;
	if (smi_column_varies(&a))
		samples.floor = a.overhead;
	if (samples.sides[0] && samples.sides[1]) {
		median_by_visit(samples.sides[0], pairing->pairs, &a, gap / 2);
		median_by_visit(samples.sides[1], pairing->pairs, &b, -gap / 2);
	}
	smi_column_free(&a);
	smi_column_free(&b);
	return samples;
}

/* Fills in the figures of a row. Returns the number of pairs that had both. */
static size_t estimate(const struct pairing *pairing, const struct samples *samples,
		       struct selfmon_comparison_row *row)
{
	double *a = room(pairing), *b = room(pairing), *changes = room(pairing);
	bool have = a && b && changes && samples->sides[0] && samples->sides[1];
	struct smi_estimate change;
	size_t count = 0;

	for (unsigned i = 0; have && i < pairing->pairs; i++) {
		a[count] = samples->sides[0][i];
		b[count] = samples->sides[1][i];
		changes[count] = smi_relative(b[count] - a[count], fmax(a[count], samples->floor));
		if (!isnan(changes[count]))
			count++;
	}
	smi_stats_sort(a, count);
	smi_stats_sort(b, count);
	smi_stats_sort(changes, count);
	change = smi_stats_median(changes, count, CONFIDENCE);
	row->old_value = smi_stats_quantile(a, count, 0.5);
	row->new_value = smi_stats_quantile(b, count, 0.5);
	row->change = change.value;
	row->low = change.low;
	row->high = change.high;
	if (count && count < MIN_PAIRS) {
		row->change = row->low = row->high = NAN;
		row->remark = "too few undisturbed pairs";
	}
	return count;
}

/* Why the comparison should stop, or NULL. */
static const char *stop_reason(const struct pairing *pairing, double budgets_spent)
{
	struct samples time = take_samples(pairing, SMI_WALL);
	struct selfmon_comparison_row row = { 0 };
	double limit = pairing->threshold;

	if (estimate(pairing, &time, &row) < MIN_PAIRS)
		return budgets_spent >= OVERTIME && pairing->pairs >= 8 * MIN_PAIRS ? "time limit"
										    : NULL;
	if (row.low > limit || row.high < -limit || (row.low > -limit && row.high < limit))
		return "converged";
	/*
	 * Running over the budget is better than calling a likely change the same for lack of
	 * pairs.
	 */
	if (fabs(row.change) >= limit && row.low <= 0 && row.high >= 0)
		return budgets_spent >= OVERTIME ? "time limit" : NULL;
	return budgets_spent >= 1 ? "time limit" : NULL;
}

static bool has_failed(const struct pairing *pairing)
{
	return pairing->sides[0].entry.error || pairing->sides[1].entry.error;
}

/* Bodies of about the same speed get the same number of iterations, and so the same work. */
static void size_both(struct pairing *pairing)
{
	struct smi_trial *a = &pairing->sides[0], *b = &pairing->sides[1];
	uint64_t fewer, more;

	smi_trial_visit(a, 0);
	smi_trial_visit(b, 0);
	fewer = a->iterations < b->iterations ? a->iterations : b->iterations;
	more = a->iterations + b->iterations - fewer;
	smi_trial_restart(a, more <= 4 * fewer ? more : a->iterations);
	smi_trial_restart(b, more <= 4 * fewer ? more : b->iterations);
}

/*
 * A benchmark with a slow set-up gets longer visits, as long as the budget still allows MIN_PAIRS.
 */
static uint64_t slice_ns(const struct pairing *pairing)
{
	double set_up = (double)(pairing->sides[0].set_up_ns + pairing->sides[1].set_up_ns);

	return (uint64_t)fmin(set_up / 2, pairing->run->opts.seconds * 1e9 / (8 * MIN_PAIRS));
}

static void gather(struct pairing *pairing)
{
	uint64_t start = smi_clock_ns(CLOCK_MONOTONIC);
	unsigned seed = (unsigned)start, look = FIRST_LOOK;
	const char *stop = NULL;
	double spent = 0;

	size_both(pairing);
	while (!stop && !has_failed(pairing)) {
		/*
		 * The order is random, as a fixed one could fall into step with a timer interrupt.
		 */
		unsigned first = (unsigned)rand_r(&seed) >> 8 & 1;
		bool late = spent >= 1;

		smi_run_progress(pairing->run, pairing->sides[1].entry.name, fmin(spent, 1));
		smi_trial_visit(&pairing->sides[first], slice_ns(pairing));
		smi_trial_visit(&pairing->sides[!first], slice_ns(pairing));
		pairing->pairs++;
		spent = (double)(smi_clock_ns(CLOCK_MONOTONIC) - start) / 1e9 /
			pairing->run->opts.seconds;
		if (has_failed(pairing) || (pairing->pairs < look && (spent < 1 || late)))
			continue;
		stop = stop_reason(pairing, spent);
		look = spent < 1 ? pairing->pairs * 3 / 2 : pairing->pairs * 9 / 8 + 1;
	}
	pairing->sides[0].entry.stop = pairing->sides[1].entry.stop = stop;
}

static void add_row(const struct pairing *pairing, struct selfmon_comparison *comparison,
		    struct selfmon_comparison_row row, const struct samples *samples, double scale,
		    int better)
{
	if (!estimate(pairing, samples, &row) && !row.remark)
		row.remark = "no value";
	row.old_value *= scale;
	row.new_value *= scale;
	smi_comparison_judge(comparison, &row, better);
	smi_comparison_add(comparison, &row);
}

static struct samples divide(const struct pairing *pairing, const struct selfmon_metric_use *use,
			     const struct samples *columns)
{
	struct samples samples = { { room(pairing), room(pairing) }, 0 };

	for (int side = 0; side < 2 && !pairing->run->scratch.failed; side++)
		for (unsigned i = 0; i < pairing->pairs; i++)
			samples.sides[side][i] = selfmon_metric_value(
				use->metric, columns[use->numerator].sides[side][i],
				columns[use->denominator].sides[side][i]);
	return samples;
}

static void add_rows(const struct pairing *pairing, struct selfmon_comparison *comparison,
		     const char *name)
{
	const struct selfmon_result *result = pairing->run->result;
	struct selfmon_metric_use uses[SELFMON_MAX_METRICS];
	size_t use_count = selfmon_metric_find(result, uses);
	struct samples columns[SMI_MAX_COLUMNS];

	for (size_t i = 0; i < result->event_count; i++) {
		const struct selfmon_result_event *event = &result->events[i];
		enum selfmon_status status = pairing->run->layout.statuses[i];
		struct selfmon_comparison_row row = { name, event->name, event->unit,
						      .decides = i == SMI_WALL,
						      .remark = status ? selfmon_status_name(status)
								       : NULL };

		columns[i] = take_samples(pairing, i);
		add_row(pairing, comparison, row, &columns[i], smi_event_scale(event), -1);
	}
	for (const struct selfmon_metric_use *use = uses; use < uses + use_count; use++) {
		struct samples samples = divide(pairing, use, columns);
		struct selfmon_comparison_row row = { .name = name,
						      .metric = use->metric->name,
						      .unit = use->metric->unit };

		if (use->metric->better)
			add_row(pairing, comparison, row, &samples, 1, use->metric->better);
	}
}

/* The verdicts go into the result too, with the benchmark that they are about. */
static void keep_verdict(struct smi_trial *b, const struct selfmon_comparison_row *row)
{
	static const char *const names[] = { "change", "change low", "change high" };
	const double values[] = { row->change, row->low, row->high };
	struct selfmon_result *result = b->run->result;

	for (size_t i = 0; i < SMI_LENGTH(names); i++)
		smi_figure_add(result, &b->entry,
			       selfmon_result_printf(result, "%s %s", row->metric, names[i]),
			       values[i]);
	selfmon_result_add_note(result, "%s: %s is %s.", row->name, row->metric,
				selfmon_verdict_name(row->verdict));
}

static void pass_on_warnings(struct selfmon_comparison *comparison,
			     const struct selfmon_result_benchmark *entry)
{
	if (entry->optimized_away)
		smi_comparison_note(
			comparison,
			"%s costs no more than an empty loop, so it was probably optimised away.",
			entry->name);
	if (entry->warning)
		smi_comparison_note(comparison, "%s: %s", entry->name, entry->warning);
}

static void report(struct pairing *pairing, struct selfmon_comparison *comparison)
{
	struct smi_trial *a = &pairing->sides[0], *b = &pairing->sides[1];
	const char *name =
		smi_arena_printf(&pairing->run->scratch, "%s -> %s", a->entry.name, b->entry.name);
	size_t first = comparison->row_count;

	add_rows(pairing, comparison, name);
	for (size_t i = first; i < comparison->row_count; i++)
		keep_verdict(b, &comparison->rows[i]);
	if (!strcmp(a->entry.name, b->entry.name))
		b->entry.name = selfmon_result_printf(pairing->run->result, "%s#2", a->entry.name);
	smi_trial_summarize(a);
	smi_trial_summarize(b);
	smi_comparison_note(comparison,
			    "%s: %s after %u pairs; %llu disturbed rounds were discarded.", name,
			    b->entry.stop, pairing->pairs,
			    (unsigned long long)a->entry.discarded + b->entry.discarded);
	pass_on_warnings(comparison, &a->entry);
	pass_on_warnings(comparison, &b->entry);
}

int smi_paired_compare(struct smi_run *run, const struct smi_case *a, const struct smi_case *b,
		       struct selfmon_comparison *comparison)
{
	struct pairing pairing = { .run = run, .threshold = comparison->threshold };
	uint64_t round_ns = (uint64_t)fmax(run->opts.seconds * 1e9 / ROUNDS, MIN_ROUND_NS);
	int error = smi_trial_init(&pairing.sides[0], run, a, round_ns);

	if (!error)
		error = smi_trial_init(&pairing.sides[1], run, b, round_ns);
	if (error)
		return error;
	if (!has_failed(&pairing))
		gather(&pairing);
	for (int side = 0; side < 2; side++) {
		const struct selfmon_result_benchmark *entry = &pairing.sides[side].entry;

		if (entry->error)
			return smi_fail(ECANCELED, "%s %s: %s", entry->name,
					entry->skipped ? "was skipped" : "failed", entry->error);
	}
	report(&pairing, comparison);
	return 0;
}
