/* SPDX-License-Identifier: MIT */
/* Comparing separate runs: which rows there are, and which of them decide. */
#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "compare/sides.h"
#include "result/result.h"

#define DEFAULT_NOISE 0.05
#define FALSE_ALARMS 0.02 /* for all subjects together */
#define SLOWER_CPU 0.03
#define P99_CALLS 100     /* with fewer, p99 is shown only if it is asked for */
#define MIN_CPU_SHARE 0.1 /* of the wall time, below which a subject mostly sleeps */

struct item {
	const char *name;
	struct smi_subject *in_run;
	bool in_side[2];
};

struct metric {
	const char *name;
	struct smi_quantity in_run[SMI_MAX_RUNS];
	bool decides;
	const char *difference; /* why it gets no verdict, or NULL */
};

struct job {
	struct selfmon_compare_opts opts;
	struct selfmon_comparison *comparison;
	struct smi_arena *arena;
	struct smi_text text;                            /* for a path or a message */
	const struct selfmon_result *runs[SMI_MAX_RUNS]; /* the old, then the new */
	size_t old_count, count;
	struct smi_index index;
	struct item *items;
	size_t item_count;
	struct metric *metrics;
	size_t metric_count;
	struct smi_student student;
};

static int add_subject(struct job *job, size_t run, const char *name, struct smi_subject subject)
{
	size_t place = smi_index_place(&job->index, !subject.region, name, job->item_count);
	struct item *item;

	if (place == job->item_count &&
	    (item = SMI_APPEND(job->arena, job->items, job->item_count))) {
		item->name = smi_arena_copy(job->arena, name);
		item->in_run = smi_arena_alloc(job->arena, job->count, sizeof(subject));
	}
	if (place >= job->item_count || !job->items[place].in_run)
		return smi_fail(ENOMEM, "cannot compare the results: %m");
	item = &job->items[place];
	if (item->in_run[run].benchmark || item->in_run[run].region)
		return smi_fail(EINVAL, "one result has \"%.100s\" twice", name);
	item->in_run[run] = subject;
	item->in_side[run >= job->old_count] = true;
	return 0;
}

static int add_subjects(struct job *job, size_t run)
{
	const struct selfmon_result *result = job->runs[run];
	int error = smi_tree_check(result, &result->tree);

	for (size_t i = 0; !error && i < result->benchmark_count; i++)
		error = add_subject(job, run, smi_or_empty(result->benchmarks[i].name),
				    (struct smi_subject){ .benchmark = &result->benchmarks[i] });
	for (size_t i = 0; !error && i < result->tree.count; i++) {
		smi_put_path(&job->text, &result->tree, i);
		error = add_subject(job, run, smi_text_take(&job->text),
				    (struct smi_subject){ .region = &result->tree.regions[i] });
	}
	return error;
}

/* Returns the first run that lacks the metric, or job->count. */
static size_t add_metric(struct job *job, const char *name, bool decides)
{
	struct metric metric = { .name = name, .decides = decides }, *added;
	const struct smi_quantity *first = metric.in_run;

	for (size_t run = 0; run < job->count; run++) {
		struct smi_quantity *own = &metric.in_run[run];

		if (smi_quantity_find(own, job->runs[run], name))
			return run;
		if (!metric.difference)
			metric.difference = smi_quantity_difference(own, first);
	}
	if (first->use.metric && !first->use.metric->better)
		return job->count;
	added = SMI_APPEND(job->arena, job->metrics, job->metric_count);
	if (added)
		*added = metric;
	return job->count;
}

static const char *default_metric(const struct selfmon_result *run)
{
	if (!run->event_count || !smi_same_text(run->events->source, SELFMON_FROM_CALLGRIND))
		return SELFMON_WALL_TIME;
	return smi_or_empty(run->events->name);
}

static int choose_metrics(struct job *job)
{
	const char *chosen = job->opts.metric ? job->opts.metric : default_metric(job->runs[0]);
	size_t lacking = add_metric(job, chosen, true);
	const struct selfmon_result *first = job->runs[0], *last = job->runs[job->count - 1];
	const struct selfmon_metric *derived;

	if (lacking < job->count) {
		const struct selfmon_result *run = job->runs[lacking];

		for (size_t i = 0; i < run->event_count && i < 12; i++)
			smi_putf(&job->text, "%s%.40s", i ? ", " : "",
				 smi_or_empty(run->events[i].name));
		return smi_fail(ENOENT, "%s result has no \"%.100s\"; its events are: %s",
				lacking < job->old_count ? "an old" : "a new", chosen,
				smi_text_take(&job->text));
	}
	if (!job->metric_count)
		return smi_fail(EINVAL, "more %s is neither better nor worse", chosen);
	if (job->opts.metric)
		return 0;
	for (enum smi_figure figure = SMI_CALLS; first->tree.count && figure < SMI_FIGURES;
	     figure++)
		add_metric(job, smi_figure_names[figure], false);
	for (size_t i = 0; i < first->event_count + last->event_count; i++) {
		bool old = i < first->event_count;
		const char *name = smi_or_empty(old ? first->events[i].name
						    : last->events[i - first->event_count].name);

		if (strcmp(name, chosen) != 0 &&
		    (old || selfmon_result_find_event(first, name) < 0) &&
		    add_metric(job, name, false) < job->count)
			smi_comparison_note(job->comparison, "Not every run counted %.100s.", name);
	}
	for (size_t i = 0; (derived = selfmon_metric_at(i)); i++)
		if (selfmon_result_find_event(first, derived->name) < 0)
			add_metric(job, derived->name, false);
	return 0;
}

static bool is_present(const struct smi_subject *subject)
{
	return subject->benchmark || subject->region;
}

static bool is_region(const struct job *job, const struct item *item)
{
	for (size_t run = 0; run < job->count; run++)
		if (item->in_run[run].region)
			return true;
	return false;
}

/* Returns the least of an amount in any run. It stores whether the runs differ in it. */
static double least_amount(const struct job *job, const struct item *item, enum smi_basis basis,
			   bool *differs)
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
static enum smi_basis basis_of(const struct job *job, const struct item *item)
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

static struct smi_side gather(const struct job *job, const struct item *item,
			      const struct metric *metric, enum smi_basis basis, size_t first,
			      size_t end)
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
static const char *failure_of(const struct item *item, size_t first, size_t end)
{
	for (const struct smi_subject *at = item->in_run + first; at < item->in_run + end; at++)
		if (at->benchmark && at->benchmark->error && !at->benchmark->skipped)
			return at->benchmark->error;
	return NULL;
}

static struct selfmon_comparison_row make_row(struct job *job, const struct item *item,
					      const struct metric *metric, enum smi_basis basis)
{
	static const char *const bases[] = { "run", "call", "iteration", "item", "byte" };
	struct smi_side old = gather(job, item, metric, basis, 0, job->old_count);
	struct smi_side new = gather(job, item, metric, basis, job->old_count, job->count);
	const struct selfmon_metric *derived = metric->in_run->use.metric;
	double slower = old.all.pace > 0 && new.all.pace > 0 ? new.all.pace / old.all.pace - 1 : 0;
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
	    slower * copysign(1, row.change) > SLOWER_CPU)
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
static bool shows_hidden_cost(const struct job *job, const struct selfmon_comparison_row *row,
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

static bool is_worth_a_row(const struct job *job, const struct item *item, enum smi_figure figure,
			   enum smi_basis usual)
{
	bool differs;

	if (figure == SMI_CALLS || !figure)
		return !figure || is_region(job, item);
	if (figure == SMI_TOTAL)
		return is_region(job, item) && usual != SMI_PER_RUN;
	return (figure == SMI_P99 || usual != SMI_PER_CALL) &&
	       least_amount(job, item, SMI_PER_CALL, &differs) >=
		       (figure == SMI_P99 ? P99_CALLS : 2);
}

static void add_further_rows(struct job *job, const struct item *item, enum smi_basis basis,
			     const struct selfmon_comparison_row *first)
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

static void add_item(struct job *job, const struct item *item)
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

static int add_rows(struct job *job)
{
	const struct selfmon_comparison *comparison = job->comparison;
	size_t common = 0;

	job->student.confidence = 1 - FALSE_ALARMS / (double)job->item_count;
	for (const struct item *item = job->items; item < job->items + job->item_count; item++) {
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

static int compare(struct job *job)
{
	int error = 0;

	for (size_t run = 0; !error && run < job->count; run++) {
		smi_compare_machines(job->comparison, job->runs[0], job->runs[run]);
		error = add_subjects(job, run);
	}
	if (!error && !job->item_count)
		error = smi_fail(ENODATA, "the results have no benchmarks and no regions");
	if (!error)
		error = choose_metrics(job);
	if (!error)
		error = add_rows(job);
	if (job->count - 2 < SMI_MIN_FREEDOM &&
	    !strcmp(default_metric(job->runs[0]), SELFMON_WALL_TIME))
		smi_comparison_note(job->comparison,
				    "The drift between runs was estimated. Three runs a side "
				    "would measure it.");
	smi_index_free(&job->index);
	return error;
}

int selfmon_compare(struct selfmon_comparison **out, const struct selfmon_result *const *old_runs,
		    size_t old_count, const struct selfmon_result *const *new_runs,
		    size_t new_count, const struct selfmon_compare_opts *opts)
{
	struct job job = { .old_count = old_count, .count = old_count + new_count };
	int error = smi_copy_options(&job.opts, sizeof(job.opts), opts);

	*out = NULL;
	if (error || (error = smi_compare_threshold(&job.opts.threshold)))
		return error;
	if (!isfinite(job.opts.noise))
		return smi_fail(EINVAL, "the noise is not a finite number");
	if (old_count - 1 >= SELFMON_COMPARE_MAX_RUNS || new_count - 1 >= SELFMON_COMPARE_MAX_RUNS)
		return smi_fail(EINVAL, "each side needs from 1 to %d runs",
				SELFMON_COMPARE_MAX_RUNS);
	job.opts.noise = job.opts.noise == 0 ? DEFAULT_NOISE : fmax(job.opts.noise, 0);
	memcpy(job.runs, old_runs, old_count * sizeof(*old_runs));
	memcpy(job.runs + old_count, new_runs, new_count * sizeof(*new_runs));
	error = smi_comparison_new(&job.comparison, job.opts.threshold);
	if (error)
		return error;
	job.arena = job.text.arena = smi_comparison_arena(job.comparison);
	return smi_comparison_finish(job.comparison, compare(&job), out);
}
