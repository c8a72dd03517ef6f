/* SPDX-License-Identifier: MIT */
/* The parts of selfmon_result_subtract(). A window is the time between two snapshots. */
#ifndef SMI_WINDOW_H
#define SMI_WINDOW_H

#include "result/tree.h"

/* The two snapshots of one process. */
struct smi_window_process {
	const struct selfmon_result_process *older; /* NULL if the older result names none */
	int64_t opens_ns; /* when the window opens, since the start that the newer result gives */
};

struct smi_window {
	struct selfmon_result *into;
	const struct selfmon_result *newer, *older;
	struct selfmon_result *scratch;       /* holds what is not needed afterwards */
	struct smi_window_process *processes; /* for each of the newer result's */
	struct smi_sum copier;                /* copies from the newer result */
	int wall;                             /* the index of wall time, or -1 */
};

/* Pairs the regions of a newer tree with what they held when the window opened. */
struct smi_pairing {
	const struct selfmon_result_tree *newer;
	struct smi_index paths, names;
	struct smi_pair {
		const struct selfmon_result_region *older; /* NULL if the region is new */
		bool kept;
		size_t place; /* in the window's tree, if it is kept */
	} * pairs;            /* per region of the newer tree */
	size_t *matches;      /* per region of the last older tree: its index in the newer one */
};

/* Fails unless the results are an earlier and a later snapshot. Fills window->processes. */
int smi_window_match(struct smi_window *window);

/*
 * Subtracts the sum of some older trees from a newer one. Returns -EINVAL if they have calls that
 * it lacks. The pairing lasts as long as window->scratch.
 */
int smi_window_tree(struct smi_window *window, struct selfmon_result_tree *to,
		    struct smi_pairing *pairing, const struct selfmon_result_tree *older,
		    size_t older_count);

/* Fills in the figures of a region that has its name and its parent. older may be NULL. */
void smi_window_region(struct smi_window *window, struct selfmon_result_region *to,
		       const struct selfmon_result_region *newer,
		       const struct selfmon_result_region *older);

/* Adds a call to a list of the window if it began in the window. */
void smi_window_call(struct smi_window *window, struct selfmon_result_call **calls, size_t *count,
		     const struct selfmon_result_call *call);

#endif
