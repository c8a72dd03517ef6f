/* SPDX-License-Identifier: MIT */
/* Calls that have not ended and are outside the tree. region/progress.h says how that happens. */
#include "region/progress.h"

enum {
	CHAINS = 2048,
	/* Past these numbers, a call is abandoned for good. The second is for one unscoped name. */
	MAX_DETACHED = 65536,
	MAX_NAMESAKES = 1024,
	/* A variable that is further than this from its stack pointer is not on the stack. */
	MAX_FRAME_BYTES = 1 << 20
};

static struct smi_progress **chain_of(const struct smi_recorder *recorder,
				      const struct selfmon_scope *scope, uint32_t hash)
{
	uint64_t key = (scope ? (uintptr_t)scope : hash) * UINT64_C(0x9e3779b97f4a7c15);

	return &recorder->detached[(key >> 32) % CHAINS];
}

/* An overflowed call's row may have another name, so only the hash of its own is known. */
static bool matches(const struct smi_progress *call, const struct selfmon_scope *scope,
		    const struct smi_given *name)
{
	if (scope)
		return name ? smi_is_call_of(call, scope) : call->scope == scope;
	return !call->scope && call->hash == name->hash &&
	       (smi_use_of(call) == SMI_OVERFLOWED ||
		smi_name_is(call->node->rest->name, name->text, name->length));
}

/*
 * Takes the latest such call out of the table. Without a name, any at the scope's address will do.
 */
static struct smi_progress *take(struct smi_recorder *recorder, const struct selfmon_scope *scope,
				 const struct smi_given *name)
{
	struct smi_progress **link, *call;

	if (!recorder->detached_count)
		return NULL;
	link = chain_of(recorder, scope, scope ? 0 : name->hash);
	while ((call = *link) && !matches(call, scope, name))
		link = &call->next;
	if (call) {
		*link = call->next;
		recorder->detached_count--;
		call->node->rest->detached--;
	}
	return call;
}

/* Returns a progress for which the table has room, or NULL. */
static struct smi_progress *prepare(struct smi_recorder *recorder, const struct smi_node *node,
				    const struct selfmon_scope *scope)
{
	struct smi_progress *stale = scope ? take(recorder, scope, NULL) : NULL;

	/* A call whose variable has been used again can never end. */
	if (stale)
		smi_progress_free(stale);
	if (!recorder->detached) {
		smi_pause_now(recorder);
		recorder->detached = smi_allocate(recorder, CHAINS * sizeof(struct smi_progress *));
		smi_resume(recorder);
		smi_keep_row_room(recorder);
	}
	if (!recorder->detached || recorder->detached_count >= MAX_DETACHED ||
	    (!scope && node->rest->detached >= MAX_NAMESAKES))
		return NULL;
	return smi_progress_new(recorder);
}

/* Adds the recorder's totals to a call, or subtracts them. */
static void shift(const struct smi_recorder *recorder, struct smi_progress *call, int sign)
{
	for (size_t slot = 0; slot < smi_config.slots; slot++) {
		struct smi_total now = recorder->tracks[slot].total;

		now.value -= recorder->tracks[slot].late;
		smi_total_shift(&call->parts[slot].total, &now, sign);
	}
}

static void keep(struct smi_recorder *recorder, struct smi_progress *call, enum smi_use use)
{
	struct smi_progress **chain = chain_of(recorder, call->scope, call->hash);

	shift(recorder, call, -1);
	smi_set_use(call, use);
	call->next = *chain;
	SELFMON_HOT_BARRIER();
	*chain = call;
	recorder->detached_count++;
	call->node->rest->detached++;
	SMI_STORE(selfmon_regions_idle_, 0);
}

/*
 * The calls that have ended inside a detached one stay outside its parent's self figure. Its own
 * part follows if it ends. A call that was suspended has given its parent the earlier runs already.
 */
static void pass_nested(struct smi_progress *call, struct smi_node *parent)
{
	smi_progress_spread(call);
	parent->unsettled = 1;
	for (size_t slot = 0; !call->resumptions && slot < smi_config.slots; slot++) {
		struct smi_part *part = &call->parts[slot];

		part->attached = part->total.value;
		part->passed = part->nested;
		parent->series[smi_series_of(slot)].nested.now += part->passed;
	}
}

static struct smi_progress *detach(struct smi_recorder *recorder, struct smi_node *node)
{
	struct selfmon_scope *scope = smi_variable_of(node);
	/* The scope of a wrapped function, which has no caller, is never on the stack. */
	bool in_coroutine = scope && node->caller && node->frame != SMI_NO_FRAME &&
			    (uintptr_t)scope - node->frame > MAX_FRAME_BYTES;
	struct smi_progress *kept = prepare(recorder, node, scope), *carried = node->rest->carried;
	struct smi_progress *call;

	smi_progress_clear(recorder->scratch);
	call = smi_lift(recorder, node, kept ? kept : recorder->scratch, NULL);
	pass_nested(call, node->parent);
	if (call->resumptions)
		smi_progress_reach(call, smi_reading_ns(recorder));
	recorder->at = node->parent;
	node->rest->abandoned++;
	if (carried)
		smi_progress_free(kept ? kept : carried);
	if (!kept)
		return NULL;
	if (!call->start_ns)
		call->start_ns = recorder->tracks[0].raw.value;
	call->outer = NULL;
	keep(recorder, call, in_coroutine ? SMI_DETACHED : SMI_ABANDONED);
	return call;
}

void smi_detach_inside(struct smi_recorder *recorder, const struct smi_node *node, bool together)
{
	struct smi_progress *inner = NULL;

	smi_totals_update(recorder);
	while (recorder->at != node) {
		struct smi_progress *call = NULL;

		/* A jump has left the end of a skipped call, which does not hold the recorder. */
		if (smi_state_of(recorder->at) == SMI_CLOSED)
			recorder->at = recorder->at->parent;
		else
			call = detach(recorder, recorder->at);
		if (inner && together)
			inner->outer = call;
		inner = call;
	}
	recorder->too_deep = 0;
}

struct selfmon_scope *smi_begin_overflowed(struct smi_recorder *recorder, struct smi_node *node,
					   const struct smi_request *request)
{
	struct smi_progress *call = prepare(recorder, node, request->scope);
	struct selfmon_scope *scope = request->scope ? request->scope : &node->own;

	if (!call)
		return NULL;
	call->node = node;
	call->origin = recorder->at;
	call->outer = recorder->overflowed;
	recorder->overflowed = call;
	call->scope = request->scope;
	call->hash = smi_give(request->text, request->length).hash;
	call->items = request->items;
	call->weight = 1;
	call->slow = true;
	*scope = (struct selfmon_scope){ .node = node };
	node->rest->abandoned++;
	recorder->edge.kind = SMI_EDGE_NONE;
	smi_totals_update(recorder);
	call->start_ns = recorder->tracks[0].raw.value;
	keep(recorder, call, SMI_OVERFLOWED);
	return scope;
}

/* Whether a node's open call had begun by a certain time. The totals have just been updated. */
static bool was_open_at(const struct smi_node *node, uint64_t time_ns)
{
	const struct smi_progress *carried = node->rest->carried;

	return !node->parent || smi_state_of(node) == SMI_UNMEASURED ||
	       (smi_state_of(node) == SMI_LOUD &&
		(carried && carried->start_ns ? carried->start_ns : node->rest->start_ns) <=
			time_ns);
}

/* The calls that began during one that ends now have overlapped it, and hold some of its work. */
static void mark_later_calls(struct smi_recorder *recorder, uint64_t start_ns)
{
	for (struct smi_node *node = recorder->at; !was_open_at(node, start_ns);
	     node = smi_enclosing(recorder, node))
		node->rest->shared = true;
}

/* The call that it was detached with may have ended, and its memory may hold another by now. */
static bool is_still_inside(const struct smi_progress *call, const struct smi_progress *outer)
{
	return outer && outer->owner == call->node->rest->recorder &&
	       smi_use_of(outer) >= SMI_ABANDONED && outer->node == call->node->parent &&
	       outer->start_ns <= call->start_ns;
}

/* A call belongs under the innermost of its first parents that has lasted as long as it has. */
static struct smi_node *find_home(struct smi_recorder *recorder, const struct smi_progress *call)
{
	struct smi_node *parent = call->node->parent;

	if (is_still_inside(call, call->outer)) {
		for (size_t slot = 0; slot < smi_config.slots; slot++)
			call->outer->parts[slot].nested +=
				smi_growth(call->parts[slot].passed, call->parts[slot].total.value);
		return call->node;
	}
	for (; !was_open_at(parent, call->start_ns); parent = parent->parent)
		parent->rest->shared |= smi_is_plain(recorder, parent);
	if (parent != call->node->parent)
		return smi_node_within_limits(recorder, parent->parent ? parent : recorder->root,
					      call->node->rest->name);
	parent->unsettled = 1;
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		parent->series[smi_series_of(slot)].nested.now +=
			smi_growth(call->parts[slot].passed, call->parts[slot].attached);
	return call->node;
}

bool smi_end_detached(struct smi_recorder *recorder, struct selfmon_scope *scope,
		      const struct smi_given *name)
{
	struct smi_progress *call = take(recorder, scope, name);
	struct smi_node *home;

	if (!call)
		return false;
	smi_totals_update(recorder);
	shift(recorder, call, 1);
	if (recorder->overflowed == call)
		recorder->overflowed = call->outer;
	home = call->node;
	home->rest->abandoned--;
	if (smi_use_of(call) != SMI_OVERFLOWED) {
		mark_later_calls(recorder, call->start_ns);
		home = find_home(recorder, call);
		home = home ? home : call->node;
		home->rest->shared = true;
	}
	smi_record(recorder, home, call, smi_reading_ns(recorder));
	smi_progress_free(call);
	return true;
}

/* Returns this thread's node for the path of another thread's. */
static struct smi_node *node_like(struct smi_recorder *recorder, const struct smi_node *foreign)
{
	struct smi_node *node = recorder->root;

	for (size_t depth = 1; depth <= foreign->rest->depth; depth++) {
		const struct smi_node *level = foreign;

		while (level->rest->depth > depth)
			level = level->parent;
		node = smi_node_within_limits(recorder, node, level->rest->name);
	}
	return node;
}

/* Only the wall time is known. The other thread finds the scope cleared, and so gone. */
void smi_end_foreign(struct smi_recorder *recorder, struct selfmon_scope *scope)
{
	struct smi_node *foreign = scope->node, *node;
	struct smi_progress *call = recorder->scratch;
	uint64_t wall_ns;

	smi_totals_update(recorder);
	wall_ns = recorder->clock.rate ? smi_scale(smi_growth(scope->start, smi_arch_ticks()),
						   recorder->clock.rate, 32 + SMI_CLOCK_SHIFT)
				       : smi_growth(scope->start, recorder->tracks[0].raw.value);
	smi_progress_clear(call);
	call->start_ns = smi_growth(wall_ns, recorder->tracks[0].raw.value);
	call->weight = scope->start != 0;
	call->foreign = true;
	call->parts[0].total.value = wall_ns;
	for (size_t slot = 1; slot < smi_config.slots; slot++)
		call->parts[slot].total.failures = 1;
	scope->node = NULL;
	__atomic_fetch_add(&foreign->rest->ended_elsewhere, 1, __ATOMIC_RELAXED);
	mark_later_calls(recorder, call->start_ns);
	node = node_like(recorder, foreign);
	if (node)
		smi_record(recorder, node, call, smi_reading_ns(recorder));
	else
		smi_drop(recorder, SMI_DROP_LIMIT);
}
