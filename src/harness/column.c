/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <stdlib.h>

#include "base/average.h"
#include "harness/column.h"
#include "result/result.h"

#define MIN_UNDISTURBED 3

/* Dividing by the iterations before subtracting makes 99.99999999999999 of a whole 100. */
static double without_rounding_error(double net, double raw)
{
	return fabs(net - rint(net)) < raw * 1e-13 ? rint(net) + 0.0 : net;
}

static double usual_time(const struct smi_trial *trial, double *room)
{
	const struct smi_rounds *rounds = &trial->rounds[SMI_BODY];

	for (size_t i = 0; i < rounds->count; i++)
		room[i] = smi_round_own_time(&rounds->items[i], 0);
	return smi_median(room, rounds->count);
}

static void gather(struct smi_column *out, const struct smi_trial *trial, size_t column, size_t row,
		   bool all)
{
	size_t cell = row * trial->run->layout.column_count + column;
	struct smi_overhead overheads[SMI_MAX_COLUMNS];
	bool repairs = all && cell == SMI_WALL;
	double usual = repairs ? usual_time(trial, out->values) : 0;

	for (size_t lane = 0; lane < trial->state.lane_count; lane++)
		overheads[lane] = smi_trial_overhead(trial, lane, column);
	out->count = 0;
	out->loop = out->overhead = 0;
	for (size_t i = 0; i < trial->rounds[SMI_BODY].count; i++) {
		const struct smi_round *round = &trial->rounds[SMI_BODY].items[i];
		const struct smi_overhead *own = &overheads[round->lane];
		double overhead = own->loop * round->passes + round->pauses * own->pause;
		double net = (repairs ? smi_round_own_time(round, usual) : round->values[cell]) -
			     overhead;

		if (isnan(net) || (column == SMI_WALL && !trial->state.lanes[round->lane].timed) ||
		    (!all && round->disturbed))
			continue;
		out->values[out->count] = without_rounding_error(net, round->values[cell]);
		out->visits[out->count++] = round->visit;
		out->loop += (own->loop * round->passes - out->loop) / (double)out->count;
		out->overhead += (overhead - out->overhead) / (double)out->count;
	}
}

struct smi_column smi_column_take(const struct smi_trial *trial, size_t column, size_t row,
				  bool averaged)
{
	struct smi_column out = {
		.averaged = averaged,
		.values = calloc(trial->rounds[SMI_BODY].count + 1, sizeof(*out.values)),
		.visits = calloc(trial->rounds[SMI_BODY].count + 1, sizeof(*out.visits)),
	};
	bool all = averaged || trial->entry.threads > trial->run->topology.cpu_count;
	size_t undisturbed;

	if (!out.values || !out.visits) {
		trial->run->scratch.failed = true;
		return out;
	}
	gather(&out, trial, column, row, all);
	undisturbed = out.count;
	if (!all && undisturbed < MIN_UNDISTURBED) {
		gather(&out, trial, column, row, true);
		out.disturbed = out.count > undisturbed;
	}
	return out;
}

void smi_column_free(struct smi_column *column)
{
	free(column->values);
	free(column->visits);
}

size_t smi_column_changes(const struct smi_column *column)
{
	size_t changes = 0;

	for (size_t i = 1; i < column->count; i++)
		changes += column->values[i] != column->values[i - 1];
	return changes;
}

struct smi_estimate smi_column_estimate(struct smi_column *column)
{
	struct smi_estimate mean;

	for (size_t i = 0; i < column->count; i++)
		column->values[i] = fmax(column->values[i], 0);
	if (!column->averaged)
		return smi_stats_series(column->values, column->count);
	mean = smi_stats_series_mean(column->values, column->count);
	smi_stats_sort(column->values, column->count);
	return mean;
}
