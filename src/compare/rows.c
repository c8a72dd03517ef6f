/* SPDX-License-Identifier: MIT */
/* The rows of a comparison of separate runs, and which of them decide. */
#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "compare/job.h"
#include "result/result.h"

#define FALSE_ALARMS 0.02 /* for all subjects together */
#define SLOWER_CPU 0.03
#define P99_CALLS 100     /* with fewer, p99 is shown only if it is asked for */
#define MIN_CPU_SHARE 0.1 /* of the wall time, below which a subject mostly sleeps */

static bool is_present(const struct smi_subject *subject)
{
	return subject->benchmark || subject->region;
}

static bool is_region(const struct smi_compare_job *job, const struct smi_compare_item *item)
{
	for (size_t run = 0; run < job->count; run++)
		if (item->in_run[run].region)
			return true;
	return false;
}

/* Returns the least of an amount in any run. It stores whether the runs differ in it. */
static double least_amount(const struct smi_compare_job *job, const struct smi_compare_item *item,
			   enum smi_basis basis, bool *differs)
{
	double least = INFINITY, most = 0;

	for (size_t run = 0; run < job->count; run++) {
		if (is_present(&item->in_run[run])) {
			least = fmin(least, smi_subject_amount(&item->in_run[run], basis));
			most = fmax(most, smi_subject_amount(&item->in_run[run], basis));
		}
	}
	*differs = smi_amounts_differ(least, most);
	return least;
}

/* Items that are the same in every run change no verdict, and leave the figures as they are. */
static enum smi_basis basis_of(const struct smi_compare_job *job,
			       const struct smi_compare_item *item)
{
	bool regions = is_region(job, item), differs;

	for (enum smi_basis basis = SMI_PER_ITEM; basis <= SMI_PER_BYTE; basis++)
		if (least_amount(job, item, basis, &differs) > 0)
			if (differs || (regions && job->opts.per_call))
				return basis;
	return !regions ? SMI_PER_ITERATION : job->opts.per_call ? SMI_PER_CALL : SMI_PER_RUN;
}

static enum smi_basis basis_of_figure(enum smi_figure figure, enum smi_basis usual)
{
	if (figure == SMI_MEAN || figure == SMI_P99)
		return SMI_PER_CALL;
	return figure ? SMI_PER_RUN : usual;
}

static struct smi_side gather(const struct smi_compare_job *job,
			      const struct smi_compare_item *item,
			      const struct smi_compare_metric *metric, enum smi_basis basis,
			      size_t first, size_t end)
{
	struct smi_side side = { .all.value = NAN };

	for (size_t run = first; run < end; run++) {
		if (is_present(&item->in_run[run])) {
			struct smi_observation seen = smi_observe(
				&metric->in_run[run], &item->in_run[run], basis, job->opts.noise);

			smi_side_add(&side, &seen);
		}
	}
	return side;
}

/* Returns why the benchmark failed in one of some runs, or NULL. */
static const char *failure_of(const struct smi_compare_item *item, size_t first, size_t end)
{
	for (const struct smi_subject *at = item->in_run + first; at < item->in_run + end; at++)
		if (at->benchmark && at->benchmark->error && !at->benchmark->skipped)
			return at->benchmark->error;
	return NULL;
}

static struct selfmon_comparison_row make_row(struct smi_compare_job *job,
					      const struct smi_compare_item *item,
					      const struct smi_compare_metric *metric,
					      enum smi_basis basis)
{
	static const char *const bases[] = { "run", "call", "iteration", "item", "byte" };
	struct smi_side old = gather(job, item, metric, basis, 0, job->old_count);
	struct smi_side new = gather(job, item, metric, basis, job->old_count, job->count);
	const struct selfmon_metric *derived = metric->in_run->use.metric;
	struct selfmon_comparison_row row =
		smi_comparison_row(item->name, metric->name, smi_quantity_unit(metric->in_run));

	row.old_value = old.all.value;
	row.new_value = new.all.value;
	row.decides = metric->decides;
	row.remark = new.all.remark ? new.all.remark : old.all.remark;
	row.per = derived ? NULL : bases[basis];
	if (metric->difference) {
		row.remark = metric->difference;
	} else if (old.count && new.count) {
		struct smi_estimate change = smi_sides_differ(&old, &new, &job->student);

		row.change = smi_relative(change.value, row.old_value);
		row.low = fmax(smi_relative(change.low, row.old_value), -1);
		row.high = smi_relative(change.high, row.old_value);
		/* Relative to a value of 0, any allowance for noise would be infinite. */
		if (row.old_value == 0 && row.new_value == 0)
			row.low = row.high = 0;
	}
	smi_comparison_judge(job->comparison, &row, derived ? derived->better : -1);
	if (row.verdict == SELFMON_SAME && fabs(row.change) > SLOWER_CPU &&
	    smi_slower_cpu(&old.all, &new.all) * copysign(1, row.change) > SLOWER_CPU)
		row.remark = row.change > 0 ? "the CPU was slower" : "the CPU was faster";
	if (!item->in_side[0] || !item->in_side[1])
		row.verdict = item->in_side[0] ? SELFMON_REMOVED : SELFMON_ADDED;
	return row;
}

/*
 * Whether a worse row shows a cost that the item's first row has hidden. Waits for a CPU can hide
 * one in wall time. Simulated instructions say nothing of branches and misses, so those count once
 * their usual cycles add up to the threshold.
 */
static bool shows_hidden_cost(const struct smi_compare_job *job,
			      const struct selfmon_comparison_row *row,
			      const struct selfmon_comparison_row *first)
{
	static const struct {
		const char *event;
		double cycles;
	} costs[] = { { "branches", 1 }, { "L1-dcache-load-misses", 10 }, { "cache-misses", 100 } };

	if (row->verdict != SELFMON_WORSE || first->verdict == SELFMON_WORSE)
		return false;
	if (!strcmp(first->metric, SELFMON_WALL_TIME))
		return !strcmp(row->metric, SMI_CPU_TIME_EVENT) && first->verdict == SELFMON_SAME &&
		       row->old_value >= MIN_CPU_SHARE * first->old_value;
	for (size_t i = 0; i < SMI_LENGTH(costs); i++)
		if (!strcmp(row->metric, costs[i].event))
			return (row->new_value - row->old_value) * costs[i].cycles +
				       first->new_value - first->old_value >=
			       job->comparison->threshold * first->old_value;
	return false;
}

static bool is_worth_a_row(const struct smi_compare_job *job, const struct smi_compare_item *item,
			   enum smi_figure figure, enum smi_basis usual)
{
	bool differs;

	switch (figure) {
	case SMI_CALLS:
		return is_region(job, item);
	case SMI_TOTAL:
		return is_region(job, item) && usual != SMI_PER_RUN;
	case SMI_MEAN:
		return usual != SMI_PER_CALL &&
		       least_amount(job, item, SMI_PER_CALL, &differs) >= 2;
	case SMI_P99:
		return least_amount(job, item, SMI_PER_CALL, &differs) >= P99_CALLS;
	default:
		return true;
	}
}

static void add_further_rows(struct smi_compare_job *job, const struct smi_compare_item *item,
			     enum smi_basis basis, const struct selfmon_comparison_row *first)
{
	bool has_regressed = false;

	for (size_t i = 1; i < job->metric_count; i++) {
		enum smi_figure figure = job->metrics[i].in_run->figure;
		struct selfmon_comparison_row row;

		if (!is_worth_a_row(job, item, figure, basis))
			continue;
		row = make_row(job, item, &job->metrics[i], basis_of_figure(figure, basis));
		if (!has_regressed && shows_hidden_cost(job, &row, first)) {
			has_regressed = row.decides = true;
			row.remark = "counts as a regression";
		}
		if (!isnan(row.old_value) || !isnan(row.new_value))
			smi_comparison_add(job->comparison, &row);
		else if (row.remark && row.remark != first->remark)
			smi_comparison_note(job->comparison, "Left out where it is %s: %.100s.",
					    row.remark, row.metric);
	}
}

static void add_item(struct smi_compare_job *job, const struct smi_compare_item *item)
{
	enum smi_figure figure = job->metrics->in_run->figure;
	enum smi_basis basis = basis_of_figure(figure, basis_of(job, item));
	struct selfmon_comparison_row row = make_row(job, item, job->metrics, basis);
	const char *failure = failure_of(item, job->old_count, job->count);
	bool calls_differ;

	if (failure && !failure_of(item, 0, job->old_count)) {
		smi_comparison_add_failure(job->comparison, &row, failure);
		return;
	}
	smi_comparison_add(job->comparison, &row);
	if (!item->in_side[0] || !item->in_side[1])
		return;
	add_further_rows(job, item, basis, &row);
	least_amount(job, item, SMI_PER_CALL, &calls_differ);
	if (calls_differ && basis == SMI_PER_RUN && !figure)
		smi_comparison_note(
			job->comparison,
			"The numbers of calls differ, and the totals decide. If the runs "
			"are bounded by time, judge the means with --per-call.");
}

int smi_compare_add_rows(struct smi_compare_job *job)
{
	const struct selfmon_comparison *comparison = job->comparison;
	size_t common = 0;

	job->student.confidence = 1 - FALSE_ALARMS / (double)job->item_count;
	for (const struct smi_compare_item *item = job->items; item < job->items + job->item_count;
	     item++) {
		add_item(job, item);
		common += item->in_side[0] && item->in_side[1];
	}
	if (!common)
		return smi_fail(ENOENT, "the results have no benchmark or region in common");
	for (size_t i = 0; comparison->undecided == common && i < comparison->row_count; i++)
		if (comparison->rows[i].decides && comparison->rows[i].verdict == SELFMON_UNKNOWN)
			return smi_fail(ENODATA, "no %.100s can be compared (%.100s: %s)",
					job->metrics->name, comparison->rows[i].name,
					comparison->rows[i].remark ? comparison->rows[i].remark
								   : "no value");
	return 0;
}
