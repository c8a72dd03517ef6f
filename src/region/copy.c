/* SPDX-License-Identifier: MIT */
/* Turns a recorder's nodes into the regions of a result, while its thread may be adding to them. */
#include "region/copy.h"

#include <sched.h>

#include "base/count.h"
#include "result/result.h"

enum {
	/*
	 * If a recorder stays in the middle of a call for this many tries, its thread is stopped or
	 * is this one.
	 */
	SPINS = 200,
	YIELDS = 20,
	RING_RECORD_NS = 350 /* what the kernel takes to note one fault in a ring */
};

/* What is needed about a region to add up the library's own cost. */
struct share {
	enum smi_way way;
	double slow_calls;
	double children_ns; /* inside its finished calls, and inside open or dropped ones too */
};

__attribute__((no_sanitize("thread"))) void smi_copy_words(void *to, const void *from, size_t bytes)
{
	typedef uint64_t word __attribute__((may_alias));

	for (size_t i = 0; i < bytes / sizeof(word); i++)
		((word *)to)[i] = ((const volatile word *)from)[i];
}

static uint64_t steps_at(const uint64_t *steps)
{
	uint64_t value;

	smi_copy_words(&value, steps, sizeof(value));
	smi_arch_fence();
	return value;
}

static bool try_again(int tries)
{
	if (tries >= SPINS)
		sched_yield();
	return tries < SPINS + YIELDS;
}

/*
 * Only the part that every call changes is copied here. It is small enough to be copied between two
 * calls.
 */
static void copy_node(struct smi_node *to, struct smi_node_rest *rest, const struct smi_node *from)
{
	size_t busy = sizeof(*to) + (1 + smi_config.hardware_count) * sizeof(struct smi_series);
	uint64_t rest_steps, steps;
	int tries = 0;

	do {
		rest_steps = steps_at(&from->rest->steps);
		smi_copy_words(rest, from->rest, smi_rest_bytes());
		smi_copy_words(to, from, smi_node_bytes());
		do {
			steps = steps_at(&from->steps);
			smi_copy_words(to, from, busy);
			smi_arch_fence();
		} while ((steps % 2 || steps != steps_at(&from->steps)) && try_again(tries++));
	} while ((rest_steps % 2 || rest_steps != steps_at(&from->rest->steps)) &&
		 try_again(tries++));
	to->rest = rest;
}

static void add_rows(uint64_t *counts, const struct smi_series *series, size_t rows)
{
	for (size_t i = 0; series->min <= series->max && i < rows; i++) {
		const uint64_t *row = __atomic_load_n(smi_series_row(series, i), __ATOMIC_ACQUIRE);
		uint64_t seen[SMI_ROW_SIZE];

		if (!row)
			continue;
		smi_copy_words(seen, row, sizeof(seen));
		for (size_t k = 0; k < SMI_ROW_SIZE; k++)
			counts[i * SMI_ROW_SIZE + k] += seen[k];
	}
}

/*
 * The buckets are read after the sums, so they may hold a few later calls. Any outside the minimum
 * and maximum are left out.
 */
static void copy_buckets(const struct smi_copy *copy, struct selfmon_result_measure *measure,
			 const struct smi_series *loud, const struct smi_series *quiet,
			 uint64_t zeros)
{
	unsigned first = smi_bucket_index(measure->min), last = smi_bucket_index(measure->max);
	uint64_t *counts = memset(copy->counts, 0, SMI_BUCKETS * sizeof(*counts));
	size_t used = 0;

	counts[0] = zeros;
	add_rows(counts, loud, last / SMI_ROW_SIZE + 1);
	if (quiet)
		add_rows(counts, quiet, SMI_QUIET_ROWS);
	for (unsigned i = first; i <= last; i++)
		used += counts[i] != 0;
	measure->buckets = selfmon_result_alloc(copy->result, used, sizeof(*measure->buckets));
	for (unsigned i = first; measure->buckets && i <= last; i++)
		if (counts[i])
			measure->buckets[measure->bucket_count++] =
				(struct selfmon_result_bucket){ i, counts[i] };
}

static void copy_measure(const struct smi_copy *copy, struct selfmon_result_measure *measure,
			 const struct smi_node *node, size_t slot)
{
	const struct smi_series *quiet = &node->series[SMI_QUIET];
	const struct smi_series *loud = &node->series[smi_series_of(slot)];
	const struct smi_slot *own = &node->rest->slots[slot];
	bool clock = smi_config.is_clock[slot];
	uint64_t zeros = clock || smi_is_hardware(slot)
				 ? 0
				 : smi_growth(node->rest->loud_calls, node->steps / 2);
	struct selfmon_count count = { .value = loud->sum + (clock ? quiet->sum : 0),
				       .enabled_ns = own->enabled + quiet->sum,
				       .running_ns = own->running + quiet->sum };

	smi_count_scale(&count);
	measure->status =
		smi_worse(count.status, smi_worse(own->failure, copy->tracks[slot].absent));
	if (!smi_has_value(measure->status) || node->steps < 2)
		return;
	measure->sum = count.value;
	measure->estimate = count.estimate;
	measure->self =
		smi_growth(loud->nested.settled + (clock ? quiet->nested.settled : 0), count.value);
	measure->max = clock && quiet->max > loud->max ? quiet->max : loud->max;
	measure->min = zeros ? 0 : clock && quiet->min < loud->min ? quiet->min : loud->min;
	measure->min = measure->min < measure->max ? measure->min : measure->max;
	copy_buckets(copy, measure, loud, clock ? quiet : NULL, zeros);
}

void smi_copy_call(const struct smi_copy *copy, struct selfmon_result_call *to,
		   const struct smi_call *from)
{
	to->tid = (int)from->tid;
	to->start_ns = smi_growth(copy->start_ns, from->start_ns);
	to->values =
		selfmon_result_alloc(copy->result, copy->result->event_count, sizeof(*to->values));
	for (size_t i = 0; to->values && i < copy->result->event_count; i++)
		to->values[i] = copy->tracks[smi_slot_at(copy, i)].absent
					? SELFMON_NO_VALUE
					: from->values[smi_slot_at(copy, i)];
}

static void copy_region(const struct smi_copy *copy, struct selfmon_result_region *region,
			const struct smi_node *node)
{
	struct selfmon_result *result = copy->result;
	double records = 0;

	region->name = selfmon_result_copy(result, node->rest->name->text);
	region->calls = node->steps / 2;
	region->items = node->items.settled;
	region->measures =
		selfmon_result_alloc(result, copy->result->event_count, sizeof(*region->measures));
	if (!region->measures)
		return;
	for (size_t i = 0; i < copy->result->event_count; i++) {
		copy_measure(copy, &region->measures[i], node, smi_slot_at(copy, i));
		records += copy->tracks[smi_slot_at(copy, i)].ringed
				   ? (double)region->measures[i].sum
				   : 0;
	}
	region->inflated = records * RING_RECORD_NS > (double)region->measures[0].sum / 100;
	for (size_t i = 0; i < SELFMON_RESULT_SLOWEST && smi_slowest(node->rest, i)->name; i++) {
		struct selfmon_result_call *call =
			SELFMON_RESULT_APPEND(result, region->slowest, region->slowest_count);

		if (call)
			smi_copy_call(copy, call, smi_slowest(node->rest, i));
	}
}

static void add_cost(const struct smi_cost *cost, double calls, struct selfmon_result_measure *own,
		     struct selfmon_result_measure *parent, double share)
{
	own->overhead += calls * cost->inner;
	own->self_overhead += calls * cost->inner;
	own->noise += calls * cost->inner_noise;
	if (!parent)
		return;
	parent->overhead += share * calls * cost->outer;
	parent->self_overhead += share * calls * (cost->outer - cost->inner);
	parent->noise += share * calls * cost->outer_noise;
}

/* Returns the share of a region's nested calls that ran inside its finished calls. */
static double finished_share(const struct selfmon_result_region *region, const struct share *share)
{
	double nested_ns = (double)(region->measures->sum - region->measures->self);

	return nested_ns < share->children_ns ? nested_ns / share->children_ns : 1;
}

/*
 * This works from the leaves up, so that the cost of a region's nested calls is known before its
 * own.
 */
static void add_costs(const struct smi_copy *copy, struct selfmon_result_tree *tree,
		      const struct share *shares)
{
	for (size_t at = tree->count; at--;) {
		struct selfmon_result_region *region = &tree->regions[at];
		struct selfmon_result_region *up =
			region->parent == SELFMON_NO_PARENT ? NULL : &tree->regions[region->parent];
		double share = up && up->calls ? finished_share(up, &shares[region->parent]) : 0;
		double slow = shares[at].slow_calls;

		for (size_t i = 0; i < copy->result->event_count; i++) {
			const struct smi_cost *costs = copy->tracks[smi_slot_at(copy, i)].costs;
			struct selfmon_result_measure *own = &region->measures[i];
			struct selfmon_result_measure *parent = up ? &up->measures[i] : NULL;

			if (parent) {
				parent->overhead += share * own->overhead;
				parent->noise += share * own->noise;
			}
			add_cost(&costs[shares[at].way], (double)region->calls - slow, own, parent,
				 share);
			add_cost(&costs[SMI_SLOW], slow, own, parent, share);
		}
	}
}

static const struct smi_node *next_of(const struct smi_node *node)
{
	return __atomic_load_n(&node->rest->next, __ATOMIC_ACQUIRE);
}

static void mark_open(const struct smi_recorder *recorder, struct selfmon_result_tree *tree,
		      const size_t *places, size_t count)
{
	const struct smi_node *open = NULL;

	for (int tries = 0; !open && tries < SPINS; tries++)
		open = SMI_LOAD(recorder->current);
	open = open ? open : SMI_LOAD(recorder->at);
	/* Only the nodes that were seen to be published are followed. */
	for (const struct smi_node *node = recorder->root; count--; node = next_of(node))
		if (node == open)
			for (size_t at = places[node->rest->index]; at != SELFMON_NO_PARENT;
			     at = tree->regions[at].parent)
				tree->regions[at].open_calls = 1;
}

static enum smi_way way_of(const struct smi_node_rest *rest)
{
	return (rest->by_name ? SMI_BY_NAME : SMI_BY_SCOPE) | (rest->by_text ? SMI_BY_TEXT : 0);
}

static void copy_nodes(const struct smi_copy *copy, struct selfmon_result_tree *tree, size_t count,
		       size_t *places, struct share *shares, struct smi_node *scratch)
{
	const struct smi_node *root = copy->recorder->root, *node = root;

	for (size_t i = 0; i < count; i++, node = next_of(node)) {
		size_t up = node->parent ? places[node->parent->rest->index] : SELFMON_NO_PARENT;
		struct selfmon_result_region *region = &tree->regions[tree->count];

		places[i] = SELFMON_NO_PARENT;
		if (node->parent != root && up == SELFMON_NO_PARENT)
			continue;
		copy_node(scratch, (struct smi_node_rest *)((char *)scratch + smi_node_bytes()),
			  node);
		copy_region(copy, region, scratch);
		region->parent = up;
		shares[tree->count] = (struct share){ way_of(scratch->rest),
						      (double)scratch->rest->slow_calls, 0 };
		if (up != SELFMON_NO_PARENT)
			shares[up].children_ns +=
				region->measures ? (double)region->measures->sum : 0;
		places[i] = tree->count++;
	}
}

void smi_copy_tree(const struct smi_copy *copy, struct selfmon_result_tree *tree)
{
	struct smi_arena arena = { 0 };
	struct smi_node *scratch = smi_arena_alloc(&arena, 1, smi_node_bytes() + smi_rest_bytes());
	size_t count = 1, *places;
	struct share *shares;

	for (const struct smi_node *node = copy->recorder->root; (node = next_of(node));)
		count++;
	places = smi_arena_alloc(&arena, count, sizeof(*places));
	shares = smi_arena_alloc(&arena, count, sizeof(*shares));
	tree->regions = selfmon_result_alloc(copy->result, count, sizeof(*tree->regions));
	if (scratch && places && shares && tree->regions)
		copy_nodes(copy, tree, count, places, shares, scratch);
	if (!scratch || !places || !shares || !tree->regions) {
		smi_result_fail(copy->result);
	} else if (!smi_result_check(copy->result)) {
		add_costs(copy, tree, shares);
		mark_open(copy->recorder, tree, places, count);
	}
	smi_arena_free(&arena);
}
