/* SPDX-License-Identifier: MIT */
/* The slow paths of wrapped calls. Any function of libc that they call may be wrapped too. */
#include "region/wrapped.h"

bool smi_has_wrapped;

void smi_wrapped_prepare(void)
{
	smi_arch_measure_vectors();
	smi_has_wrapped = true;
}

/* Gives the thread a recorder, or takes over one that a jump has left held. */
static bool free_recorder(uintptr_t stack)
{
	SMI_UNINTERRUPTED;
	struct smi_recorder *recorder = smi_acquire(stack, SMI_ATTACH_IF_ON);

	if (recorder)
		smi_hand_back(recorder, recorder->at);
	return recorder;
}

static bool can_record(uintptr_t stack)
{
	const struct smi_recorder *recorder = smi_recorder;

	if (smi_innermost(recorder))
		return !recorder->calibrating;
	if (smi_is_at_work() && (!recorder->root || stack < SMI_LOAD(recorder->gate)))
		return false;
	return free_recorder(stack);
}

struct selfmon_scope *smi_wrapped_begin_slow(struct smi_wrapped *function,
					     struct selfmon_scope *scope, uintptr_t stack)
{
	const struct smi_request request = { .site = &function->site,
					     .text = function->name,
					     .length = SMI_TO_ZERO,
					     .frame = stack,
					     .scope = scope,
					     .top = stack };
	struct smi_prepared call;

	if (!can_record(stack)) {
		if (smi_recorder->root && !function->serves_library)
			smi_drop(smi_recorder, SMI_DROP_REENTERED);
		return NULL;
	}
	if (!scope) {
		smi_drop(smi_recorder, SMI_DROP_LIMIT);
		return NULL;
	}
	call = smi_prepare_begin(&request);
	if (call.node)
		return smi_recorder->begin(smi_recorder->plan, scope, call.node, smi_recorder);
	if (call.scope != &smi_deep_scope)
		return call.scope;
	selfmon_scope_end(call.scope);
	return NULL;
}

static void end_without_recorder(struct selfmon_scope *scope)
{
	SMI_UNINTERRUPTED;

	selfmon_scope_end(scope);
}

void smi_wrapped_end_slow(struct selfmon_scope *scope)
{
	(smi_innermost(smi_recorder) ? selfmon_scope_end : end_without_recorder)(scope);
}

static void run_aside(void (*work)(void), uintptr_t stack)
{
	SMI_UNINTERRUPTED;
	SMI_KEEP_ERRNO;
	struct smi_aside aside;

	smi_step_aside(&aside, stack);
	smi_run_with_stack(work);
	smi_step_back(&aside);
}

void smi_wrapped_aside(void (*work)(void), uintptr_t stack)
{
	SMI_KEEPING_VECTORS(run_aside, (void *)work, (void *)stack, NULL, NULL);
}

static void run_uninterrupted(void (*work)(void))
{
	SMI_UNINTERRUPTED;

	work();
}

void smi_wrapped_run(void (*work)(void))
{
	SMI_KEEPING_VECTORS(run_uninterrupted, (void *)work, NULL, NULL, NULL);
}
