/* SPDX-License-Identifier: MIT */
/* Folded stacks, as flame graph tools read them: "outer;inner 123". */
#include <math.h>

#include "base/array.h"
#include "write/writer.h"

#define NONE SIZE_MAX

/* Stacks are laid over each other as a tree, so that those that read the same are added up. */
struct node {
	const char *name;
	size_t parent, child, next;
	uint64_t weight;
};

struct folder {
	struct smi_writer *writer;
	struct smi_index index;
	struct node *nodes;
	size_t count;
};

/* Code without a symbol is named by its module. */
static const char *frame_name(struct folder *folder, const char *name, const char *module)
{
	bool named = *smi_or_empty(name) && (!module || strcmp(name, "[unknown]") != 0);
	const char *shown = named                   ? name
			    : *smi_or_empty(module) ? smi_base_name(module)
						    : "unknown";
	char *clean = smi_clean(folder->writer, shown, SMI_KEEP_PRINTABLE);

	for (char *at = clean; (at = strchr(at, ';'));)
		*at = ':';
	return smi_arena_printf(&folder->writer->arena, named || *shown == '[' ? "%s" : "[%s]",
				clean);
}

/* Returns the node of a name under a parent, or NONE if memory has run out. */
static size_t add(struct folder *folder, size_t parent, const char *name, uint64_t weight)
{
	size_t place = smi_index_place(&folder->index, parent, name, folder->count);

	if (place == folder->count &&
	    SMI_APPEND(&folder->writer->arena, folder->nodes, folder->count))
		folder->nodes[place] = (struct node){ name, parent, NONE, NONE, 0 };
	if (place >= folder->count) {
		folder->writer->arena.failed = true;
		return NONE;
	}
	folder->nodes[place].weight = smi_add(folder->nodes[place].weight, weight);
	return place;
}

static void fold_profile(struct folder *folder, const struct selfmon_result_profile *profile)
{
	const char **names =
		smi_arena_alloc(&folder->writer->arena, profile->frame_count, sizeof(*names));

	for (size_t i = 0; names && i < profile->frame_count; i++)
		names[i] = frame_name(folder, profile->frames[i].symbol, profile->frames[i].module);
	for (size_t i = 0; names && i < profile->stack_count; i++) {
		const struct selfmon_result_stack *stack = &profile->stacks[i];
		size_t at = NONE, last = stack->depth ? stack->depth - 1 : 0;

		for (size_t j = 0; j < last; j++)
			at = add(folder, at, names[stack->frames[j]], 0);
		add(folder, at, stack->depth ? names[stack->frames[last]] : "[unknown]",
		    profile->weight ? stack->weight : stack->samples);
	}
	for (size_t i = 0; !profile->stack_count && i < profile->entry_count; i++) {
		const struct selfmon_result_entry *entry = &profile->entries[i];

		add(folder, NONE, frame_name(folder, entry->symbol, entry->module),
		    profile->weight ? entry->weight : entry->samples);
	}
}

static void fold_regions(struct folder *folder, const struct selfmon_result_tree *tree,
			 size_t event)
{
	size_t *places = smi_arena_alloc(&folder->writer->arena, tree->count, sizeof(*places));

	for (size_t i = 0; places && i < tree->count; i++) {
		const struct selfmon_result_region *region = &tree->regions[i];
		double self = selfmon_measure_self_net(&region->measures[event]);

		places[i] = add(folder, region->parent < i ? places[region->parent] : NONE,
				frame_name(folder, region->name, NULL),
				self > 0 ? (uint64_t)fmin(round(self), 0x1p63) : 0);
	}
}

static int last_name_first(const void *left, const void *right)
{
	return strcmp((*(struct node *const *)right)->name, (*(struct node *const *)left)->name);
}

/* Links siblings in the order of their names, and returns the first root. */
static size_t link_nodes(struct folder *folder)
{
	struct node **sorted =
		smi_arena_alloc(&folder->writer->arena, folder->count, sizeof(struct node *));
	size_t root = NONE;

	if (folder->writer->arena.failed)
		return NONE;
	for (size_t i = 0; i < folder->count; i++)
		sorted[i] = &folder->nodes[i];
	smi_sort(sorted, folder->count, sizeof(struct node *), last_name_first);
	for (size_t i = 0; i < folder->count; i++) {
		struct node *node = sorted[i];
		size_t *first = node->parent == NONE ? &root : &folder->nodes[node->parent].child;

		node->next = *first;
		*first = (size_t)(node - folder->nodes);
	}
	return root;
}

static void print_lines(struct folder *folder)
{
	struct smi_writer *writer = folder->writer;
	struct smi_text line = { .arena = &writer->arena };
	const struct node *nodes = folder->nodes;

	for (size_t at = link_nodes(folder); at != NONE;) {
		smi_put(&line, nodes[at].name);
		smi_put_char(&line, ';');
		if (writer->arena.failed)
			return;
		if (nodes[at].weight) {
			smi_put_bytes(writer->out, line.data, line.length - 1);
			smi_putf(writer->out, " %llu\n", (unsigned long long)nodes[at].weight);
		}
		if (nodes[at].child != NONE) {
			at = nodes[at].child;
			continue;
		}
		for (; nodes[at].next == NONE && nodes[at].parent != NONE; at = nodes[at].parent)
			line.length -= strlen(nodes[at].name) + 1;
		line.length -= strlen(nodes[at].name) + 1;
		at = nodes[at].next;
	}
}

void smi_write_folded(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;
	struct folder folder = { .writer = writer };

	if (result->profile)
		fold_profile(&folder, result->profile);
	else if (result->event_count)
		fold_regions(&folder, &result->tree, writer->wall < 0 ? 0 : (size_t)writer->wall);
	smi_index_free(&folder.index);
	print_lines(&folder);
}
