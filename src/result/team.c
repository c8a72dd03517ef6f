/* SPDX-License-Identifier: MIT */
/*
 * A team is all the roots of one name that are free to join a path. The trees of all threads are
 * first laid over each other, so time grows with the regions, and memory only with the distinct
 * paths. Paths below a team's roots are drafts, and all others are settled. Once no draft of
 * another team has a team's name, its settled paths can be counted. The team is then decided, and
 * its drafts are settled where it went, which may let further teams be decided.
 */
#include "result/team.h"

#define NONE SELFMON_NO_PARENT
#define DRAFT_ROOT (SIZE_MAX - 1) /* the parent of a team's first draft */

struct smi_team_path {
	size_t name, parent, depth;
	size_t next;    /* in a draft: the team's next one; parents come first */
	size_t settled; /* in a draft: the path that it became */
};

struct smi_team_name {
	const char *text;
	size_t paths, path; /* how many settled paths end in it, and the last of them */
	size_t drafts;      /* how many drafts of other teams end in it */
	size_t nested_in;   /* 1 + the last thread that has it below a root of another name */

	/* These describe the team of this name. */
	size_t first, last; /* its drafts; NONE if there is no team, or it has been decided */
	size_t height;      /* the depth of the deepest of them */
	size_t next_ready;
	size_t joins; /* a settled path, or NONE */
	size_t row;   /* 1 + that path's index in the sum, once it has one */
};

struct smi_team_step {
	size_t name, root, path;
};

static bool has_failed(const struct smi_teams *teams)
{
	return teams->arena.failed || teams->name_index.arena.failed ||
	       teams->path_index.arena.failed;
}

static size_t place_name(struct smi_teams *teams, const char *text)
{
	size_t place = smi_index_place(&teams->name_index, 0, text, teams->name_count);

	if (place == teams->name_count &&
	    SMI_APPEND(&teams->arena, teams->names, teams->name_count))
		teams->names[place] =
			(struct smi_team_name){ .text = text, .first = NONE, .joins = NONE };
	return place;
}

static void note_draft(struct smi_teams *teams, size_t place, size_t team)
{
	const struct smi_team_path *draft = &teams->paths[place];
	struct smi_team_name *owner = &teams->names[team];

	*(owner->first == NONE ? &owner->first : &teams->paths[owner->last].next) = place;
	owner->last = place;
	owner->height = draft->depth > owner->height ? draft->depth : owner->height;
	teams->names[draft->name].drafts += draft->name != team;
}

/* Finds or adds a draft of a team, or a settled path if the team is NONE. */
static size_t place_path(struct smi_teams *teams, size_t parent, size_t name, size_t team)
{
	size_t place = smi_index_place_bytes(&teams->path_index, parent, &name, sizeof(name),
					     teams->path_count);

	if (place != teams->path_count ||
	    !SMI_APPEND(&teams->arena, teams->paths, teams->path_count))
		return place;
	teams->paths[place] = (struct smi_team_path){
		.name = name,
		.parent = parent,
		.depth = parent < place ? teams->paths[parent].depth + 1 : 1,
		.next = NONE,
	};
	if (team != NONE) {
		note_draft(teams, place, team);
	} else {
		teams->names[name].paths++;
		teams->names[name].path = place;
	}
	return place;
}

static void read_names(struct smi_teams *teams, struct selfmon_result_tree *tree, size_t serial)
{
	struct smi_team_step *steps = teams->steps;

	for (size_t i = 0; i < tree->count; i++) {
		size_t parent = tree->regions[i].parent;

		steps[i].name = place_name(teams, tree->regions[i].name);
		steps[i].root = parent == NONE ? i : steps[parent].root;
		if (has_failed(teams))
			return;
		if (steps[i].name != steps[steps[i].root].name)
			teams->names[steps[i].name].nested_in = serial;
	}
}

static void read_thread(struct smi_teams *teams, struct selfmon_result *result, size_t index)
{
	struct selfmon_result_thread *thread = &result->threads[index];
	bool worker = thread->process < result->process_count &&
		      thread->tid != result->processes[thread->process].pid;
	struct smi_team_step *steps = smi_arena_reserve(&teams->arena, &teams->steps, 0,
							thread->tree.count, sizeof(*steps));

	if (!steps)
		return;
	read_names(teams, &thread->tree, index + 1);
	for (size_t i = 0; i < thread->tree.count && !has_failed(teams); i++) {
		struct selfmon_result_region *region = &thread->tree.regions[i];
		size_t root_name = steps[steps[i].root].name;
		bool in_team = worker && teams->names[root_name].nested_in != index + 1;
		size_t top = in_team ? DRAFT_ROOT : NONE;

		steps[i].path =
			place_path(teams, region->parent == NONE ? top : steps[region->parent].path,
				   steps[i].name, in_team ? root_name : NONE);
		region->joined = in_team && region->parent == NONE ? root_name + 1 : 0;
	}
}

static void offer(struct smi_teams *teams, size_t team)
{
	if (teams->names[team].first == NONE || teams->names[team].drafts)
		return;
	teams->names[team].next_ready = teams->ready;
	teams->ready = team;
}

static void decide(struct smi_teams *teams, size_t team)
{
	struct smi_team_name *name = &teams->names[team];
	size_t at = name->first, top = NONE;

	if (at == NONE)
		return;
	if (!name->drafts && name->paths == 1 &&
	    teams->paths[name->path].depth - 1 + name->height <= SELFMON_RESULT_MAX_DEPTH) {
		name->joins = name->path;
		top = teams->paths[name->path].parent;
	}
	name->first = NONE;
	while (at != NONE && !has_failed(teams)) {
		struct smi_team_path draft = teams->paths[at];
		size_t parent =
			draft.parent == DRAFT_ROOT ? top : teams->paths[draft.parent].settled;
		size_t settled = place_path(teams, parent, draft.name, NONE);

		teams->paths[at].settled = settled;
		if (draft.name != team) {
			teams->names[draft.name].drafts--;
			offer(teams, draft.name);
		}
		at = draft.next;
	}
}

static void decide_ready(struct smi_teams *teams)
{
	while (teams->ready != NONE) {
		size_t team = teams->ready;

		teams->ready = teams->names[team].next_ready;
		decide(teams, team);
	}
}

void smi_teams_decide(struct smi_teams *teams, struct selfmon_result *result)
{
	teams->ready = NONE;
	teams->chain = smi_arena_alloc(&teams->arena, SELFMON_RESULT_MAX_DEPTH, sizeof(size_t));
	for (size_t i = 0; i < result->thread_count && !has_failed(teams); i++)
		read_thread(teams, result, i);
	for (size_t i = 0; i < teams->name_count; i++)
		offer(teams, i);
	decide_ready(teams);
	/* The teams that are left wait for each other. The first stays a root, to free the next. */
	for (size_t i = 0; i < teams->name_count; i++) {
		decide(teams, i);
		decide_ready(teams);
	}
	if (has_failed(teams))
		smi_result_fail(result);
}

/* The thread that has the path may come later, so rows on the way to it may have to be made. */
static size_t make_row(struct smi_teams *teams, struct smi_sum *sum, size_t path)
{
	size_t depth = 0, row = SELFMON_NO_PARENT;

	for (; path != NONE; path = teams->paths[path].parent)
		teams->chain[depth++] = teams->paths[path].name;
	while (depth--) {
		row = smi_tree_place(sum->into, &sum->into->tree, &sum->regions, row,
				     teams->names[teams->chain[depth]].text);
		if (row == SMI_INDEX_FAILED)
			return 0;
	}
	return row + 1;
}

void smi_teams_join(struct smi_teams *teams, struct smi_sum *sum, struct selfmon_result_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++) {
		struct smi_team_name *team;

		if (!tree->regions[i].joined)
			continue;
		team = &teams->names[tree->regions[i].joined - 1];
		if (!team->row && team->joins != NONE)
			team->row = make_row(teams, sum, team->joins);
		tree->regions[i].joined = team->row;
	}
}

void smi_teams_free(struct smi_teams *teams)
{
	smi_index_free(&teams->name_index);
	smi_index_free(&teams->path_index);
	smi_arena_free(&teams->arena);
}
