/* SPDX-License-Identifier: MIT */
/* From a sample's call chain, or its copy of the stack, to a path in the tree of calls. */
#include <selfmon/stack.h>

#include "sample/profile.h"

static const char cut_off_name[] = "[cut off]";

/* The sites of one sample, innermost first, as they gather in profile->path. */
struct walk {
	struct selfmon_profile *profile;
	struct smi_task_group *group;
	size_t depth;
	bool cut_off, failed;
};

/* Returns whether the walk goes on. Past an unmapped address, nothing can be trusted. */
static inline bool step(struct walk *walk, enum selfmon_cpu_mode mode, uint64_t address)
{
	struct smi_site *site = smi_sites_find(&walk->profile->sites, walk->group, mode, address);

	walk->failed |= !site;
	walk->cut_off |= walk->depth == SMI_MAX_DEPTH;
	if (!site || !site->function || walk->cut_off)
		return false;
	walk->profile->path[walk->depth++] = site;
	return true;
}

static enum selfmon_cpu_mode mode_of_context(uint64_t context)
{
	switch (context) {
	case (uint64_t)PERF_CONTEXT_KERNEL:
		return SELFMON_CPU_KERNEL;
	case (uint64_t)PERF_CONTEXT_USER:
		return SELFMON_CPU_USER;
	case (uint64_t)PERF_CONTEXT_HV:
		return SELFMON_CPU_HYPERVISOR;
	case (uint64_t)PERF_CONTEXT_GUEST_KERNEL:
		return SELFMON_CPU_GUEST_KERNEL;
	default:
		return SELFMON_CPU_GUEST_USER; /* which is never looked up in the host's maps */
	}
}

/*
 * Each mode's part starts with the interrupted instruction and goes on with return addresses. In
 * the sample's own mode that instruction is on the path already.
 */
static void walk_chain(struct walk *walk, const struct smi_record *record)
{
	const struct smi_sample *sample = &record->sample;
	enum selfmon_cpu_mode mode = record->mode;
	size_t addresses = 0, limit = walk->profile->attr.sample_max_stack;
	bool first = true;

	for (size_t i = 0; i < sample->chain_length; i++) {
		uint64_t address = sample->chain[i];
		bool own = first && mode == record->mode;

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			mode = mode_of_context(address);
			first = true;
			continue;
		}
		if (!own && !step(walk, mode, address - !first))
			return;
		first = false;
		addresses++;
	}
	walk->cut_off |= addresses == (limit ? limit : PERF_MAX_STACK_DEPTH);
}

static void walk_copy(struct walk *walk, const struct smi_record *record)
{
	const struct smi_sample *sample = &record->sample;
	uint64_t *addresses = walk->profile->addresses;
	enum selfmon_stack_end end = SELFMON_STACK_NO_RULE;
	struct selfmon_stack stack;
	int count = 0;

	if (!selfmon_stack_from_sample(&stack, sample->abi, sample->registers, sample->stack,
				       sample->stack_size))
		count = selfmon_machine_unwind(walk->group->machine, &stack, addresses,
					       SMI_MAX_DEPTH, &end);
	walk->failed |= count == -ENOMEM;
	for (int i = record->mode == SELFMON_CPU_USER; i < count; i++)
		if (!step(walk, SELFMON_CPU_USER, addresses[i]))
			break;
	walk->cut_off |= end != SELFMON_STACK_COMPLETE;
}

/* Adds a frame that is no code. */
static void label(struct walk *walk, const char *name)
{
	struct smi_site *site = smi_sites_label(&walk->profile->sites, name);

	walk->failed |= !site;
	walk->profile->path[walk->depth++] = site;
}

static struct smi_caller *find_call(struct selfmon_profile *profile, size_t depth)
{
	struct smi_caller *call = &profile->root;

	while (depth--)
		call = smi_call_find(&profile->calls, call, profile->path[depth]);
	return call;
}

int smi_stacks_add(struct selfmon_profile *profile, const struct smi_task *task,
		   const struct smi_record *record, struct smi_site *innermost)
{
	struct walk walk = { .profile = profile, .group = task->group, .depth = 1 };
	struct smi_caller *call;

	profile->path[0] = innermost;
	/* The stack that comes with a guest's sample is the host's. */
	if (record->mode <= SELFMON_CPU_HYPERVISOR) {
		walk_chain(&walk, record);
		if (record->sample.abi && !walk.cut_off &&
		    profile->attr.sample_type & PERF_SAMPLE_STACK_USER &&
		    (profile->attr.exclude_callchain_user || !record->sample.chain))
			walk_copy(&walk, record);
	}
	if (walk.cut_off) {
		profile->totals.cut_off++;
		label(&walk, cut_off_name);
	}
	if (profile->keys & SELFMON_KEY_THREAD)
		label(&walk, task->name);
	call = walk.failed ? NULL : find_call(profile, walk.depth);
	if (!call)
		return smi_no_memory();
	smi_tally_add(&call->tally, (struct smi_tally){ 1, record->sample.period });
	return 0;
}
