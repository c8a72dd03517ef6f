/* SPDX-License-Identifier: MIT */
/* The flat view, in which all regions of one name are one row. */
#include <errno.h>
#include <math.h>

#include "result/tree.h"

/* Where a region went. */
struct move {
	size_t row;
	bool recursive; /* its total is a part of that of an outer region of the same name */
};

struct flattener {
	struct selfmon_result *result;
	struct smi_arena arena;
	struct move *moves; /* per region of the tree that was flattened last */
};

/* An outer region whose only call is still open has no total that could hold the inner one's. */
static bool is_recursive(const struct selfmon_result_tree *tree, const struct move *moves,
			 size_t region)
{
	for (size_t at = tree->regions[region].parent; at != SELFMON_NO_PARENT;
	     at = tree->regions[at].parent)
		if (moves[at].row == moves[region].row && tree->regions[at].calls)
			return true;
	return false;
}

/* Takes a recursive region back out of a row's total. Its calls and its self figure stay in. */
static void take_out(struct selfmon_result_measure *row, const struct selfmon_result_measure *inner)
{
	struct selfmon_result_measure was = *row;
	double self = smi_measure_scaled_self(row);

	if (!smi_has_value(row->status))
		return;
	row->sum = smi_growth(inner->sum, was.sum);
	row->estimate = smi_growth(smi_measure_count(inner), smi_measure_count(&was));
	row->overhead = fmax(was.overhead - inner->overhead, 0);
	row->margin = sqrt(fmax(was.margin * was.margin - inner->margin * inner->margin, 0));
	if (row->status != SELFMON_EXACT)
		smi_measure_set_scaled_self(row, self);
}

/* The old regions are left as they are, as an only thread may share them with the sum. */
static int flatten_tree(struct flattener *flattener, struct selfmon_result_tree *tree)
{
	struct selfmon_result *result = flattener->result;
	int wall = selfmon_result_find_event(result, SELFMON_WALL_TIME);
	struct move *moves = smi_arena_reserve(&flattener->arena, &flattener->moves, 0, tree->count,
					       sizeof(*moves));
	struct selfmon_result_tree flat = { 0 };
	struct smi_sum sum;

	if (!moves)
		return -ENOMEM;
	smi_sum_init(&sum, result);
	for (size_t i = 0; i < tree->count; i++) {
		const struct selfmon_result_region *region = &tree->regions[i];
		size_t row = smi_tree_place(result, &flat, &sum.regions, SELFMON_NO_PARENT,
					    region->name);

		if (row == SMI_INDEX_FAILED)
			break;
		moves[i].row = row;
		moves[i].recursive = region->calls && is_recursive(tree, moves, i);
		smi_sum_region(&sum, &flat.regions[row], region, wall);
		for (size_t event = 0; moves[i].recursive && event < result->event_count; event++)
			take_out(&flat.regions[row].measures[event], &region->measures[event]);
	}
	smi_index_free(&sum.regions);
	*tree = flat;
	return smi_result_check(result);
}

/*
 * places has an element for each row: 1 + the index of its part. It is all zero before and after.
 */
static void flatten_parts(const struct flattener *flattener, struct selfmon_result_process *process,
			  size_t regions, size_t *places)
{
	struct selfmon_result *result = flattener->result;
	struct selfmon_result_part *parts = NULL;
	size_t count = 0;

	for (size_t i = 0; i < process->part_count; i++) {
		const struct selfmon_result_part *from = &process->parts[i];
		struct selfmon_result_part *to;
		struct move move;

		if (from->region >= regions)
			continue;
		move = flattener->moves[from->region];
		if (!places[move.row]) {
			to = SELFMON_RESULT_APPEND(result, parts, count);
			if (!to)
				break;
			to->region = move.row;
			to->values = selfmon_result_alloc(result, result->event_count,
							  sizeof(*to->values));
			places[move.row] = count;
		}
		to = &parts[places[move.row] - 1];
		to->calls = smi_add(to->calls, from->calls);
		for (size_t event = 0; to->values && !move.recursive && event < result->event_count;
		     event++)
			to->values[event] =
				smi_add_values(to->values[event], from->values ? from->values[event]
									       : SELFMON_NO_VALUE);
	}
	for (size_t i = 0; i < count; i++)
		places[parts[i].region] = 0;
	process->parts = parts;
	process->part_count = count;
}

static int flatten_sum(struct flattener *flattener)
{
	struct selfmon_result *result = flattener->result;
	size_t regions = result->tree.count;
	size_t *places = smi_arena_alloc(&flattener->arena, regions, sizeof(*places));
	int error = places ? flatten_tree(flattener, &result->tree) : -ENOMEM;

	for (size_t i = 0; !error && i < result->process_count; i++)
		flatten_parts(flattener, &result->processes[i], regions, places);
	return error ? error : smi_result_check(result);
}

int selfmon_result_flatten(struct selfmon_result *result)
{
	struct flattener flattener = { .result = result };
	int error = smi_trees_check(result);
	bool teams = smi_has_teams(result);

	if (error)
		return error;
	for (size_t i = 0; !error && i < result->thread_count; i++)
		if (result->threads[i].tree.count)
			error = flatten_tree(&flattener, &result->threads[i].tree);
	/*
	 * A joined region is no part of its parent's total, so only the trees of the threads can
	 * tell what is recursion.
	 */
	if (!error)
		error = teams ? selfmon_result_sum_threads(result) : flatten_sum(&flattener);
	if (flattener.arena.failed)
		smi_result_fail(result);
	smi_arena_free(&flattener.arena);
	return error;
}
