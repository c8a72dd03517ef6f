/* SPDX-License-Identifier: MIT */
/* Walking trees of regions, and adding them up. */
#ifndef SMI_TREE_H
#define SMI_TREE_H

#include "base/index.h"
#include "result/model.h"

/* Fails unless parents come first, no path is too deep and every region has its measures. */
int smi_tree_check(const struct selfmon_result *result, const struct selfmon_result_tree *tree);

/* Checks that no allocation has failed, and then the sum and the tree of each thread. */
int smi_trees_check(const struct selfmon_result *result);

/*
 * Returns the row of a sum that a thread's region joined, or SELFMON_NO_PARENT if it joined none,
 * or names a row that cannot be its own.
 */
size_t smi_tree_joined(const struct selfmon_result_tree *sum,
		       const struct selfmon_result_region *region);

/* Whether a root of some thread has joined a path of the sum. */
bool smi_has_teams(const struct selfmon_result *result);

struct smi_tree_row {
	size_t region, depth;
};

/*
 * Lists the regions depth first. Siblings are sorted by an event, largest first, unless that is -1.
 */
struct smi_tree_row *smi_tree_order(struct smi_arena *arena, const struct selfmon_result_tree *tree,
				    int event);

/* Does the same with a weight for each region, in place of an event's total. */
struct smi_tree_row *smi_tree_order_by(struct smi_arena *arena,
				       const struct selfmon_result_tree *tree,
				       const double *weights);

/*
 * Finds a region of a tree by its parent and name, or adds an empty one. Returns SMI_INDEX_FAILED
 * if memory has run out.
 */
size_t smi_tree_place(struct selfmon_result *result, struct selfmon_result_tree *tree,
		      struct smi_index *index, size_t parent, const char *name);

/* The state of adding trees to a result. Release it with smi_index_free(&sum->regions). */
struct smi_sum {
	struct selfmon_result *into;
	struct smi_index regions;
	size_t *places;                        /* in the arena of that index */
	int events[SELFMON_RESULT_MAX_EVENTS]; /* for each of into's, the source's index or -1 */
	size_t first_process;                  /* where the source's processes are in into */
};

/* Starts with a source that has the same events. */
void smi_sum_init(struct smi_sum *sum, struct selfmon_result *into);

/* Copies an array per event from the source, with blank for the events that it lacks. */
void *smi_sum_per_event(struct smi_sum *sum, const void *from, size_t size, const void *blank);
uint64_t *smi_sum_values(struct smi_sum *sum, const uint64_t *from);
void smi_sum_copy_call(struct smi_sum *sum, struct selfmon_result_call *to,
		       const struct selfmon_result_call *from);

/* Adds one region to another. wall is the index of wall time in into, or negative. */
void smi_sum_region(struct smi_sum *sum, struct selfmon_result_region *to,
		    const struct selfmon_result_region *from, int wall);

/*
 * Adds a checked tree to into->tree; a root that has joined a row goes there. Returns where each
 * region went, until the next call, or NULL.
 */
const size_t *smi_sum_tree(struct smi_sum *sum, const struct selfmon_result_tree *tree);

#endif
