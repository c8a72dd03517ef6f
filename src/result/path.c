/* SPDX-License-Identifier: MIT */
/*
 * CSV, Prometheus text and comparisons repeat a region's path for each of its figures. A deep path
 * is shortened, so that they do not grow with the square of the depth.
 */
#include "result/path.h"

#include <inttypes.h>

enum {
	WHOLE_DEPTH = 64,
	KEPT_NAMES = 4 /* at each end of a deeper path */
};

struct smi_path_step {
	size_t depth;
	size_t head; /* the last region that is kept at the start */
	uint64_t hash;
};

static size_t last_names(const struct selfmon_result_tree *tree, size_t region, size_t most,
			 const char **names)
{
	size_t depth = 0;

	for (size_t at = region; at != SELFMON_NO_PARENT && depth < most;
	     at = tree->regions[at].parent)
		depth++;
	for (size_t left = depth; left--; region = tree->regions[region].parent)
		names[left] = smi_or_empty(tree->regions[region].name);
	return depth;
}

size_t smi_tree_path(const struct selfmon_result_tree *tree, size_t region,
		     const char *names[SELFMON_RESULT_MAX_DEPTH])
{
	return last_names(tree, region, SELFMON_RESULT_MAX_DEPTH, names);
}

static void put_end(struct smi_text *text, const struct selfmon_result_tree *tree, size_t region,
		    size_t most)
{
	const char *names[WHOLE_DEPTH];
	size_t depth = last_names(tree, region, most, names);

	for (size_t i = 0; i < depth; i++) {
		if (i)
			smi_put_char(text, '/');
		for (const char *at = names[i]; *at; at++) {
			if (*at == '/' || *at == '\\')
				smi_put_char(text, '\\');
			smi_put_char(text, *at);
		}
	}
}

/* This is FNV-1a, and not smi_hash(), as a path has to read the same in every run. */
static uint64_t hash_name(uint64_t hash, const char *name)
{
	do
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
	while (*name++);
	return hash;
}

static struct smi_path_step *find_steps(struct smi_arena *arena,
					const struct selfmon_result_tree *tree)
{
	static const struct smi_path_step top = { .hash = 0xcbf29ce484222325U };
	struct smi_path_step *steps = smi_arena_alloc(arena, tree->count, sizeof(*steps));

	for (size_t i = 0; steps && i < tree->count; i++) {
		const struct selfmon_result_region *region = &tree->regions[i];
		const struct smi_path_step *up = region->parent < i ? &steps[region->parent] : &top;

		steps[i] =
			(struct smi_path_step){ up->depth + 1,
						up->depth < KEPT_NAMES ? i : up->head,
						hash_name(up->hash, smi_or_empty(region->name)) };
	}
	return steps;
}

const char *smi_path_of(struct smi_paths *paths, const struct selfmon_result_tree *tree,
			size_t region)
{
	const struct smi_path_step *step = NULL;

	if (tree->count > WHOLE_DEPTH) {
		if (paths->tree != tree)
			paths->steps = find_steps(paths->text.arena, tree);
		paths->tree = tree;
		step = paths->steps ? &paths->steps[region] : NULL;
	}
	if (step && step->depth > WHOLE_DEPTH) {
		put_end(&paths->text, tree, step->head, KEPT_NAMES);
		smi_putf(&paths->text, "/\\...%016" PRIx64 "/", step->hash);
		put_end(&paths->text, tree, region, KEPT_NAMES);
	} else {
		put_end(&paths->text, tree, region, WHOLE_DEPTH);
	}
	return smi_text_take(&paths->text);
}
