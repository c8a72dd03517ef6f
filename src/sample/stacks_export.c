/* SPDX-License-Identifier: MIT */
/*
 * From the tree of sites to the stacks of a result, with their inlined frames. Those are looked up
 * only now, since the rings would overflow while a large program's debug information is read.
 */
#include "sample/profile.h"

enum {
	MOST_INLINED = 128, /* at one site */
	/* In one stack. The real frames always have room. */
	INLINED_ROOM = SELFMON_RESULT_MAX_FRAMES - SMI_MAX_DEPTH - 2
};

/* The same stacks by function, so that the calls from different places in one are added up. */
struct tree {
	struct selfmon_profile *profile;
	struct smi_hashmap calls;
	struct smi_caller root;
	struct selfmon_source frames[MOST_INLINED];
};

static int find_inlined(struct tree *tree, struct smi_site *site)
{
	const struct selfmon_location *location = &site->location;
	int count = selfmon_machine_source(tree->profile->tasks.root, location, tree->frames,
					   MOST_INLINED);

	site->inlined_known = true;
	if (count <= 1)
		return count < 0 ? count : 0;
	site->inlined = calloc((size_t)count, sizeof(struct smi_function *));
	if (!site->inlined)
		return -ENOMEM;
	for (int i = 0; i < count && tree->frames[i].inlined; i++) {
		site->inlined[i] =
			smi_sites_function(&tree->profile->sites, tree->frames[i].function,
					   location->module, location->mode);
		if (!site->inlined[i])
			return -ENOMEM;
		site->inlined_count++;
	}
	return 0;
}

static int add_stack(struct tree *tree, const struct smi_caller *innermost)
{
	struct smi_site **path = tree->profile->path;
	struct smi_caller *call = &tree->root;
	size_t depth = 0, room = INLINED_ROOM;

	for (const struct smi_caller *at = innermost; at->key.caller; at = at->key.caller)
		path[depth++] = at->key.place;
	while (depth--) {
		struct smi_site *site = path[depth];

		if (!site->inlined_known && find_inlined(tree, site))
			return smi_no_memory();
		call = smi_call_find(&tree->calls, call, site->function);
		for (unsigned i = site->inlined_count; room && i--; room--)
			call = smi_call_find(&tree->calls, call, site->inlined[i]);
	}
	if (!call)
		return smi_no_memory();
	smi_tally_add(&call->tally, innermost->tally);
	return 0;
}

static int export_frame(struct selfmon_result *result, struct smi_function *function)
{
	struct selfmon_result_profile *out = result->profile;
	struct selfmon_result_frame *frame =
		SELFMON_RESULT_APPEND(result, out->frames, out->frame_count);

	if (!frame)
		return smi_no_memory();
	frame->symbol = smi_export_name(result, function->key.symbol);
	if (function->key.module)
		frame->module = selfmon_result_copy(result, function->key.module);
	if (function->key.mode != SELFMON_CPU_UNKNOWN)
		frame->mode = selfmon_cpu_mode_name((enum selfmon_cpu_mode)function->key.mode);
	function->frame = (uint32_t)out->frame_count;
	return 0;
}

static int export_stack(struct selfmon_result *result, const struct smi_caller *innermost)
{
	struct selfmon_result_profile *out = result->profile;
	struct selfmon_result_stack *stack =
		SELFMON_RESULT_APPEND(result, out->stacks, out->stack_count);
	size_t depth = 0;

	for (const struct smi_caller *call = innermost; call->key.caller; call = call->key.caller)
		depth++;
	if (stack)
		stack->frames = selfmon_result_alloc(result, depth, sizeof(*stack->frames));
	if (!stack || !stack->frames)
		return smi_no_memory();
	stack->depth = depth;
	stack->samples = innermost->tally.samples;
	stack->weight = innermost->tally.weight;
	for (const struct smi_caller *call = innermost; depth--; call = call->key.caller) {
		struct smi_function *function = call->key.place;

		if (!function->frame && export_frame(result, function))
			return -ENOMEM;
		stack->frames[depth] = function->frame - 1;
	}
	return 0;
}

static int export_tree(struct tree *tree, struct selfmon_result *result)
{
	struct smi_function *function;
	struct smi_caller *call;

	SMI_FOR_EACH_VALUE(call, &tree->profile->calls)
		if (call->tally.samples && add_stack(tree, call))
			return -ENOMEM;
	SMI_FOR_EACH_VALUE(function, &tree->profile->sites.functions)
		function->frame = 0;
	SMI_FOR_EACH_VALUE(call, &tree->calls)
		if (call->tally.samples && export_stack(result, call))
			return -ENOMEM;
	return 0;
}

int smi_stacks_export(struct selfmon_profile *profile, struct selfmon_result *result)
{
	struct tree *tree = calloc(1, sizeof(*tree));
	int error;

	if (!tree)
		return smi_no_memory();
	tree->profile = profile;
	error = export_tree(tree, result);
	smi_hashmap_free(&tree->calls, free);
	free(tree);
	return error;
}
