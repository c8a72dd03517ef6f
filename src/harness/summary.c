/* SPDX-License-Identifier: MIT */
/* Turning a trial into a benchmark of the result, with its warnings. */
#include <errno.h>
#include <math.h>

#include "base/average.h"
#include "base/error.h"
#include "harness/column.h"
#include "result/result.h"

void smi_figure_add(struct selfmon_result *result, struct selfmon_result_benchmark *entry,
		    const char *name, double value)
{
	struct selfmon_result_figure *figure =
		isfinite(value) ? SELFMON_RESULT_APPEND(result, entry->figures, entry->figure_count)
				: NULL;

	if (figure)
		*figure = (struct selfmon_result_figure){ .name = name, .value = value };
}

void smi_trial_warn(struct smi_trial *trial, const char *sentence)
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

static void add_threads(struct smi_trial *trial, size_t column, bool averaged)
{
	for (unsigned thread = 0; thread < trial->entry.threads; thread++) {
		struct smi_column own = smi_column_take(trial, column, thread + 1, averaged);

		add_event_figure(trial, column,
				 smi_arena_printf(&trial->run->scratch, "in thread %u", thread),
				 smi_column_estimate(&own).value);
		smi_column_free(&own);
	}
}

/* A count that most rounds lack, such as the faults of a growing vector, has a median of 0. */
static bool is_hidden_by_median(const struct smi_column *column)
{
	size_t zeroes = 0, others;

	for (size_t i = 0; i < column->count; i++)
		zeroes += column->values[i] <= 0;
	others = column->count - zeroes;
	return column->overhead == 0 && zeroes >= others && others >= 4 &&
	       others >= column->count / 50;
}

static void add_pace(struct smi_trial *trial)
{
	size_t count = trial->rounds[SMI_BODY].count;
	double *paces = smi_arena_alloc(&trial->run->scratch, count, sizeof(*paces));

	if (!paces)
		return;
	for (size_t i = 0; i < count; i++)
		paces[i] = trial->rounds[SMI_BODY].items[i].pace;
	trial->entry.pace_ns = count ? smi_median(paces, count) : 0;
}

/*
 * Time cannot tell a body of one cycle from an empty one, so instructions decide where they are
 * counted. Slow rounds show a rare cost only if they add more than the loop takes, since a busy
 * core can double an empty loop.
 */
static void check_body(struct smi_trial *trial, size_t column, const struct smi_column *sorted)
{
	double low = smi_stats_quantile(sorted->values, sorted->count, 0.2);

	if (trial->state.remarks.manual)
		return;
	if (column == SMI_WALL)
		trial->entry.optimized_away =
			low < 0.5 * sorted->loop + 0.05 * (sorted->overhead - sorted->loop) &&
			(!trial->entry.averaged ||
			 smi_mean(sorted->values, sorted->count) < sorted->loop);
	else if ((int)column == trial->run->layout.instructions)
		trial->entry.optimized_away = trial->entry.series[column].median < 0.5;
}

static void warn_of_body(struct smi_trial *trial)
{
	if (trial->entry.averaged)
		smi_trial_warn(trial, "Its figures are means, as a median would miss the slow "
				      "iterations that some rounds have.");
	if (trial->state.threaded)
		smi_trial_warn(
			trial,
			"Other threads ran beside it, so it was not pinned. The events "
			"are those of the calling thread alone, and " SMI_PROCESS_TIME_COUNTER
			" is of all threads.");
	if (trial->entry.threads > trial->run->topology.cpu_count)
		smi_trial_warn(trial, "It has more threads than CPUs, so no round was discarded.");
}

static void check_rounds(struct smi_trial *trial, const struct smi_column *wall)
{
	const struct smi_rounds *rounds = &trial->rounds[SMI_BODY];
	bool keeps_all = wall->averaged || wall->disturbed ||
			 trial->entry.threads > trial->run->topology.cpu_count;

	for (size_t i = 0; !keeps_all && i < rounds->count; i++)
		trial->entry.discarded += rounds->items[i].disturbed;
	warn_of_body(trial);
	if (wall->disturbed)
		smi_trial_warn(trial,
			       "Nearly every round was preempted, so none was discarded. Its waits "
			       "for a CPU are left out, except in rounds that also blocked.");
	if (wall->count < SMI_MIN_ROUNDS)
		smi_trial_warn(trial,
			       "It has too few rounds for a 95% interval; give it more --time.");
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
	add_event_figure(trial, index, "mean", smi_mean(column->values, column->count));
	series->subtracted = column->overhead;
	if (trial->entry.threads > 1)
		add_threads(trial, index, column->averaged);
}

static void add_column(struct smi_trial *trial, size_t index)
{
	struct selfmon_result_series *series = &trial->entry.series[index];
	struct smi_column column;

	series->status = trial->run->layout.statuses[index];
	if (series->status != SELFMON_EXACT)
		return;
	column = smi_column_take(trial, index, 0, trial->entry.averaged);
	/* One or two stray counts, as from a page that the kernel took away, are not the body's. */
	if (index != SMI_WALL && !smi_column_varies(&column) && smi_column_changes(&column) <= 4)
		column.averaged = false;
	else if (!column.averaged && index != SMI_WALL && is_hidden_by_median(&column)) {
		column.averaged = true;
		smi_trial_warn(
			trial,
			smi_arena_printf(&trial->run->scratch,
					 "A few rounds have all the %s, so that figure is a mean.",
					 trial->run->result->events[index].name));
	}
	if (column.count) {
		add_series(trial, index, &column);
	} else {
		series->status = SELFMON_NOT_COUNTED;
		trial->run->result->events[index].reason =
			"other events held the counters in every round";
	}
	smi_column_free(&column);
}

static void add_to_label(struct selfmon_result *result, struct selfmon_result_benchmark *entry,
			 const char *words)
{
	entry->label = selfmon_result_printf(result, "%s%s%s", smi_or_empty(entry->label),
					     entry->label ? ", " : "", words);
}

void smi_trial_describe(struct smi_trial *trial)
{
	struct smi_column wall;

	if (trial->entry.error || !trial->state.lane_count)
		return;
	wall = smi_column_take(trial, SMI_WALL, 0, false);
	smi_stats_sort(wall.values, wall.count);
	check_body(trial, SMI_WALL, &wall);
	smi_column_free(&wall);
	warn_of_body(trial);
}

int smi_fail_for(const struct selfmon_result_benchmark *entry)
{
	return smi_fail(ECANCELED, "%s %s: %s", entry->name,
			entry->skipped ? "was skipped" : "failed", entry->error);
}

struct selfmon_result_benchmark *smi_trial_summarize(struct smi_trial *trial)
{
	struct selfmon_result *result = trial->run->result;
	struct selfmon_result_benchmark *entry = &trial->entry, *added;

	if (!entry->error) {
		entry->iterations = trial->state.iterations;
		entry->series =
			selfmon_result_alloc(result, result->event_count, sizeof(*entry->series));
		for (size_t i = 0; entry->series && i < result->event_count; i++)
			add_column(trial, i);
		add_pace(trial);
	}
	smi_remarks_apply(&trial->state.remarks, result, entry,
			  entry->series ? entry->series->median : NAN);
	if (trial->cold)
		add_to_label(result, entry, "cold");
	if (trial->state.remarks.manual && !strstr(entry->name, "/manual_time"))
		add_to_label(result, entry, "manual time");
	added = SELFMON_RESULT_APPEND(result, result->benchmarks, result->benchmark_count);
	if (added)
		*added = *entry;
	return added;
}
