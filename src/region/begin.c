/* SPDX-License-Identifier: MIT */
/* The slow path of a begin: finding or making its node, and starting a loud call. */
#include "region/progress.h"

struct selfmon_scope smi_deep_scope;

static struct selfmon_scope *begin_loud(struct smi_recorder *recorder, struct selfmon_scope *scope,
					struct smi_node *node)
{
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		node->rest->slots[slot].start = recorder->tracks[slot].total;
	node->rest->start_ns = recorder->tracks[0].raw.value;
	node->rest->slow = true;
	scope->start = recorder->clock.rate ? smi_arch_ticks() : node->rest->start_ns;
	smi_set_state(node, SMI_LOUD);
	smi_hand_back(recorder, node);
	return scope;
}

struct selfmon_scope *smi_begin_slow(SMI_BEGIN_PARAMETERS)
{
	recorder->edge.kind = SMI_EDGE_NONE;
	smi_totals_update(recorder);
	return begin_loud(recorder, scope, node);
}

/*
 * The fast path is tried again only once, because under a tracer every try meets a context switch.
 */
struct selfmon_scope *smi_begin_missed(SMI_BEGIN_PARAMETERS)
{
	uint64_t steps = node->steps + (node->rest->carried ? node->rest->carried->resumptions : 0);
	bool again = recorder->missed == node && recorder->missed_steps == steps;

	smi_set_state(node, SMI_CLOSED);
	smi_fast_peek(recorder);
	smi_totals_update(recorder);
	smi_skip_own_work(recorder);
	if (again || !recorder->armed)
		return begin_loud(recorder, scope, node);
	recorder->missed = node;
	recorder->missed_steps = steps;
	return recorder->measure_begin(recorder->plan, scope, node, recorder);
}

/* The parent's end takes the slow path, which forgets any of these calls that a jump has left. */
static struct smi_prepared drop_deep(struct smi_recorder *recorder)
{
	smi_drop(recorder, SMI_DROP_DEEP);
	recorder->too_deep++;
	smi_node_divert(recorder->at);
	smi_hand_back(recorder, recorder->at);
	return (struct smi_prepared){ NULL, &smi_deep_scope };
}

static struct smi_prepared overflow(struct smi_recorder *recorder,
				    const struct smi_request *request, const struct smi_given *name)
{
	struct smi_node *node = smi_overflow_node(recorder, name, request->site);
	struct selfmon_scope *scope = node ? smi_begin_overflowed(recorder, node, request) : NULL;

	if (!scope)
		smi_drop(recorder, SMI_DROP_LIMIT);
	smi_hand_back(recorder, recorder->at);
	return (struct smi_prepared){ NULL, scope };
}

SMI_ALWAYS_INLINE struct smi_prepared place(struct smi_recorder *recorder, struct smi_node *node,
					    const struct smi_request *request)
{
	const struct selfmon_site *site = request->site;

	recorder->named[node->id] = node;
	node->rest->by_text = !site;
	node->rest->function = site && site->self != site ? site->self : NULL;
	smi_node_add_items(node, request->items);
	return (struct smi_prepared){ node, smi_node_place(node, request->scope, request->frame,
							   request->caller) };
}

/* A new path may come from a parent whose frame is gone, so this is the time to look closely. */
static SMI_NOINLINE struct smi_prepared prepare_new(struct smi_recorder *recorder,
						    const struct smi_request *request)
{
	struct smi_given name = smi_give(request->text, request->length);
	bool fits = smi_node_fits(recorder, &name, request->site);
	struct smi_node *node;

	smi_leave_gone_frames(recorder, request, false);
	node = smi_node_find(recorder, recorder->at, 0, &name);
	if (!node && fits && recorder->at->rest->depth < SELFMON_RESULT_MAX_DEPTH)
		smi_leave_gone_frames(recorder, request, true);
	if (recorder->at->rest->depth == SELFMON_RESULT_MAX_DEPTH)
		return drop_deep(recorder);
	if (!node && fits)
		node = smi_node_get(recorder, recorder->at, &name);
	if (!node)
		return overflow(recorder, request, &name);
	if (request->site)
		smi_site_fill(recorder, request->site, node->rest->name);
	return place(recorder, node, request);
}

struct smi_prepared smi_prepare_begin(const struct smi_request *request)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *parent = smi_innermost(recorder), *node = NULL;
	struct selfmon_site *site = request->site;
	uint32_t id = site ? __atomic_load_n(&site->id, __ATOMIC_ACQUIRE) : 0;
	struct smi_given name;

	if (SMI_LIKELY(parent)) {
		smi_hold(recorder, parent, request->frame);
	} else {
		recorder = smi_acquire_or_drop(request->frame, SMI_ATTACH_IF_ON);
		if (!recorder)
			return (struct smi_prepared){ 0 };
		parent = recorder->at;
	}
	name = site ? (struct smi_given){ .hash = SMI_LOAD(site->hash) }
		    : smi_give(request->text, request->length);
	if ((id || !site) && request->frame <= parent->frame &&
	    (!request->scope || request->scope != parent->scope))
		node = smi_node_find(recorder, parent, id, &name);
	return SMI_LIKELY(node) ? place(recorder, node, request) : prepare_new(recorder, request);
}
