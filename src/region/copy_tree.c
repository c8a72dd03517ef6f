/* SPDX-License-Identifier: MIT */
/* Copies all the nodes of a recorder into one thread's tree. */
#include "region/copy.h"

struct walk {
	struct smi_copy *copy;
	struct selfmon_result_tree *tree;
	struct smi_node_copy own;
	size_t count;   /* of the nodes */
	size_t *places; /* for each node, its index in the tree or SELFMON_NO_PARENT */
	struct smi_share *shares;
	double *nested; /* room for the shares */
	bool has_tasks;
};

static struct smi_share share_of(const struct smi_node_copy *own, double *nested)
{
	const struct smi_node *node = own->node;
	const struct smi_node_rest *rest = node->rest;

	for (size_t slot = 0; slot < smi_config.slots; slot++)
		nested[slot] =
			(double)(node->series[smi_series_of(slot)].nested.settled +
				 (smi_config.is_clock[slot] ? node->series[SMI_QUIET].nested.settled
							    : 0));
	return (struct smi_share){
		.way = (node->scope == &own->source->own ? SMI_BY_NAME : SMI_BY_SCOPE) |
		       (rest->by_text ? SMI_BY_TEXT : 0),
		.slow_calls = (double)rest->slow_calls,
		.weighted_calls = own->sampling->calls,
		.searches = (double)rest->searches,
		.resumptions = (double)rest->resumptions,
		.nested = nested,
	};
}

/* An open call that was counted lies inside its parent's, which was copied before. */
static void charge_parent(struct walk *walk, size_t up)
{
	struct selfmon_result_region *parent = &walk->tree->regions[up];

	if (!walk->own.has_open || !parent->unfinished_calls || !parent->measures)
		return;
	walk->shares[up].nested[0] += (double)walk->own.open_values[0];
	for (size_t i = 0; i < walk->copy->result->event_count; i++)
		parent->measures[i].self =
			smi_growth(walk->own.open_values[smi_slot_at(walk->copy, i)],
				   parent->measures[i].self);
}

static void copy_nodes(struct walk *walk)
{
	const struct smi_recorder *recorder = walk->copy->recorder;
	const struct smi_node *node = recorder->root;
	struct selfmon_result_tree *tree = walk->tree;

	for (size_t i = 0; i < walk->count; i++, node = smi_next_node(node)) {
		size_t up =
			node->parent ? walk->places[node->parent->rest->index] : SELFMON_NO_PARENT;
		struct selfmon_result_region *region = &tree->regions[tree->count];

		walk->places[i] = SELFMON_NO_PARENT;
		walk->has_tasks |= node->parent == recorder->tasks;
		if (node->parent != recorder->root && node->parent != recorder->tasks &&
		    up == SELFMON_NO_PARENT)
			continue;
		smi_copy_node(&walk->own, node);
		smi_copy_open_call(walk->copy, region, &walk->own, node);
		smi_copy_region(walk->copy, region, &walk->own);
		region->parent = up;
		walk->shares[tree->count] =
			share_of(&walk->own, &walk->nested[tree->count * smi_config.slots]);
		if (up != SELFMON_NO_PARENT && region->measures) {
			walk->shares[up].children_ns += (double)region->measures->sum;
			charge_parent(walk, up);
		}
		walk->places[i] = tree->count++;
	}
}

/* Adds up the regions that have the same path. places has room for one index per region. */
static void fold(struct selfmon_result *result, struct selfmon_result_tree *tree, size_t *places)
{
	struct selfmon_result_tree folded = { 0 };
	struct smi_sum sum;

	smi_sum_init(&sum, result);
	for (size_t i = 0; i < tree->count && !smi_result_check(result); i++) {
		const struct selfmon_result_region *from = &tree->regions[i];

		places[i] = smi_tree_place(
			result, &folded, &sum.regions,
			from->parent < i ? places[from->parent] : SELFMON_NO_PARENT, from->name);
		if (places[i] != SMI_INDEX_FAILED)
			smi_sum_region(&sum, &folded.regions[places[i]], from, 0);
	}
	smi_index_free(&sum.regions);
	*tree = folded;
}

/* A node stays empty if its calls have ended under another parent or on another thread. */
static void prune(struct selfmon_result_tree *tree, size_t *places)
{
	size_t kept = 0;

	memset(places, 0, tree->count * sizeof(*places));
	for (size_t i = tree->count; i--;) {
		const struct selfmon_result_region *region = &tree->regions[i];

		places[i] |= region->calls || region->open_calls || region->abandoned_calls;
		if (region->parent != SELFMON_NO_PARENT)
			places[region->parent] |= places[i];
	}
	for (size_t i = 0; i < tree->count; i++) {
		size_t parent = tree->regions[i].parent;

		if (!places[i])
			continue;
		tree->regions[kept] = tree->regions[i];
		tree->regions[kept].parent = parent < i ? places[parent] : SELFMON_NO_PARENT;
		places[i] = kept++;
	}
	tree->count = kept;
}

static void finish(struct walk *walk, struct smi_arena *arena)
{
	struct selfmon_result_tree *tree = walk->tree;
	size_t from_nodes = tree->count, *places;

	smi_copy_costs(walk->copy, tree, walk->shares, arena);
	smi_copy_calls_outside(walk->copy, tree, &walk->own, walk->places, walk->count);
	places = smi_arena_alloc(arena, tree->count, sizeof(*places));
	if (places && (walk->has_tasks || tree->count > from_nodes))
		fold(walk->copy->result, tree, places);
	if (places)
		prune(tree, places);
}

void smi_copy_tree(struct smi_copy *copy, struct selfmon_result_tree *tree)
{
	struct walk walk = { .copy = copy, .tree = tree, .count = 1 };
	struct smi_arena arena = { 0 };

	for (const struct smi_node *node = copy->recorder->root; (node = smi_next_node(node));)
		walk.count++;
	walk.own.node = smi_arena_alloc(&arena, 1, smi_node_bytes() + smi_rest_bytes());
	walk.own.sampling = smi_arena_alloc(&arena, 1, smi_sampling_bytes());
	walk.own.open = smi_arena_alloc(&arena, 1, smi_progress_bytes());
	walk.places = smi_arena_alloc(&arena, walk.count, sizeof(*walk.places));
	walk.shares = smi_arena_alloc(&arena, walk.count, sizeof(*walk.shares));
	walk.nested = smi_arena_alloc(&arena, walk.count * smi_config.slots, sizeof(*walk.nested));
	tree->regions = selfmon_result_alloc(copy->result, walk.count, sizeof(*tree->regions));
	if (!arena.failed && tree->regions)
		copy_nodes(&walk);
	if (!arena.failed && !smi_result_check(copy->result))
		finish(&walk, &arena);
	if (arena.failed)
		smi_result_fail(copy->result);
	smi_arena_free(&arena);
}
