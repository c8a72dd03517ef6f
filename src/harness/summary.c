/* SPDX-License-Identifier: MIT */
/* Turning a trial into a benchmark of the result, with its warnings. */
#include <math.h>

#include "compare/compare.h"
#include "harness/column.h"
#include "result/result.h"
#include "write/write.h"

void smi_figure_add(struct selfmon_result *result, struct selfmon_result_benchmark *entry,
		    const char *name, double value)
{
	struct selfmon_result_figure *figure =
		isfinite(value) ? SELFMON_RESULT_APPEND(result, entry->figures, entry->figure_count)
				: NULL;

	if (figure)
		*figure = (struct selfmon_result_figure){ .name = name, .value = value };
}

static void warn(struct smi_trial *trial, const char *sentence)
{
	const char *earlier = trial->entry.warning;

	trial->entry.warning =
		selfmon_result_printf(trial->run->result, "%s%s%s", smi_or_empty(earlier),
				      earlier ? " " : "", smi_or_empty(sentence));
}

static void add_event_figure(struct smi_trial *trial, size_t column, const char *what, double value)
{
	struct selfmon_result *result = trial->run->result;

	smi_figure_add(result, &trial->entry,
		       selfmon_result_printf(result, "%s %s", result->events[column].name, what),
		       value);
}

static void add_threads(struct smi_trial *trial, size_t column)
{
	for (unsigned thread = 0; thread < trial->entry.threads; thread++) {
		struct smi_column own = smi_column_take(trial, column, thread + 1);

		add_event_figure(trial, column,
				 smi_arena_printf(&trial->run->scratch, "in thread %u", thread),
				 smi_column_estimate(&own).value);
		smi_column_free(&own);
	}
}

/* A median hides a cost that only a few rounds have, such as the growth of a vector. */
static void add_mean(struct smi_trial *trial, size_t column, const struct smi_column *sorted)
{
	struct selfmon_result *result = trial->run->result;
	const struct selfmon_result_event *event = &result->events[column];
	double median = trial->entry.series[column].median, mean = 0, high = 0;

	for (size_t i = 0; i < sorted->count; i++) {
		mean += sorted->values[i] / (double)sorted->count;
		high += sorted->values[i] > 3 * (median + sorted->overhead);
	}
	add_event_figure(trial, column, "mean", mean);
	if (high < 4 || mean < 2 * median || (column != SMI_WALL && median > 0) ||
	    high < (double)sorted->count / 50)
		return;
	warn(trial,
	     selfmon_result_printf(result, "A few rounds have most of the %s: the mean is %s.",
				   event->name,
				   smi_human(mean * smi_event_scale(event), event->unit).text));
}

static void add_pace(struct smi_trial *trial)
{
	size_t count = trial->rounds.count;
	double *paces = smi_arena_alloc(&trial->run->scratch, count, sizeof(*paces));

	if (!paces)
		return;
	for (size_t i = 0; i < count; i++)
		paces[i] = trial->rounds.items[i].pace;
	smi_stats_sort(paces, count);
	trial->entry.pace_ns = count ? smi_stats_quantile(paces, count, 0.5) : 0;
}

/*
 * Time cannot tell a body of one cycle from an empty one, so instructions decide where they are
 * counted.
 */
static void check_body(struct smi_trial *trial, size_t column, const struct smi_column *sorted)
{
	double low = smi_stats_quantile(sorted->values, sorted->count, 0.2);

	if (column == SMI_WALL)
		trial->entry.optimized_away =
			low < 0.5 * sorted->loop + 0.05 * (sorted->overhead - sorted->loop);
	else if ((int)column == trial->run->layout.instructions)
		trial->entry.optimized_away = trial->entry.series[column].median < 0.5;
}

static void check_rounds(struct smi_trial *trial, const struct smi_column *wall)
{
	bool own = smi_trial_switches_itself(trial);

	for (size_t i = 0; !own && !wall->disturbed && i < trial->rounds.count; i++)
		trial->entry.discarded +=
			trial->rounds.items[i].blocked || trial->rounds.items[i].disturbed;
	if (trial->entry.threads > trial->run->topology.cpu_count)
		warn(trial, "It has more threads than CPUs, so no round was discarded.");
	else if (own)
		warn(trial, "It blocks, so no round was discarded.");
	if (wall->disturbed)
		warn(trial, "Nearly every round was preempted, so none was discarded, and the wall "
			    "time includes other work.");
	if (wall->count < SMI_MIN_ROUNDS)
		warn(trial, "It has too few rounds for a 95% interval; give it more --time.");
}

static void add_series(struct smi_trial *trial, size_t index, struct smi_column *column)
{
	struct selfmon_result_series *series = &trial->entry.series[index];
	struct selfmon_result *result = trial->run->result;
	struct smi_estimate estimate;

	series->rounds = selfmon_result_alloc(result, column->count, sizeof(*series->rounds));
	for (; series->rounds && series->round_count < column->count; series->round_count++)
		series->rounds[series->round_count] = fmax(column->values[series->round_count], 0);
	estimate = smi_column_estimate(column);
	series->median = estimate.value;
	series->low = estimate.low;
	series->high = estimate.high;
	if (index == SMI_WALL)
		check_rounds(trial, column);
	check_body(trial, index, column);
	add_mean(trial, index, column);
	series->subtracted = column->overhead;
	if (trial->entry.threads > 1)
		add_threads(trial, index);
}

static void add_column(struct smi_trial *trial, size_t index)
{
	struct selfmon_result_series *series = &trial->entry.series[index];
	struct smi_column column;

	series->status = trial->run->layout.statuses[index];
	if (series->status != SELFMON_EXACT)
		return;
	column = smi_column_take(trial, index, 0);
	if (column.count) {
		add_series(trial, index, &column);
	} else {
		series->status = SELFMON_NOT_COUNTED;
		trial->run->result->events[index].reason =
			"other events held the counters in every round";
	}
	smi_column_free(&column);
}

struct selfmon_result_benchmark *smi_trial_summarize(struct smi_trial *trial)
{
	struct selfmon_result *result = trial->run->result;
	struct selfmon_result_benchmark *entry = &trial->entry, *added;

	if (!entry->error) {
		entry->iterations = trial->iterations;
		entry->series =
			selfmon_result_alloc(result, result->event_count, sizeof(*entry->series));
		for (size_t i = 0; entry->series && i < result->event_count; i++)
			add_column(trial, i);
		add_pace(trial);
	}
	if (trial->cold)
		entry->label = selfmon_result_printf(result, "%s%scold", smi_or_empty(entry->label),
						     entry->label ? ", " : "");
	added = SELFMON_RESULT_APPEND(result, result->benchmarks, result->benchmark_count);
	if (added)
		*added = *entry;
	return added;
}
