/* SPDX-License-Identifier: MIT */
/* The path of a region in a checked tree, as names or as text. */
#ifndef SMI_RESULT_PATH_H
#define SMI_RESULT_PATH_H

#include "base/text.h"
#include "result/model.h"

/* Stores the names from the root down to the region. Returns how many. */
size_t smi_tree_path(const struct selfmon_result_tree *tree, size_t region,
		     const char *names[SELFMON_RESULT_MAX_DEPTH]);

/* What smi_path_of() keeps about the tree that it saw last. Start it with only text.arena set. */
struct smi_paths {
	struct smi_text text;
	const struct selfmon_result_tree *tree;
	struct smi_path_step *steps;
};

/*
 * Returns the names joined by "/", with a backslash before any "/" or backslash in them. A hash
 * stands for the middle of a deep path. The string lasts until the next call.
 */
const char *smi_path_of(struct smi_paths *paths, const struct selfmon_result_tree *tree,
			size_t region);

#endif
