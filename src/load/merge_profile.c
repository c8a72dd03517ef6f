/* SPDX-License-Identifier: MIT */
/*
 * Profiles of one event add up by their keys. In a key, \xff separates the strings, as UTF-8 never
 * has it.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "load/merge.h"

static void add_entry(struct smi_merge *merge, const struct selfmon_result_entry *from)
{
	struct selfmon_result *into = merge->sum.into;
	struct selfmon_result_profile *to = into->profile;
	size_t place = smi_merge_place(merge, &merge->entries, to->entry_count,
				       "%s\xff%s\xff%s\xff%s\xff%s\xff%u %d %" PRIx64 " %" PRIx64,
				       smi_or_empty(from->symbol), smi_or_empty(from->module),
				       smi_or_empty(from->file), smi_or_empty(from->thread),
				       smi_or_empty(from->mode), from->line, from->tid,
				       from->address, from->data_address);

	if (place < to->entry_count) {
		to->entries[place].samples = smi_add(to->entries[place].samples, from->samples);
		to->entries[place].weight = smi_add(to->entries[place].weight, from->weight);
	} else if (smi_merge_is_new(merge, place, to->entry_count) &&
		   SELFMON_RESULT_APPEND(into, to->entries, to->entry_count)) {
		smi_schema_copy(into, &smi_entry_schema, &to->entries[place], from);
	}
}

static uint32_t add_frame(struct smi_merge *merge, const struct selfmon_result_frame *from)
{
	struct selfmon_result *into = merge->sum.into;
	struct selfmon_result_profile *to = into->profile;
	size_t place = smi_merge_place(merge, &merge->frames, to->frame_count, "%s\xff%s\xff%s",
				       smi_or_empty(from->symbol), smi_or_empty(from->module),
				       smi_or_empty(from->mode));

	if (smi_merge_is_new(merge, place, to->frame_count) &&
	    SELFMON_RESULT_APPEND(into, to->frames, to->frame_count))
		smi_schema_copy(into, &smi_frame_schema, &to->frames[place], from);
	return (uint32_t)place;
}

struct scratch {
	uint32_t frames[SELFMON_RESULT_MAX_FRAMES];
	uint32_t places[]; /* of the source's frames */
};

static void add_stack(struct smi_merge *merge, const struct selfmon_result_stack *from,
		      struct scratch *scratch)
{
	struct selfmon_result *into = merge->sum.into;
	struct selfmon_result_profile *to = into->profile;
	struct selfmon_result_stack *stack;
	size_t place;

	for (size_t i = 0; i < from->depth; i++)
		scratch->frames[i] = scratch->places[from->frames[i]];
	place = smi_index_place_bytes(&merge->stacks, 0, scratch->frames,
				      from->depth * sizeof(uint32_t), to->stack_count);
	if (smi_merge_is_new(merge, place, to->stack_count) &&
	    SELFMON_RESULT_APPEND(into, to->stacks, to->stack_count)) {
		to->stacks[place].depth = from->depth;
		to->stacks[place].frames = smi_arena_clone(smi_result_arena(into), scratch->frames,
							   from->depth, sizeof(uint32_t));
	}
	if (place >= to->stack_count)
		return;
	stack = &to->stacks[place];
	stack->samples = smi_add(stack->samples, from->samples);
	stack->weight = smi_add(stack->weight, from->weight);
}

static void add_stacks(struct smi_merge *merge, const struct selfmon_result_profile *from)
{
	struct scratch *scratch = malloc(sizeof(*scratch) + from->frame_count * sizeof(uint32_t));

	if (!scratch) {
		smi_result_fail(merge->sum.into);
		return;
	}
	for (size_t i = 0; i < from->frame_count; i++)
		scratch->places[i] = add_frame(merge, &from->frames[i]);
	for (size_t i = 0; i < from->stack_count; i++)
		add_stack(merge, &from->stacks[i], scratch);
	free(scratch);
}

static int add_totals(struct selfmon_result_profile *to, const struct selfmon_result_profile *from)
{
	if (!smi_same_text(to->event, from->event) || to->modes != from->modes)
		return smi_fail(
			EINVAL,
			"it samples %.100s in %s mode, and an earlier file %.100s in %s mode",
			smi_or_empty(from->event), selfmon_modes_name(from->modes),
			smi_or_empty(to->event), selfmon_modes_name(to->modes));
	if (to->samples && from->samples && !to->stack_count != !from->stack_count)
		return smi_fail(EINVAL, "only some of the profiles have stacks");
	if (!smi_same_text(to->command, from->command))
		to->command = NULL;
	if (to->frequency != from->frequency || to->period != from->period)
		to->frequency = to->period = 0;
	to->status = smi_worse(to->status, from->status);
	to->samples = smi_add(to->samples, from->samples);
	to->weight = smi_add(to->weight, from->weight);
	to->lost = smi_add(to->lost, from->lost);
	to->throttled = smi_add(to->throttled, from->throttled);
	to->unresolved = smi_add(to->unresolved, from->unresolved);
	to->elapsed_ns = smi_add(to->elapsed_ns, from->elapsed_ns);
	to->user_ns = smi_add(to->user_ns, from->user_ns);
	to->system_ns = smi_add(to->system_ns, from->system_ns);
	return 0;
}

static int start_profile(struct selfmon_result *into, const struct selfmon_result_profile *from)
{
	struct selfmon_result_profile *to = selfmon_result_alloc(into, 1, sizeof(*to));

	if (!to)
		return -ENOMEM;
	into->profile = to;
	smi_schema_copy(into, &smi_profile_schema, to, from);
	to->entries = NULL;
	to->frames = NULL;
	to->stacks = NULL;
	to->instructions = NULL;
	to->entry_count = to->frame_count = to->stack_count = to->instruction_count = 0;
	return smi_result_check(into);
}

int smi_merge_profile(struct smi_merge *merge, const struct selfmon_result_profile *from)
{
	struct selfmon_result *into = merge->sum.into;
	int error = into->profile ? add_totals(into->profile, from) : start_profile(into, from);

	if (error)
		return error;
	for (size_t i = 0; i < from->entry_count; i++)
		add_entry(merge, &from->entries[i]);
	add_stacks(merge, from);
	smi_merge_listings(merge, from);
	return 0;
}
