/* SPDX-License-Identifier: MIT */
/* From the samples of two sides to the rows of a comparison. */
#include <math.h>

#include <selfmon/metric.h>

#include "base/average.h"
#include "harness/pairs.h"
#include "result/result.h"

/* The interval is checked about ten times, and each check is a chance to be wrong. */
#define CONFIDENCE 0.999

static double *room(struct smi_run *run, const struct smi_pair_samples *samples)
{
	return smi_arena_alloc(&run->scratch, samples->count + 1, sizeof(double));
}

static struct smi_estimate of_pairs(const struct smi_pair_samples *samples, const double *old,
				    double *changes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		changes[i] = smi_relative(changes[i], fmax(old[i], samples->floor));
	smi_stats_sort(changes, count);
	return smi_stats_median(changes, count, CONFIDENCE);
}

/* A launch has one layout of addresses, whose luck only the mean of several launches cancels. */
static struct smi_estimate of_launches(const struct smi_pair_samples *samples, const double *old,
				       const double *changes, size_t count)
{
	struct smi_estimate change = smi_stats_mean(changes, count, samples->confidence);
	double base = fmax(smi_mean(old, count), samples->floor);

	return (struct smi_estimate){ smi_relative(change.value, base),
				      fmax(smi_relative(change.low, base), -1),
				      smi_relative(change.high, base) };
}

size_t smi_samples_estimate(struct smi_run *run, const struct smi_pair_samples *samples,
			    struct selfmon_comparison_row *row)
{
	double *old = room(run, samples), *new = room(run, samples), *changes = room(run, samples);
	bool launches = samples->confidence > 0;
	struct smi_estimate change;
	size_t count = 0;

	for (size_t i = 0; !run->scratch.failed && i < samples->count; i++) {
		old[count] = samples->sides[0][i];
		new[count] = samples->sides[1][i];
		changes[count] = new[count] - old[count];
		if (!isnan(changes[count]))
			count++;
	}
	change = launches ? of_launches(samples, old, changes, count)
			  : of_pairs(samples, old, changes, count);
	row->old_value = launches ? smi_mean(old, count) : smi_median(old, count);
	row->new_value = launches ? smi_mean(new, count) : smi_median(new, count);
	row->change = change.value;
	row->low = count ? change.low : NAN;
	row->high = change.high;
	return count;
}

const char *smi_verdict_stop(const struct selfmon_comparison_row *row, double threshold,
			     double budgets_spent)
{
	bool is_shown = row->low > 0 || row->high < 0;

	if (row->low > threshold || row->high < -threshold ||
	    (row->low >= -threshold && row->high <= threshold))
		return "converged";
	/* Running over the budget is better than calling a likely change the same. */
	if (!is_shown &&
	    (fabs(row->change) >= threshold || (threshold > 0 && row->high > 2 * threshold)))
		return budgets_spent >= SMI_PAIRING_OVERTIME ? "time limit" : NULL;
	return budgets_spent >= 1 ? "time limit" : NULL;
}

static void add_row(struct smi_run *run, struct selfmon_comparison *comparison,
		    struct selfmon_comparison_row row, const struct smi_pair_samples *samples,
		    double scale, int better)
{
	size_t count = smi_samples_estimate(run, samples, &row);

	if (count < (samples->confidence > 0 ? 3 : SMI_MIN_PAIRS)) {
		row.change = row.low = row.high = NAN;
		if (!row.remark)
			row.remark = count ? "too few undisturbed pairs" : "no value";
	}
	row.old_value *= scale;
	row.new_value *= scale;
	row.per = samples->per;
	smi_comparison_judge(comparison, &row, better);
	smi_comparison_add(comparison, &row);
}

static struct smi_pair_samples divide(struct smi_run *run, const struct selfmon_metric_use *use,
				      const struct smi_pair_samples *columns)
{
	struct smi_pair_samples samples = { { room(run, columns), room(run, columns) },
					    columns->count,
					    .confidence = columns->confidence };

	for (int side = 0; side < 2 && !run->scratch.failed; side++)
		for (size_t i = 0; i < samples.count; i++)
			samples.sides[side][i] = selfmon_metric_value(
				use->metric, columns[use->numerator].sides[side][i],
				columns[use->denominator].sides[side][i]);
	return samples;
}

void smi_verdict_add_rows(struct smi_run *run, struct selfmon_comparison *comparison,
			  const char *name, const struct smi_pair_samples *columns, size_t deciding)
{
	const struct selfmon_result *result = run->result;
	struct selfmon_metric_use uses[SELFMON_MAX_METRICS];
	size_t use_count = selfmon_metric_find(result, uses);

	for (size_t i = 0; i < result->event_count; i++) {
		const struct selfmon_result_event *event = &result->events[i];
		struct selfmon_comparison_row row =
			smi_comparison_row(name, event->name, event->unit);
		enum selfmon_status status = run->layout.statuses[i];

		row.decides = i == deciding;
		row.remark = status ? selfmon_status_name(status) : NULL;
		add_row(run, comparison, row, &columns[i], smi_event_scale(event), -1);
	}
	for (const struct selfmon_metric_use *use = uses; use < uses + use_count; use++) {
		const struct selfmon_metric *metric = use->metric;
		struct smi_pair_samples samples = divide(run, use, columns);

		if (metric->better)
			add_row(run, comparison,
				smi_comparison_row(name, metric->name, metric->unit), &samples, 1,
				metric->better);
	}
}

void smi_verdict_copy_notes(struct selfmon_comparison *to, const struct selfmon_result *from)
{
	for (size_t i = 0; i < from->note_count; i++)
		smi_comparison_note(to, "%s", from->notes[i]);
	for (size_t i = 0; i < from->event_count; i++)
		if (from->events[i].reason)
			smi_comparison_note(to, "%s", from->events[i].reason);
}

void smi_verdict_copy_warnings(struct selfmon_comparison *to,
			       const struct selfmon_result_benchmark *from)
{
	if (from->optimized_away)
		smi_comparison_note(
			to,
			"%s costs no more than an empty loop, so it was probably optimised away.",
			from->name);
	if (from->warning)
		smi_comparison_note(to, "%s: %s", from->name, from->warning);
}
