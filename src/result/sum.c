/* SPDX-License-Identifier: MIT */
/* Adds trees of regions together, for the threads of a process and for the processes of a merge. */
#include <math.h>
#include <string.h>

#include "result/team.h"

void smi_sum_init(struct smi_sum *sum, struct selfmon_result *into)
{
	*sum = (struct smi_sum){ .into = into };
	for (int i = 0; i < SELFMON_RESULT_MAX_EVENTS; i++)
		sum->events[i] = (size_t)i < into->event_count ? i : -1;
}

void *smi_sum_per_event(struct smi_sum *sum, const void *from, size_t size, const void *blank)
{
	char *copy = selfmon_result_alloc(sum->into, sum->into->event_count, size);

	for (size_t i = 0; copy && i < sum->into->event_count; i++) {
		bool has = from && sum->events[i] >= 0;

		memcpy(copy + i * size,
		       has ? (const char *)from + (size_t)sum->events[i] * size : blank, size);
	}
	return copy;
}

uint64_t *smi_sum_values(struct smi_sum *sum, const uint64_t *from)
{
	static const uint64_t none = SELFMON_NO_VALUE;

	return smi_sum_per_event(sum, from, sizeof(*from), &none);
}

static void copy_call(struct smi_sum *sum, struct selfmon_result_call *to,
		      const struct selfmon_result_call *from, uint64_t *values)
{
	*to = *from;
	to->name = selfmon_result_copy(sum->into, from->name);
	to->process += sum->first_process;
	to->values = values;
}

void smi_sum_copy_call(struct smi_sum *sum, struct selfmon_result_call *to,
		       const struct selfmon_result_call *from)
{
	copy_call(sum, to, from, smi_sum_values(sum, from->values));
}

static size_t union_size(const struct selfmon_result_measure *a,
			 const struct selfmon_result_measure *b)
{
	size_t size = a->bucket_count + b->bucket_count;

	for (size_t i = 0, j = 0; i < a->bucket_count && j < b->bucket_count;) {
		unsigned left = a->buckets[i].index, right = b->buckets[j].index;

		size -= left == right;
		i += left <= right;
		j += right <= left;
	}
	return size;
}

/* Merges from the top down, so that it can be done in place. */
static void add_buckets(struct selfmon_result *result, struct selfmon_result_measure *to,
			const struct selfmon_result_measure *from)
{
	size_t size = union_size(to, from), old = to->bucket_count, added = from->bucket_count;

	if (!smi_arena_reserve(smi_result_arena(result), &to->buckets, old, size,
			       sizeof(*to->buckets)))
		return;
	to->bucket_count = size;
	while (added && size) {
		struct selfmon_result_bucket next = from->buckets[added - 1];

		if (old && to->buckets[old - 1].index > next.index) {
			next = to->buckets[--old];
		} else {
			if (old && to->buckets[old - 1].index == next.index)
				next.count = smi_add(next.count, to->buckets[--old].count);
			added--;
		}
		to->buckets[--size] = next;
	}
}

static void add_measure(struct selfmon_result *result, struct selfmon_result_measure *to,
			const struct selfmon_result_measure *from)
{
	enum selfmon_status status = smi_worse(to->status, from->status);
	double self = smi_measure_scaled_self(to) + smi_measure_scaled_self(from);

	/*
	 * A sum with a missing term has no value, and percentiles of only some calls would mislead.
	 */
	if (!smi_has_value(status)) {
		*to = (struct selfmon_result_measure){ .status = status };
		return;
	}
	if (to->bucket_count && from->bucket_count)
		add_buckets(result, to, from);
	else
		to->bucket_count = 0;
	to->estimate = smi_add(smi_measure_count(to), smi_measure_count(from));
	to->status = status;
	to->sum = smi_add(to->sum, from->sum);
	to->self = smi_add(to->self, from->self);
	/* The terms may have had different scales, and the sum has only one. */
	if (to->estimate != to->sum)
		smi_measure_set_scaled_self(to, self);
	to->min = from->min < to->min ? from->min : to->min;
	to->max = from->max > to->max ? from->max : to->max;
	to->overhead += from->overhead;
	to->self_overhead += from->self_overhead;
	to->noise += from->noise;
	to->margin = hypot(to->margin, from->margin);
}

/* Returns a source's value of one of the sum's events. */
static uint64_t value_of(const struct smi_sum *sum, const uint64_t *from, size_t event)
{
	return from && sum->events[event] >= 0 ? from[sum->events[event]] : SELFMON_NO_VALUE;
}

static void add_bands(struct smi_sum *sum, struct selfmon_result_region *to,
		      const struct selfmon_result_region *from)
{
	for (size_t i = 0, at = 0; i < from->band_count; i++) {
		const struct selfmon_result_band *band = &from->bands[i];

		while (at < to->band_count && to->bands[at].index < band->index)
			at++;
		if (at < to->band_count && to->bands[at].index == band->index) {
			uint64_t *sums = to->bands[at].sums;

			to->bands[at].calls = smi_add(to->bands[at].calls, band->calls);
			for (size_t event = 0; sums && event < sum->into->event_count; event++)
				sums[event] = smi_add_values(sums[event],
							     value_of(sum, band->sums, event));
		} else if (SELFMON_RESULT_APPEND(sum->into, to->bands, to->band_count)) {
			memmove(to->bands + at + 1, to->bands + at,
				(to->band_count - 1 - at) * sizeof(*band));
			to->bands[at] = *band;
			to->bands[at].sums = smi_sum_values(sum, band->sums);
		}
	}
}

static void add_slow_call(struct smi_sum *sum, struct selfmon_result_region *to,
			  const struct selfmon_result_call *call, int wall)
{
	uint64_t time = smi_time_of(call->values, wall < 0 ? -1 : sum->events[wall]);
	size_t at = to->slowest_count;
	uint64_t *spare;

	while (at && smi_time_of(to->slowest[at - 1].values, wall) < time)
		at--;
	if (at == SELFMON_RESULT_SLOWEST)
		return;
	if (to->slowest_count < SELFMON_RESULT_SLOWEST &&
	    !SELFMON_RESULT_APPEND(sum->into, to->slowest, to->slowest_count))
		return;
	spare = to->slowest[to->slowest_count - 1].values;
	memmove(to->slowest + at + 1, to->slowest + at,
		(to->slowest_count - 1 - at) * sizeof(*call));
	if (!spare) {
		smi_sum_copy_call(sum, &to->slowest[at], call);
		return;
	}
	/* The call that drops out leaves its memory, or the sum would grow with the threads. */
	for (size_t event = 0; event < sum->into->event_count; event++)
		spare[event] = value_of(sum, call->values, event);
	copy_call(sum, &to->slowest[at], call, spare);
}

void smi_sum_region(struct smi_sum *sum, struct selfmon_result_region *to,
		    const struct selfmon_result_region *from, int wall)
{
	static const struct selfmon_result_measure missing = { .status = SELFMON_NOT_COUNTED };

	/* A region with no call yet adds nothing, not even a minimum of zero. */
	for (size_t i = 0; (from->calls || !to->calls) && i < sum->into->event_count; i++) {
		const struct selfmon_result_measure *measure =
			sum->events[i] < 0 ? &missing : &from->measures[sum->events[i]];

		if (to->calls) {
			add_measure(sum->into, &to->measures[i], measure);
			continue;
		}
		to->measures[i] = *measure;
		to->measures[i].buckets =
			smi_arena_clone(smi_result_arena(sum->into), measure->buckets,
					measure->bucket_count, sizeof(*measure->buckets));
		if (!to->measures[i].buckets)
			to->measures[i].bucket_count = 0;
	}
	to->calls = smi_add(to->calls, from->calls);
	to->open_calls = smi_add(to->open_calls, from->open_calls);
	to->abandoned_calls = smi_add(to->abandoned_calls, from->abandoned_calls);
	to->unfinished_calls = smi_add(to->unfinished_calls, from->unfinished_calls);
	to->skipped_calls = smi_add(to->skipped_calls, from->skipped_calls);
	to->items = smi_add(to->items, from->items);
	to->inflated |= from->inflated;
	add_bands(sum, to, from);
	for (size_t i = 0; i < from->slowest_count; i++)
		add_slow_call(sum, to, &from->slowest[i], wall);
}

const size_t *smi_sum_tree(struct smi_sum *sum, const struct selfmon_result_tree *tree)
{
	struct selfmon_result *into = sum->into;
	int wall = selfmon_result_find_event(into, SELFMON_WALL_TIME);
	size_t *places = smi_arena_reserve(&sum->regions.arena, &sum->places, 0, tree->count,
					   sizeof(*places));

	if (!places)
		return smi_result_fail(into);
	for (size_t i = 0; i < tree->count; i++) {
		const struct selfmon_result_region *from = &tree->regions[i];
		size_t parent = from->parent < i ? places[from->parent] : SELFMON_NO_PARENT;

		places[i] = smi_tree_joined(&into->tree, from);
		if (places[i] == SELFMON_NO_PARENT)
			places[i] = smi_tree_place(into, &into->tree, &sum->regions, parent,
						   from->name);
		if (places[i] == SMI_INDEX_FAILED)
			return NULL;
		smi_sum_region(sum, &into->tree.regions[places[i]], from, wall);
	}
	return places;
}

int selfmon_result_sum_threads(struct selfmon_result *result)
{
	struct smi_teams teams = { 0 };
	struct smi_sum sum;
	int error;

	result->tree = (struct selfmon_result_tree){ 0 };
	error = smi_trees_check(result);
	if (error)
		return error;
	smi_sum_init(&sum, result);
	smi_teams_decide(&teams, result);
	for (size_t i = 0; i < result->thread_count && !smi_result_check(result); i++) {
		smi_teams_join(&teams, &sum, &result->threads[i].tree);
		smi_sum_tree(&sum, &result->threads[i].tree);
	}
	smi_teams_free(&teams);
	smi_index_free(&sum.regions);
	return smi_result_check(result);
}
