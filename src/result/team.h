/* SPDX-License-Identifier: MIT */
/*
 * Decides which root regions of worker threads join a path of another thread. The rules are those
 * of selfmon_result_sum_threads().
 */
#ifndef SMI_TEAM_H
#define SMI_TEAM_H

#include "result/tree.h"

/* Start it zeroed, and release it with smi_teams_free(). */
struct smi_teams {
	struct smi_arena arena;
	struct smi_index name_index, path_index;
	struct smi_team_name *names;
	struct smi_team_path *paths;
	size_t name_count, path_count;
	struct smi_team_step *steps; /* per region of the thread that is being read */
	size_t *chain;               /* room for the steps of one path */
	size_t ready;                /* the first of the teams that can be decided */
};

/*
 * Reads the checked trees of all threads. Until smi_teams_join() has seen a tree, the "joined" of
 * its regions is for this file's own use. A failure is remembered in the result.
 */
void smi_teams_decide(struct smi_teams *teams, struct selfmon_result *result);

/* Sets "joined" in one thread's tree, and makes the rows of the sum that it refers to. */
void smi_teams_join(struct smi_teams *teams, struct smi_sum *sum, struct selfmon_result_tree *tree);

void smi_teams_free(struct smi_teams *teams);

#endif
