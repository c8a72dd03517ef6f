/* SPDX-License-Identifier: MIT */
/* Copies one node, and works out a region's figures from the copy. */
#include "region/copy.h"

#include <math.h>

#include "base/count.h"

enum {
	SPINS = 200,
	RING_RECORD_NS = 350 /* what the kernel takes to note one fault in a ring */
};

/* A 95% interval reaches this many standard errors to each side. */
#define STANDARD_ERRORS 1.96

uint64_t smi_steps_at(const uint64_t *steps)
{
	uint64_t value;

	smi_copy_words(&value, steps, sizeof(value));
	smi_arch_fence();
	return value;
}

/* It never yields, as that would wait for every busy thread of the program to have its turn. */
bool smi_try_again(int tries)
{
	return tries < SPINS;
}

/*
 * Only the part that every call changes is copied here. It is small enough to be copied between two
 * calls.
 */
void smi_copy_node(struct smi_node_copy *copy, const struct smi_node *from)
{
	struct smi_node *to = copy->node;
	struct smi_node_rest *rest = (struct smi_node_rest *)((char *)to + smi_node_bytes());
	size_t busy = sizeof(*to) + (1 + smi_config.hardware_count) * sizeof(struct smi_series);
	uint64_t rest_steps, steps;
	int tries = 0;

	do {
		rest_steps = smi_steps_at(&from->rest->steps);
		smi_copy_words(rest, from->rest, smi_rest_bytes());
		smi_copy_words(to, from, smi_node_bytes());
		if (rest->sampling)
			smi_copy_words(copy->sampling, rest->sampling, smi_sampling_bytes());
		do {
			steps = smi_steps_at(&from->steps);
			smi_copy_words(to, from, busy);
			smi_arch_fence();
		} while ((steps % 2 || steps != smi_steps_at(&from->steps)) &&
			 smi_try_again(tries++));
	} while ((rest_steps % 2 || rest_steps != smi_steps_at(&from->rest->steps)) &&
		 smi_try_again(tries++));
	to->rest = rest;
	copy->source = from;
	copy->has_open = false;
}

/*
 * The calls that were made while the region was being sampled are taken to have the weighted mean
 * of those among them that were measured. If too few were, the mean of all measured calls has to
 * do.
 */
static void estimate_skipped(struct selfmon_result_measure *measure,
			     const struct smi_node_copy *from, size_t slot)
{
	const struct smi_sampling *sampling = from->sampling;
	const struct smi_moments *sums = &sampling->slots[slot];
	double sum = (double)measure->sum, calls = sampling->calls + (double)from->node->skipped;
	double scale = sum > 0 ? (double)measure->estimate / sum : 1, mean, variance;

	if (sampling->calls > 1) {
		mean = sums->wx / sampling->w;
		variance = sums->vxx - 2 * mean * sums->vx + mean * mean * sampling->v;
		measure->margin = STANDARD_ERRORS * sqrt(fmax(variance, 0)) * calls / sampling->w;
	} else {
		mean = 2 * sum / (double)from->node->steps;
		measure->margin = calls * (double)(measure->max - measure->min);
	}
	measure->estimate = (uint64_t)(scale * fmax(sum - sums->x + mean * calls, sum));
	measure->margin *= scale;
	measure->status = smi_worse(measure->status, SELFMON_SAMPLED);
}

static void copy_measure(const struct smi_copy *copy, struct selfmon_result_measure *measure,
			 const struct smi_node_copy *from, size_t slot)
{
	const struct smi_node *node = from->node;
	const struct smi_series *quiet = &node->series[SMI_QUIET];
	const struct smi_series *loud = &node->series[smi_series_of(slot)];
	const struct smi_slot *own = &node->rest->slots[slot];
	bool clock = smi_config.is_clock[slot];
	bool has_zeros = !clock && !smi_is_hardware(slot) && quiet->min <= quiet->max;
	struct selfmon_count count = { .value = loud->sum + (clock ? quiet->sum : 0),
				       .enabled_ns = own->enabled + quiet->sum,
				       .running_ns = own->running + quiet->sum };

	smi_count_scale(&count);
	measure->status =
		smi_worse(count.status, smi_worse(own->failure, copy->facts->tracks[slot].absent));
	if (!smi_has_value(measure->status) || node->steps < 2)
		return;
	measure->sum = count.value;
	measure->estimate = count.estimate;
	measure->self =
		smi_growth(loud->nested.settled + (clock ? quiet->nested.settled : 0), count.value);
	measure->max = clock && quiet->max > loud->max ? quiet->max : loud->max;
	measure->min = has_zeros ? 0 : clock && quiet->min < loud->min ? quiet->min : loud->min;
	measure->min = measure->min < measure->max ? measure->min : measure->max;
	if (slot && node->rest->shared)
		measure->status = smi_worse(measure->status, SELFMON_SHARED);
	if (node->skipped)
		estimate_skipped(measure, from, slot);
}

void smi_copy_values(const struct smi_copy *copy, struct selfmon_result_call *to, uint64_t start_ns,
		     const uint64_t *values)
{
	to->start_ns = smi_growth(copy->start_ns, start_ns);
	to->values =
		selfmon_result_alloc(copy->result, copy->result->event_count, sizeof(*to->values));
	for (size_t i = 0; to->values && i < copy->result->event_count; i++)
		to->values[i] = copy->facts->tracks[smi_slot_at(copy, i)].absent
					? SELFMON_NO_VALUE
					: values[smi_slot_at(copy, i)];
}

void smi_copy_call(const struct smi_copy *copy, struct selfmon_result_call *to,
		   const struct smi_call *from)
{
	to->tid = (int)from->tid;
	to->async = from->async;
	smi_copy_values(copy, to, from->start_ns, from->values);
}

void smi_copy_region(const struct smi_copy *copy, struct selfmon_result_region *region,
		     const struct smi_node_copy *from)
{
	const struct smi_node *node = from->node;
	struct selfmon_result *result = copy->result;
	double records = 0;
	size_t slowest = 0;

	/* Names outlive every result, so it needs no copy of one for each thread. */
	region->name = node->rest->name->text;
	region->calls = node->steps / 2 + node->skipped;
	region->skipped_calls = node->skipped;
	region->items = node->items.settled;
	region->measures =
		selfmon_result_alloc(result, copy->result->event_count, sizeof(*region->measures));
	if (!region->measures)
		return;
	for (size_t i = 0; i < copy->result->event_count; i++) {
		copy_measure(copy, &region->measures[i], from, smi_slot_at(copy, i));
		records += copy->facts->tracks[smi_slot_at(copy, i)].ringed
				   ? (double)region->measures[i].sum
				   : 0;
	}
	smi_copy_histograms(copy, region, from);
	region->inflated = records * RING_RECORD_NS > (double)region->measures[0].sum / 100;
	while (!copy->sums_only && slowest < SELFMON_RESULT_SLOWEST &&
	       smi_slowest(node->rest, slowest)->name)
		slowest++;
	region->slowest = selfmon_result_alloc(result, slowest, sizeof(*region->slowest));
	region->slowest_count = region->slowest ? slowest : 0;
	for (size_t i = 0; i < region->slowest_count; i++)
		smi_copy_call(copy, &region->slowest[i], smi_slowest(node->rest, i));
}
