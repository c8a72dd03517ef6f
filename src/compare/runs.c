/* SPDX-License-Identifier: MIT */
/*
 * Comparing separate runs. The rounds of one run share its addresses and its moment in time, so
 * they vary less than runs do. The variation between runs is measured if there are enough of them,
 * and is otherwise assumed.
 */
#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "compare/observe.h"
#include "result/result.h"

#define DEFAULT_NOISE 0.05
#define MIN_FREEDOM 3     /* runs beyond the first of each side, to measure the drift */
#define FALSE_ALARMS 0.02 /* for all subjects together */
#define SLOWER_CPU 0.03
#define MIN_CPU_SHARE 0.1 /* of the wall time, below which a subject mostly sleeps */
#define MAX_RUNS (2 * SELFMON_COMPARE_MAX_RUNS)

struct item {
	const char *name;
	struct smi_subject *in_run;
	bool in_side[2];
};

struct metric {
	const char *name;
	struct smi_quantity in_run[MAX_RUNS];
	bool decides;
	const char *difference; /* why it gets no verdict, or NULL */
};

struct job {
	struct selfmon_compare_opts opts;
	struct selfmon_comparison *comparison;
	struct smi_arena *arena;
	struct smi_text text;                        /* for a path or a message */
	const struct selfmon_result *runs[MAX_RUNS]; /* the old, then the new */
	size_t old_count, count;
	struct smi_index index;
	struct item *items;
	size_t item_count;
	struct metric *metrics;
	size_t metric_count;
	double student[MAX_RUNS]; /* by degrees of freedom; 0 until needed */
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

static int choose_metrics(struct job *job)
{
	const char *chosen = job->opts.metric ? job->opts.metric : SELFMON_WALL_TIME;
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

/* The runs of one side together. */
struct side {
	size_t count;
	double squares; /* of the deviations from all.value */
	struct smi_observation all;
};

static struct side gather(const struct job *job, const struct item *item,
			  const struct metric *metric, size_t first, size_t end)
{
	struct side side = { .all = { .low = INFINITY, .high = -INFINITY } };

	for (size_t run = first; run < end; run++) {
		const struct smi_subject *subject = &item->in_run[run];
		struct smi_observation seen;
		double deviation;

		if (!subject->benchmark && !subject->region)
			continue;
		seen = smi_observe(&metric->in_run[run], subject, job->opts.noise);
		side.all.remark = seen.remark ? seen.remark : side.all.remark;
		if (!isfinite(seen.value))
			continue;
		deviation = seen.value - side.all.value;
		side.all.value += deviation / (double)++side.count;
		side.squares += deviation * (seen.value - side.all.value);
		side.all.mean += (seen.mean - side.all.mean) / (double)side.count;
		side.all.pace = fmax(side.all.pace, seen.pace);
		side.all.low = fmin(side.all.low, seen.low);
		side.all.high = fmax(side.all.high, seen.high);
		side.all.drift = fmax(side.all.drift, seen.drift);
		side.all.resolution = fmax(side.all.resolution, seen.resolution);
	}
	if (!side.count)
		side.all.value = NAN;
	return side;
}

static struct smi_estimate difference(struct job *job, const struct side *old,
				      const struct side *new)
{
	double value = new->all.value - old->all.value, reach;
	double resolution = fmax(old->all.resolution, new->all.resolution);
	unsigned freedom = (unsigned)(old->count + new->count - 2);

	if (freedom < MIN_FREEDOM) {
		/* A slower CPU explains a slower benchmark, but not a faster one. */
		double explained = old->all.pace > 0 && new->all.pace > 0
					   ? old->all.value *(new->all.pace / old->all.pace - 1)
					   : 0;

		/*
		 * Noise only makes a run slower, so the faster side's drift is what could close the
		 * gap.
		 */
		reach = resolution + (value > 0 ? old->all.drift : new->all.drift);
		return (struct smi_estimate){
			value, new->all.low - old->all.high - reach - fmax(explained, 0),
			new->all.high - old->all.low + reach - fmin(explained, 0)
		};
	}
	if (job->student[freedom] == 0)
		job->student[freedom] =
			smi_stats_student(1 - FALSE_ALARMS / (double)job->item_count, freedom);
	reach = resolution +
		job->student[freedom] * sqrt((old->squares + new->squares) / freedom *
					     (1 / (double)old->count + 1 / (double)new->count));
	return (struct smi_estimate){ value, value - reach, value + reach };
}

/* A slowdown can be hidden in the wall time by waits for a CPU, or by taking the median. */
static bool shows_what_wall_time_hid(const struct selfmon_comparison_row *row,
				     const struct selfmon_comparison_row *wall)
{
	return row->verdict == SELFMON_WORSE && !strcmp(row->metric, SMI_CPU_TIME_EVENT) &&
	       wall->verdict == SELFMON_SAME && row->old_value >= MIN_CPU_SHARE * wall->old_value;
}

/* first_row is the item's, which is that of wall time if there are several. */
static void add_row(struct job *job, const struct item *item, const struct metric *metric,
		    size_t first_row)
{
	struct side old = gather(job, item, metric, 0, job->old_count);
	struct side new = gather(job, item, metric, job->old_count, job->count);
	const struct selfmon_metric *derived = metric->in_run->use.metric;
	struct selfmon_comparison_row row = { item->name,
					      metric->name,
					      smi_quantity_unit(metric->in_run),
					      old.all.value,
					      new.all.value,
					      NAN,
					      NAN,
					      NAN,
					      .decides = metric->decides,
					      .remark = new.all.remark ? new.all.remark
								       : old.all.remark };

	if (metric->difference) {
		row.remark = metric->difference;
	} else if (old.count && new.count) {
		struct smi_estimate change = difference(job, &old, &new);

		row.change = smi_relative(change.value, row.old_value);
		row.low = fmax(smi_relative(change.low, row.old_value), -1);
		row.high = smi_relative(change.high, row.old_value);
		/* Relative to a value of 0, any allowance for noise would be infinite. */
		if (row.old_value == 0 && row.new_value == 0)
			row.low = row.high = 0;
	}
	smi_comparison_judge(job->comparison, &row, derived ? derived->better : -1);
	if (row.verdict == SELFMON_SAME && fabs(row.change) > SLOWER_CPU && old.all.pace > 0 &&
	    new.all.pace > 0 &&
	    (new.all.pace / old.all.pace - 1) * copysign(1, row.change) > SLOWER_CPU)
		row.remark = row.change > 0 ? "the CPU was slower" : "the CPU was faster";
	if (row.verdict == SELFMON_SAME && new.all.mean > 2 * old.all.mean)
		row.remark = "but the mean has more than doubled";
	if (!item->in_side[0] || !item->in_side[1])
		row.verdict = item->in_side[0] ? SELFMON_REMOVED : SELFMON_ADDED;
	if (first_row < job->comparison->row_count &&
	    shows_what_wall_time_hid(&row, &job->comparison->rows[first_row])) {
		row.decides = true;
		row.remark = "counts as a regression";
	}
	smi_comparison_add(job->comparison, &row);
}

static int add_rows(struct job *job)
{
	const struct selfmon_comparison *comparison = job->comparison;
	size_t common = 0;

	for (const struct item *item = job->items; item < job->items + job->item_count; item++) {
		bool both = item->in_side[0] && item->in_side[1];
		size_t first_row = comparison->row_count;

		for (size_t i = 0; i < (both ? job->metric_count : 1); i++)
			add_row(job, item, &job->metrics[i], first_row);
		common += both;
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
	if (job->count - 2 < MIN_FREEDOM)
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
