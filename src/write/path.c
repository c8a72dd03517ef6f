/* SPDX-License-Identifier: MIT */
/*
 * CSV and Prometheus text repeat a region's path for each of its figures. A deep path is shortened,
 * so that they do not grow with the square of the depth.
 */
#include <inttypes.h>

#include "write/writer.h"

enum {
	WHOLE_DEPTH = 64,
	KEPT_NAMES = 4 /* at each end of a deeper path */
};

struct smi_path_step {
	size_t depth;
	size_t head; /* the last region that is kept at the start */
	uint64_t hash;
};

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

const char *smi_path_of(struct smi_writer *writer, const struct selfmon_result_tree *tree,
			size_t region)
{
	const struct smi_path_step *step = NULL;

	if (tree->count > WHOLE_DEPTH) {
		if (writer->stepped != tree)
			writer->steps = find_steps(&writer->arena, tree);
		writer->stepped = tree;
		step = writer->steps ? &writer->steps[region] : NULL;
	}
	if (step && step->depth > WHOLE_DEPTH) {
		smi_put_path(&writer->path, tree, step->head);
		smi_putf(&writer->path, "/\\...%016" PRIx64 "/", step->hash);
		smi_put_path_end(&writer->path, tree, region, KEPT_NAMES);
	} else {
		smi_put_path(&writer->path, tree, region);
	}
	return smi_text_take(&writer->path);
}
