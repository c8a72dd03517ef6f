/* SPDX-License-Identifier: MIT */
/* Folded stacks, as flame graph tools read them: "outer;inner 123". */
#include <math.h>

#include "base/array.h"
#include "write/writer.h"

struct line {
	const char *text;
	uint64_t weight;
};

/* Lines are gathered and sorted, so that those that read the same can be added up. */
struct folder {
	struct smi_writer *writer;
	struct line *lines;
	size_t line_count;
	struct smi_text text; /* the line that is being built */
};

/* Code without a symbol is named by its module. */
static void add_frame(struct folder *folder, const char *name, const char *module)
{
	bool named = *smi_or_empty(name) && (!module || strcmp(name, "[unknown]") != 0);
	const char *shown = named                   ? name
			    : *smi_or_empty(module) ? smi_base_name(module)
						    : "unknown";
	char *clean = smi_clean(folder->writer, shown, SMI_KEEP_PRINTABLE);
	bool bare = named || *shown == '[';

	for (char *at = clean; (at = strchr(at, ';'));)
		*at = ':';
	smi_putf(&folder->text, "%s%s%s%s", folder->text.length ? ";" : "", bare ? "" : "[", clean,
		 bare ? "" : "]");
}

static void end_line(struct folder *folder, uint64_t weight)
{
	struct smi_arena *arena = &folder->writer->arena;
	const char *text = smi_text_take(&folder->text);
	struct line *line =
		weight && *text ? SMI_APPEND(arena, folder->lines, folder->line_count) : NULL;

	if (line)
		*line = (struct line){ smi_arena_copy(arena, text), weight };
}

static void fold_profile(struct folder *folder, const struct selfmon_result_profile *profile)
{
	for (size_t i = 0; i < profile->stack_count; i++) {
		const struct selfmon_result_stack *stack = &profile->stacks[i];

		for (size_t j = 0; j < stack->depth; j++)
			add_frame(folder, profile->frames[stack->frames[j]].symbol,
				  profile->frames[stack->frames[j]].module);
		if (!stack->depth)
			add_frame(folder, NULL, NULL);
		end_line(folder, profile->weight ? stack->weight : stack->samples);
	}
	for (size_t i = 0; !profile->stack_count && i < profile->entry_count; i++) {
		const struct selfmon_result_entry *entry = &profile->entries[i];

		add_frame(folder, entry->symbol, entry->module);
		end_line(folder, profile->weight ? entry->weight : entry->samples);
	}
}

static void fold_regions(struct folder *folder, const struct selfmon_result_tree *tree,
			 size_t event)
{
	const char *names[SELFMON_RESULT_MAX_DEPTH];

	for (size_t i = 0; i < tree->count; i++) {
		double self = selfmon_measure_self_net(&tree->regions[i].measures[event]);
		size_t depth = smi_tree_path(tree, i, names);

		for (size_t j = 0; j < depth; j++)
			add_frame(folder, names[j], NULL);
		end_line(folder, self > 0 ? (uint64_t)fmin(round(self), 0x1p63) : 0);
	}
}

static int by_text(const void *left, const void *right)
{
	return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

static void print_lines(struct folder *folder)
{
	struct line *lines = folder->lines;

	smi_sort(lines, folder->line_count, sizeof(*lines), by_text);
	for (size_t i = 0; i < folder->line_count; i++) {
		if (i + 1 < folder->line_count && !by_text(&lines[i], &lines[i + 1]))
			lines[i + 1].weight = smi_add(lines[i + 1].weight, lines[i].weight);
		else
			smi_putf(folder->writer->out, "%s %llu\n", lines[i].text,
				 (unsigned long long)lines[i].weight);
	}
}

void smi_write_folded(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;
	struct folder folder = { .writer = writer, .text.arena = &writer->arena };

	if (result->profile)
		fold_profile(&folder, result->profile);
	else if (result->event_count)
		fold_regions(&folder, &result->tree, writer->wall < 0 ? 0 : (size_t)writer->wall);
	if (!writer->arena.failed)
		print_lines(&folder);
}
