/* SPDX-License-Identifier: MIT */
/* The functions that programs call. They find the node of a known region, and leave the rest. */
#include "region/progress.h"
#include "region/wrapped.h"

/* These read their caller's stack pointer, so not even link-time optimisation may inline them. */
#define ENTRY SMI_NOINLINE

SMI_ALWAYS_INLINE struct selfmon_scope *start(struct smi_prepared call)
{
	return call.node ? smi_recorder->begin(smi_recorder->plan, call.scope, call.node,
					       smi_recorder)
			 : call.scope;
}

/*
 * Takes the fields of a request. That ends with its block, so the begin function can be a tail
 * call, and no way back from here is counted in the region.
 */
#define BEGIN(...)                                                                                 \
	start(__extension__({                                                                      \
		const struct smi_request request = { __VA_ARGS__ };                                \
		smi_prepare_begin(&request);                                                       \
	}))

/* These two have no more parameters than fit in registers, so the entry points need no frame. */
static SMI_NOINLINE struct selfmon_scope *begin_scoped(struct selfmon_site *site,
						       struct selfmon_scope *scope,
						       const char *name, const void *top,
						       const void *caller, uintptr_t frame)
{
	return BEGIN(site, name, SMI_TO_ZERO, scope->start, frame, scope, (uintptr_t)top, caller);
}

static SMI_NOINLINE struct selfmon_scope *
begin_unscoped(struct selfmon_site *site, const char *name, uint64_t items, uintptr_t frame)
{
	return BEGIN(site, name, SMI_TO_ZERO, items, frame, NULL, 0, NULL);
}

/* A scope is free until its call begins, and so can carry the items. */
SMI_ALWAYS_INLINE struct selfmon_scope *begin_other(struct selfmon_site *site,
						    struct selfmon_scope *scope, const char *name,
						    const void *top, const void *caller,
						    uint64_t items, uintptr_t frame)
{
	if (!scope)
		return begin_unscoped(site, name, items, frame);
	scope->start = items;
	return begin_scoped(site, scope, name, top, caller, frame);
}

/*
 * A skipped call begins without holding the recorder. If a signal handler has made a call of the
 * same node meanwhile, it has left the node closed, and the begin is repeated.
 */
static SMI_NOINLINE struct selfmon_scope *
skip_again(struct smi_node *node, struct selfmon_scope *scope, const void *caller, uintptr_t frame)
{
	smi_node_place(node, scope == &node->own ? NULL : scope, frame, caller);
	smi_set_state(node, SMI_UNMEASURED);
	return scope;
}

/*
 * Returns the node of a known call, or NULL. A frame above the parent's, or the parent's own
 * variable, means that the parent's frame is gone.
 */
SMI_ALWAYS_INLINE struct smi_node *known_node(const struct smi_recorder *recorder,
					      const struct smi_node *parent,
					      const struct selfmon_site *site,
					      const struct selfmon_scope *scope, uintptr_t frame)
{
	struct smi_node *node;
	uint32_t id;

	if (SMI_UNLIKELY(!parent) || SMI_UNLIKELY(!site))
		return NULL;
	id = SMI_LOAD(site->id);
	if (SMI_UNLIKELY(id >= recorder->named_count))
		return NULL;
	node = recorder->named[id];
	if (SMI_UNLIKELY(node->parent != parent) || SMI_UNLIKELY(frame > parent->frame) ||
	    SMI_UNLIKELY(scope && scope == parent->scope))
		return NULL;
	return node;
}

SMI_ALWAYS_INLINE struct selfmon_scope *skip(struct smi_recorder *recorder, struct smi_node *node,
					     struct selfmon_scope *scope, const void *caller,
					     uintptr_t frame)
{
	smi_node_skip(node);
	SELFMON_HOT_BARRIER();
	scope = smi_node_place(node, scope, frame, caller);
	scope->start = 0;
	smi_hand_back(recorder, node);
	if (SMI_UNLIKELY(SMI_LOAD(node->series[SMI_QUIET].start) != SMI_UNMEASURED))
		return skip_again(node, scope, caller, frame);
	return scope;
}

/* A signal handler that runs before the recorder is held leaves what was checked as it was. */
SMI_ALWAYS_INLINE struct selfmon_scope *enter(struct selfmon_site *site,
					      struct selfmon_scope *scope, const char *name,
					      const void *top, const void *caller, uint64_t items)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *parent = smi_innermost(recorder);
	struct smi_node *node = known_node(recorder, parent, site, scope, SMI_ARCH_CALLERS_STACK());

	if (SMI_UNLIKELY(!node))
		return begin_other(site, scope, name, top, caller, items, SMI_ARCH_CALLERS_STACK());
	if (items || SMI_UNLIKELY(!node->gap)) {
		smi_hold(recorder, parent, SMI_ARCH_CALLERS_STACK());
		smi_node_add_items(node, items);
		scope = smi_node_place(node, scope, SMI_ARCH_CALLERS_STACK(), caller);
		return recorder->begin(recorder->plan, scope, node, recorder);
	}
	return skip(recorder, node, scope, caller, SMI_ARCH_CALLERS_STACK());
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
	return BEGIN(NULL, name, length, items, SMI_ARCH_CALLERS_STACK(), scope, (uintptr_t)top,
		     caller);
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
		BEGIN(.text = name, .length = length, .frame = SMI_ARCH_CALLERS_STACK());
}

/* Makes the end take the slow path, which then looks for the call. The recorder is held. */
SMI_ALWAYS_INLINE void want(struct smi_recorder *recorder, struct selfmon_scope *scope,
			    const char *text, size_t length, struct selfmon_site *site)
{
	recorder->wanted.scope = scope;
	recorder->wanted.text = text;
	recorder->wanted.length = length;
	recorder->wanted.site = site;
	recorder->at->series[SMI_QUIET].window = 0;
}

/* A scope whose node is zeroed began before a fork, and is no reason to set up a recorder. */
static SMI_NOINLINE void end_first(struct selfmon_scope *scope, const char *text, size_t length,
				   struct selfmon_site *site, uintptr_t frame)
{
	const struct smi_node *node = scope ? scope->node : NULL;
	struct smi_recorder *recorder = smi_acquire(
		frame, !scope || (node && node->rest) ? SMI_ATTACH_IF_ON : SMI_ATTACH_NEVER);

	if (recorder) {
		want(recorder, scope, text, length, site);
		smi_end_slow(recorder, recorder->at, recorder->plan);
	} else if (!selfmon_is_on_() && !smi_is_at_work()) {
		SMI_STORE(selfmon_regions_idle_, 1);
	}
}

/* A skipped call needs no hold, as a signal handler could only add a child to it. */
SMI_ALWAYS_INLINE void close_skipped(struct smi_recorder *recorder, struct smi_node *node)
{
	smi_set_state(node, SMI_CLOSED);
	node->skipped++;
	smi_hand_back(recorder, node->parent);
}

static SMI_NOINLINE void end_skipped_parent(struct smi_recorder *recorder, struct smi_node *node)
{
	if (node->rest->carried || recorder->too_deep) {
		smi_end_slow(recorder, node, recorder->plan);
		return;
	}
	smi_node_settle(node, smi_config.slots + 1);
	close_skipped(recorder, node);
}

SMI_ALWAYS_INLINE void end_innermost(struct smi_recorder *recorder, struct smi_node *node)
{
	if (SMI_UNLIKELY(smi_state_of(node) != SMI_UNMEASURED)) {
		smi_hold(recorder, node, SMI_ARCH_CALLERS_STACK());
		recorder->end(recorder, node, recorder->plan);
	} else if (SMI_UNLIKELY(node->unsettled)) {
		smi_hold(recorder, node, SMI_ARCH_CALLERS_STACK());
		end_skipped_parent(recorder, node);
	} else {
		close_skipped(recorder, node);
	}
}

SMI_ALWAYS_INLINE void end_wanted(struct smi_recorder *recorder, struct smi_node *node,
				  struct selfmon_scope *scope, const char *text, size_t length,
				  struct selfmon_site *site)
{
	smi_hold(recorder, node, SMI_ARCH_CALLERS_STACK());
	want(recorder, scope, text, length, site);
	(smi_state_of(node) == SMI_UNMEASURED ? smi_end_slow : recorder->end)(recorder, node,
									      recorder->plan);
}

ENTRY void selfmon_scope_end(struct selfmon_scope *scope)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node = smi_innermost(recorder);

	if (SMI_UNLIKELY(!node))
		end_first(scope, NULL, 0, NULL, SMI_ARCH_CALLERS_STACK());
	else if (SMI_LIKELY(scope == node->scope && scope->node == node))
		end_innermost(recorder, node);
	else
		end_wanted(recorder, node, scope, NULL, 0, NULL);
}

/*
 * Tells SELFMON_END that it need not call the library. The next begin is made to take the slow
 * path, which takes that back. A budget might skip that begin, so there the macro always calls.
 */
static SMI_NOINLINE void become_idle(struct smi_recorder *recorder)
{
	if (recorder->begin == smi_begin_budgeted)
		return;
	SMI_STORE(selfmon_regions_idle_, 1);
	SELFMON_HOT_BARRIER();
	recorder->begin = smi_begin_missed;
	recorder->measure_begin = smi_begin_missed;
}

/*
 * Names are compared only after the counters were read, so that the length of one is no part of its
 * call. While regions are off, an end matters only to a call that began before.
 */
SMI_ALWAYS_INLINE void end_by_name(struct selfmon_site *site, const char *text, size_t length)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node = smi_innermost(recorder);

	if (SMI_UNLIKELY(!node)) {
		end_first(NULL, text, length, site, SMI_ARCH_CALLERS_STACK());
	} else if (site && SMI_LIKELY(SMI_LOAD(site->id) == node->id && !recorder->too_deep)) {
		end_innermost(recorder, node);
	} else if (SMI_LIKELY(node->parent) || recorder->detached_count || selfmon_is_on_()) {
		end_wanted(recorder, node, NULL, text, length, site);
	} else {
		become_idle(recorder);
	}
}

ENTRY void selfmon_site_end(struct selfmon_site *site, const char *name)
{
	if (!site)
		__builtin_unreachable();
	end_by_name(site, name, SMI_TO_ZERO);
}

ENTRY void selfmon_region_end(const char *name)
{
	end_by_name(NULL, name ? name : SMI_NULL_NAME, SMI_TO_ZERO);
}

ENTRY void selfmon_region_end_n(const char *name, size_t length)
{
	if (name || !length)
		end_by_name(NULL, name ? name : "", length);
	else
		selfmon_region_end(NULL);
}

void selfmon_region_add_items(uint64_t items)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node = smi_innermost(recorder);
	struct smi_progress *overflowed = recorder->overflowed;

	if (!node || recorder->too_deep || !selfmon_is_on_())
		return;
	if (SMI_UNLIKELY(overflowed) && smi_use_of(overflowed) == SMI_OVERFLOWED &&
	    overflowed->origin == node)
		overflowed->items += items;
	else
		smi_node_add_items(node, items);
}

/* Whether the measuring functions are those of fast.c, which leave the vector registers alone. */
SMI_ALWAYS_INLINE bool spares_vectors(const struct smi_recorder *recorder)
{
#ifdef __OPTIMIZE__
	return recorder->armed && recorder->measure_begin != smi_begin_missed;
#else
	/* Without optimisation, Clang copies their structs with memcpy(). */
	(void)recorder;
	return false;
#endif
}

SMI_ALWAYS_INLINE struct selfmon_scope *begin_wrapped(struct smi_recorder *recorder,
						      struct smi_node *node,
						      struct selfmon_scope *scope, uintptr_t stack)
{
	if (SMI_UNLIKELY(node->gap))
		return skip(recorder, node, scope, NULL, stack);
	smi_hold(recorder, node->parent, stack);
	smi_node_place(node, scope, stack, NULL);
	if (SMI_LIKELY(spares_vectors(recorder) && recorder->begin == recorder->measure_begin))
		return recorder->begin(recorder->plan, scope, node, recorder);
	return SMI_KEEPING_VECTORS(recorder->begin, recorder->plan, scope, node, recorder);
}

/* Finds the node of a function that was last called from elsewhere, before it saves the vectors. */
static SMI_NOINLINE struct selfmon_scope *
begin_elsewhere(struct smi_wrapped *function, struct selfmon_scope *scope, uintptr_t stack)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *parent = smi_innermost(recorder), *node = NULL;
	uint32_t id = __atomic_load_n(&function->site.id, __ATOMIC_ACQUIRE);
	struct smi_given name = { .hash = SMI_LOAD(function->site.hash) };

	if (scope && parent && id && stack <= parent->frame && scope != parent->scope) {
		smi_hold(recorder, parent, stack);
		node = smi_node_find(recorder, parent, id, &name);
		if (node)
			recorder->named[id] = node;
		smi_hand_back(recorder, parent);
	}
	if (node)
		return begin_wrapped(recorder, node, scope, stack);
	return SMI_KEEPING_VECTORS(smi_wrapped_begin_slow, function, scope, (void *)stack, NULL);
}

struct selfmon_scope *smi_wrapped_begin(struct smi_wrapped *function, struct selfmon_scope *scope,
					uintptr_t stack)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node;

	if (SMI_UNLIKELY(smi_uninterrupted || !selfmon_is_on_()))
		return NULL;
	node = known_node(recorder, smi_innermost(recorder), &function->site, scope, stack);
	if (SMI_UNLIKELY(!node || !scope))
		return begin_elsewhere(function, scope, stack);
	return begin_wrapped(recorder, node, scope, stack);
}

void smi_wrapped_end(struct selfmon_scope *scope, uintptr_t stack)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node = smi_innermost(recorder);
	bool is_innermost = node && scope == node->scope && scope->node == node;

	if (SMI_LIKELY(is_innermost && smi_state_of(node) != SMI_UNMEASURED)) {
		smi_hold(recorder, node, stack);
		if (SMI_LIKELY(spares_vectors(recorder)))
			recorder->end(recorder, node, recorder->plan);
		else
			SMI_KEEPING_VECTORS(recorder->end, recorder, node, recorder->plan, NULL);
	} else if (is_innermost && !node->unsettled) {
		close_skipped(recorder, node);
	} else {
		SMI_KEEPING_VECTORS(smi_wrapped_end_slow, scope, NULL, NULL, NULL);
	}
}
