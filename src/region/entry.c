/* SPDX-License-Identifier: MIT */
/* The functions that programs call. They find the node of a known region, and leave the rest. */
#include "region/recorder.h"

/* These read their caller's stack pointer, so not even link-time optimisation may inline them. */
#define ENTRY SMI_NOINLINE

/* The order of the parameters spares the entry points most moves between registers. */
static SMI_NOINLINE struct selfmon_scope *begin_other(struct selfmon_site *site,
						      struct selfmon_scope *scope, const char *name,
						      const void *top, const void *caller,
						      uint64_t items, uintptr_t frame)
{
	return smi_begin(&(struct smi_request){ site, name, SMI_TO_ZERO, items, frame, scope,
						(uintptr_t)top, caller });
}

/*
 * A frame above the parent's, or the parent's own variable, means that the parent's frame is gone.
 * A signal handler may run before the recorder is held, but it leaves what was checked as it was.
 */
SMI_ALWAYS_INLINE struct selfmon_scope *enter(struct selfmon_site *site,
					      struct selfmon_scope *scope, const char *name,
					      const void *top, const void *caller, uint64_t items)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *parent = smi_innermost(recorder), *node;
	uintptr_t frame = SMI_ARCH_CALLERS_STACK();
	uint32_t id;

	if (SMI_UNLIKELY(!parent || !site))
		return begin_other(site, scope, name, top, caller, items, frame);
	id = SMI_LOAD(site->id);
	if (SMI_UNLIKELY(id >= recorder->named_count))
		return begin_other(site, scope, name, top, caller, items, frame);
	node = recorder->named[id];
	if (SMI_UNLIKELY(node->parent != parent) || SMI_UNLIKELY(frame > parent->frame) ||
	    SMI_UNLIKELY(scope && scope == parent->scope))
		return begin_other(site, scope, name, top, caller, items, frame);
	smi_hold(recorder, parent, frame);
	smi_node_add_items(node, items);
	scope = smi_node_place(node, scope, frame, caller);
	return recorder->begin(recorder->plan, scope, node, recorder);
}

ENTRY struct selfmon_scope *selfmon_scope_begin_(struct selfmon_site *site,
						 struct selfmon_scope *scope, const char *name,
						 const void *top, const void *caller)
{
	if (!scope)
		__builtin_unreachable();
	return enter(site, scope, name, top, caller, 0);
}

ENTRY struct selfmon_scope *selfmon_scope_begin_items_(struct selfmon_site *site,
						       struct selfmon_scope *scope,
						       const char *name, const void *top,
						       const void *caller, uint64_t items)
{
	return enter(site, scope, name, top, caller, items);
}

ENTRY struct selfmon_scope *selfmon_scope_begin_n_(size_t length, struct selfmon_scope *scope,
						   const char *name, const void *top,
						   const void *caller, uint64_t items)
{
	return smi_begin(&(struct smi_request){ NULL, name, length, items, SMI_ARCH_CALLERS_STACK(),
						scope, (uintptr_t)top, caller });
}

ENTRY struct selfmon_scope *selfmon_site_begin(struct selfmon_site *site, const char *name)
{
	return enter(site, NULL, name, NULL, NULL, 0);
}

ENTRY struct selfmon_scope *selfmon_site_begin_items(struct selfmon_site *site, const char *name,
						     uint64_t items)
{
	return enter(site, NULL, name, NULL, NULL, items);
}

ENTRY void selfmon_region_begin(const char *name)
{
	if (selfmon_is_on_())
		enter(NULL, NULL, name, NULL, NULL, 0);
}

ENTRY void selfmon_region_begin_n(const char *name, size_t length)
{
	if (selfmon_is_on_())
		smi_begin(&(struct smi_request){
			.text = name, .length = length, .frame = SMI_ARCH_CALLERS_STACK() });
}

/* A scope whose node is zeroed began before a fork, and is no reason to set up a recorder. */
static SMI_NOINLINE void end_first(void *key, const char *name, size_t length, uintptr_t frame)
{
	const struct smi_node *node = name ? NULL : ((struct selfmon_scope *)key)->node;
	struct smi_recorder *recorder = smi_acquire(frame, name || (node && node->rest));

	if (recorder) {
		recorder->end_length = length;
		smi_end_slow(key, name, recorder, recorder->at, recorder->plan);
	} else if (!selfmon_is_on_() && !smi_is_at_work()) {
		SMI_STORE(selfmon_regions_idle_, 1);
	}
}

ENTRY void selfmon_scope_end(struct selfmon_scope *scope)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node = smi_take(recorder);

	if (SMI_LIKELY(node))
		recorder->end(scope, NULL, recorder, node, recorder->plan);
	else
		end_first(scope, NULL, SMI_TO_ZERO, SMI_ARCH_CALLERS_STACK());
}

/* While regions are off, an end matters only to a call that began before. */
static SMI_NOINLINE void end_by_search(struct selfmon_site *site, const char *name,
				       struct smi_recorder *recorder, struct smi_node *node)
{
	if (SMI_LIKELY(node->parent) || recorder->detached_count || selfmon_is_on_()) {
		recorder->end(site, name, recorder, node, recorder->plan);
		return;
	}
	/* The next begin calls smi_arm(), which clears selfmon_regions_idle_. */
	SMI_STORE(selfmon_regions_idle_, 1);
	recorder->begin = recorder->measure_begin = smi_begin_missed;
	recorder->end_length = SMI_TO_ZERO;
	smi_hand_back(recorder, node);
}

SMI_ALWAYS_INLINE void end_by_name(struct selfmon_site *site, const char *name, size_t length)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node = smi_take(recorder);

	if (SMI_UNLIKELY(!node)) {
		end_first(site, name, length, SMI_ARCH_CALLERS_STACK());
		return;
	}
	if (length != SMI_TO_ZERO)
		recorder->end_length = length;
	if (SMI_UNLIKELY(SMI_LOAD(site->id) != node->id))
		end_by_search(site, name, recorder, node);
	else
		recorder->end(node->scope, name, recorder, node, recorder->plan);
}

ENTRY void selfmon_site_end(struct selfmon_site *site, const char *name)
{
	end_by_name(site, name, SMI_TO_ZERO);
}

ENTRY void selfmon_region_end(const char *name)
{
	end_by_name(&smi_no_site, name ? name : SMI_NULL_NAME, SMI_TO_ZERO);
}

ENTRY void selfmon_region_end_n(const char *name, size_t length)
{
	if (name || !length)
		end_by_name(&smi_no_site, name ? name : "", length);
	else
		selfmon_region_end(NULL);
}

void selfmon_region_add_items(uint64_t items)
{
	struct smi_node *node = smi_innermost(smi_recorder);

	if (node && !smi_recorder->too_deep && selfmon_is_on_())
		smi_node_add_items(node, items);
}
