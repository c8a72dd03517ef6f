/* SPDX-License-Identifier: MIT */
/* Comparing separate runs: which subjects and metrics they have. */
#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "compare/job.h"
#include "result/result.h"

#define DEFAULT_NOISE 0.05

static int add_subject(struct smi_compare_job *job, size_t run, const char *name,
		       struct smi_subject subject)
{
	size_t place = smi_index_place(&job->index, !subject.region, name, job->item_count);
	struct smi_compare_item *item;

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

static int add_subjects(struct smi_compare_job *job, size_t run)
{
	const struct selfmon_result *result = job->runs[run];
	struct smi_paths paths = { .text.arena = job->arena };
	int error = smi_tree_check(result, &result->tree);

	for (size_t i = 0; !error && i < result->benchmark_count; i++)
		error = add_subject(job, run, smi_or_empty(result->benchmarks[i].name),
				    (struct smi_subject){ .benchmark = &result->benchmarks[i] });
	for (size_t i = 0; !error && i < result->tree.count; i++)
		error = add_subject(job, run, smi_path_of(&paths, &result->tree, i),
				    (struct smi_subject){ .region = &result->tree.regions[i] });
	return error;
}

/* Returns the first run that lacks the metric, or job->count. */
static size_t add_metric(struct smi_compare_job *job, const char *name, bool decides)
{
	struct smi_compare_metric metric = { .name = name, .decides = decides }, *added;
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

static int choose_metrics(struct smi_compare_job *job)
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

static int compare(struct smi_compare_job *job)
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
		error = smi_compare_add_rows(job);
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
	struct smi_compare_job job = { .old_count = old_count, .count = old_count + new_count };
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
