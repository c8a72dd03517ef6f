/* SPDX-License-Identifier: MIT */
/* Figures that follow from the measure of one event in one region. */
#include <math.h>

#include "result/bucket.h"
#include "result/model.h"

double selfmon_measure_total(const struct selfmon_result_measure *measure)
{
	return smi_has_value(measure->status) ? (double)smi_measure_count(measure) : NAN;
}

static double less(double value, double overhead)
{
	return value < overhead ? 0 : value - overhead;
}

double selfmon_measure_net(const struct selfmon_result_measure *measure)
{
	return less(selfmon_measure_total(measure), measure->overhead);
}

uint64_t smi_nearest_count(double value)
{
	if (value >= 0x1p64)
		return SELFMON_NO_VALUE - 1;
	return value > 0 ? (uint64_t)round(value) : 0;
}

static double scale_of(const struct selfmon_result_measure *measure)
{
	return selfmon_measure_total(measure) / (double)(measure->sum ? measure->sum : 1);
}

double smi_measure_scaled_self(const struct selfmon_result_measure *measure)
{
	return (double)measure->self * scale_of(measure);
}

void smi_measure_set_scaled_self(struct selfmon_result_measure *measure, double scaled)
{
	if (scale_of(measure) > 0)
		measure->self = smi_nearest_count(scaled / scale_of(measure));
}

double selfmon_measure_self_net(const struct selfmon_result_measure *measure)
{
	return less(smi_measure_scaled_self(measure), measure->self_overhead);
}

bool selfmon_measure_in_noise(const struct selfmon_result_measure *measure)
{
	return measure->noise > 0 && selfmon_measure_net(measure) <= measure->noise;
}

void selfmon_bucket_range(unsigned index, uint64_t *low, uint64_t *high)
{
	if (index >= SMI_BUCKETS)
		index = SMI_BUCKETS - 1;
	*low = smi_bucket_low(index);
	*high = *low + (smi_bucket_width(index) - 1);
}

uint64_t smi_bucket_middle(const struct selfmon_result_measure *measure, unsigned index)
{
	uint64_t low, high, middle;

	selfmon_bucket_range(index, &low, &high);
	middle = low + (high - low) / 2;
	return smi_least(middle > measure->min ? middle : measure->min, measure->max);
}

double selfmon_measure_percentile(const struct selfmon_result_measure *measure, double percent)
{
	double total = 0, seen = 0, rank;
	size_t at = 0;

	for (size_t i = 0; i < measure->bucket_count; i++)
		total += (double)measure->buckets[i].count;
	if (!smi_has_value(measure->status) || total <= 0)
		return NAN;
	/* The nearest rank. The first and the last are known exactly. */
	rank = ceil(total * percent / 100 - 1e-9);
	if (rank >= total)
		return (double)measure->max;
	if (rank <= 1)
		return (double)measure->min;
	for (; at + 1 < measure->bucket_count; at++) {
		seen += (double)measure->buckets[at].count;
		if (seen >= rank)
			break;
	}
	return (double)smi_bucket_middle(measure, measure->buckets[at].index);
}
