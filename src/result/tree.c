/* SPDX-License-Identifier: MIT */
#include "result/tree.h"

#include <errno.h>
#include <math.h>

#include "base/array.h"
#include "base/error.h"

static int check_depth(const struct selfmon_result_tree *tree)
{
	struct smi_arena arena = { 0 };
	uint16_t *depths = smi_arena_alloc(&arena, tree->count, sizeof(*depths));
	int error = depths ? 0 : -ENOMEM;

	for (size_t i = 0; !error && i < tree->count; i++) {
		size_t parent = tree->regions[i].parent;

		depths[i] = (uint16_t)(parent < i ? depths[parent] + 1 : 1);
		if (depths[i] > SELFMON_RESULT_MAX_DEPTH)
			error = smi_fail(E2BIG, "regions are nested more than %d deep",
					 SELFMON_RESULT_MAX_DEPTH);
	}
	smi_arena_free(&arena);
	return error;
}

int smi_tree_check(const struct selfmon_result *result, const struct selfmon_result_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++) {
		const struct selfmon_result_region *region = &tree->regions[i];

		if ((region->parent != SELFMON_NO_PARENT && region->parent >= i) ||
		    (result->event_count && !region->measures))
			return smi_fail(EINVAL, "region %zu precedes its parent or has no measures",
					i);
	}
	return tree->count > SELFMON_RESULT_MAX_DEPTH ? check_depth(tree) : 0;
}

int smi_trees_check(const struct selfmon_result *result)
{
	int error = smi_result_check(result);

	if (!error)
		error = smi_tree_check(result, &result->tree);
	for (size_t i = 0; !error && i < result->thread_count; i++)
		error = smi_tree_check(result, &result->threads[i].tree);
	return error;
}

size_t smi_tree_joined(const struct selfmon_result_tree *sum,
		       const struct selfmon_result_region *region)
{
	if (!region->joined || region->joined > sum->count || region->parent != SELFMON_NO_PARENT ||
	    !smi_same_text(sum->regions[region->joined - 1].name, region->name))
		return SELFMON_NO_PARENT;
	return region->joined - 1;
}

bool smi_has_teams(const struct selfmon_result *result)
{
	for (size_t i = 0; i < result->thread_count; i++)
		for (size_t j = 0; j < result->threads[i].tree.count; j++)
			if (result->threads[i].tree.regions[j].joined)
				return true;
	return false;
}

struct node {
	size_t region;
	double weight;
	size_t first_child, next;
};

static int lightest_first(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight < b->weight ? -1 : 1;
	return a->region > b->region ? -1 : 1;
}

/*
 * Links each node to its siblings and returns the first root. The sort only moves region numbers.
 */
static size_t link_nodes(const struct selfmon_result_tree *tree, const double *weights,
			 struct node *nodes)
{
	size_t root = SELFMON_NO_PARENT;

	for (size_t i = 0; i < tree->count; i++)
		nodes[i] = (struct node){ i, fmax(weights[i], 0), SELFMON_NO_PARENT,
					  SELFMON_NO_PARENT };
	smi_sort(nodes, tree->count, sizeof(*nodes), lightest_first);
	for (size_t i = 0; i < tree->count; i++) {
		size_t region = nodes[i].region, parent = tree->regions[region].parent;
		size_t *first = parent == SELFMON_NO_PARENT ? &root : &nodes[parent].first_child;

		nodes[region].next = *first;
		*first = region;
	}
	return root;
}

struct smi_tree_row *smi_tree_order(struct smi_arena *arena, const struct selfmon_result_tree *tree,
				    int event)
{
	double *weights = smi_arena_alloc(arena, tree->count, sizeof(*weights));

	for (size_t i = 0; weights && event >= 0 && i < tree->count; i++)
		weights[i] = selfmon_measure_total(&tree->regions[i].measures[event]);
	return weights ? smi_tree_order_by(arena, tree, weights) : NULL;
}

struct smi_tree_row *smi_tree_order_by(struct smi_arena *arena,
				       const struct selfmon_result_tree *tree,
				       const double *weights)
{
	struct smi_tree_row *rows = smi_arena_alloc(arena, tree->count, sizeof(*rows));
	struct node *nodes = smi_arena_alloc(arena, tree->count, sizeof(*nodes));
	size_t at, depth = 0;

	if (!rows || !nodes)
		return NULL;
	at = link_nodes(tree, weights, nodes);
	for (size_t i = 0; i < tree->count; i++) {
		rows[i] = (struct smi_tree_row){ at, depth };
		if (nodes[at].first_child != SELFMON_NO_PARENT) {
			at = nodes[at].first_child;
			depth++;
			continue;
		}
		for (; depth && nodes[at].next == SELFMON_NO_PARENT; depth--)
			at = tree->regions[at].parent;
		at = nodes[at].next;
	}
	return rows;
}

size_t smi_tree_place(struct selfmon_result *result, struct selfmon_result_tree *tree,
		      struct smi_index *index, size_t parent, const char *name)
{
	size_t place = smi_index_place(index, parent, name, tree->count);
	struct selfmon_result_region *region;

	if (place == SMI_INDEX_FAILED)
		smi_result_fail(result);
	if (place != tree->count)
		return place;
	region = SELFMON_RESULT_APPEND(result, tree->regions, tree->count);
	if (!region)
		return SMI_INDEX_FAILED;
	region->name = selfmon_result_copy(result, smi_or_empty(name));
	region->parent = parent;
	region->measures =
		selfmon_result_alloc(result, result->event_count, sizeof(*region->measures));
	if (!region->measures)
		return SMI_INDEX_FAILED;
	for (size_t i = 0; i < result->event_count; i++)
		region->measures[i].status = SELFMON_NOT_COUNTED;
	return place;
}
