/* SPDX-License-Identifier: MIT */
/* Copies one recorder of another process, with its nodes and its open calls. */
#include "region/foreign.h"

enum {
	BLOCK_BYTES = 256 << 10,
	REASON_BYTES = 512
};

struct smi_block {
	struct smi_block *next;
	char bytes[BLOCK_BYTES];
};

/* Stands for the variable of any scoped call, which cannot be looked at from here. */
static struct selfmon_scope some_variable;

/* The memory is not zeroed. */
static void *take(struct smi_visitor *visitor, size_t bytes)
{
	bytes = smi_round_up(bytes, sizeof(uint64_t));
	if (!visitor->block || visitor->used + bytes > BLOCK_BYTES) {
		struct smi_block **link = visitor->block ? &visitor->block->next : &visitor->blocks;

		*link = *link ? *link : smi_arena_alloc(&visitor->arena, 1, sizeof(**link));
		if (!*link)
			return NULL;
		visitor->block = *link;
		visitor->used = 0;
	}
	visitor->used += bytes;
	return visitor->block->bytes + visitor->used - bytes;
}

static void *copy(struct smi_visitor *visitor, const void *address, size_t bytes)
{
	void *room = take(visitor, bytes);

	return room && smi_visitor_read(visitor, address, room, bytes) ? room : NULL;
}

static void check_status(enum selfmon_status *status)
{
	if ((unsigned)*status > SELFMON_DENIED)
		*status = SELFMON_NOT_COUNTED;
}

/* No cost and no sum of squares comes near the upper bound. */
static void check_numbers(double *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		numbers[i] = numbers[i] >= 0 && numbers[i] < 1e60 ? numbers[i] : 0;
}

/* Replaces a list by its copy. sums is the number that each band has. */
static void copy_rows(struct smi_visitor *visitor, struct smi_row **link, size_t sums)
{
	for (size_t count = 0; *link; count++) {
		const struct smi_row *address = *link;
		struct smi_row head;
		bool is_row = smi_visitor_read(visitor, address, &head, sizeof(head)) &&
			      head.index < 2 * SMI_ROWS && count < 2 * (size_t)SMI_ROWS;
		size_t words =
			is_row && head.index >= SMI_ROWS ? SMI_ROW_SIZE : SMI_ROW_BANDS * sums;

		*link = is_row ? take(visitor, sizeof(head) + words * sizeof(uint64_t)) : NULL;
		if (*link && words &&
		    !smi_visitor_read(visitor, address + 1, (*link)->sums,
				      words * sizeof(uint64_t)))
			*link = NULL;
		visitor->damaged |= !*link;
		if (!*link)
			return;
		**link = head;
		link = &(*link)->next;
	}
}

/* Returns a node that has only the name of one, which may belong to another recorder. */
static struct smi_node *name_node(struct smi_visitor *visitor, const struct smi_node *address)
{
	struct smi_node *node = copy(visitor, address, sizeof(*node));
	struct smi_node_rest *rest = node ? copy(visitor, node->rest, sizeof(*rest)) : NULL;
	const struct smi_name *name = rest ? smi_visitor_name(visitor, rest->name) : NULL;

	if (!name)
		return NULL;
	*rest = (struct smi_node_rest){ .name = name };
	*node = (struct smi_node){ .rest = rest };
	return node;
}

static struct smi_node *known_node(const struct smi_visitor *visitor,
				   const struct smi_node *address)
{
	struct smi_hashed *known =
		smi_hashmap_find(&visitor->nodes, (uintptr_t)address, NULL, NULL);

	return known ? known->value : NULL;
}

/* Its two links are left for the caller to replace. */
static struct smi_progress *copy_progress(struct smi_visitor *visitor,
					  const struct smi_progress *address)
{
	struct smi_progress *call = copy(visitor, address, smi_progress_bytes());

	if (call)
		call->scope = NULL;
	return call;
}

static void check_rest(struct smi_visitor *visitor, struct smi_node_rest *rest)
{
	rest->recorder = visitor->recorder;
	rest->next = NULL;
	rest->index = (uint32_t)visitor->nodes.count;
	rest->steps = 0;
	rest->shared = smi_is_set(&rest->shared);
	rest->by_text = smi_is_set(&rest->by_text);
	rest->carried = rest->carried ? copy_progress(visitor, rest->carried) : NULL;
	rest->sampling =
		rest->sampling ? copy(visitor, rest->sampling, smi_sampling_bytes()) : NULL;
	if (rest->sampling)
		check_numbers(&rest->sampling->calls,
			      (smi_sampling_bytes() - offsetof(struct smi_sampling, calls)) /
				      sizeof(double));
	copy_rows(visitor, &rest->quiet_rows, smi_config.hardware_count);
	for (size_t slot = 0; slot < smi_config.slots; slot++) {
		check_status(&rest->slots[slot].failure);
		copy_rows(visitor, &rest->slots[slot].rows, slot ? 0 : smi_config.slots);
	}
}

/*
 * Copies the node at an address, and moves that on to the next. A parent comes before its children.
 */
static struct smi_node *copy_node(struct smi_visitor *visitor, const struct smi_node **address)
{
	const struct smi_node *there = *address;
	struct smi_node *node =
		known_node(visitor, there) ? NULL : copy(visitor, there, smi_node_bytes());
	struct smi_node_rest *rest = node ? copy(visitor, node->rest, smi_rest_bytes()) : NULL;
	struct smi_node *parent = rest ? known_node(visitor, node->parent) : NULL;

	if (!rest || (node->parent && (!parent || parent->rest->depth == SELFMON_RESULT_MAX_DEPTH)))
		return NULL;
	rest->name = parent ? smi_visitor_name(visitor, rest->name) : NULL;
	if (parent && !rest->name)
		return NULL;
	*address = rest->next;
	rest->depth = parent ? parent->rest->depth + 1 : 0;
	check_rest(visitor, rest);
	node->scope = (uintptr_t)node->scope == (uintptr_t)there + offsetof(struct smi_node, own)
			      ? &node->own
			      : &some_variable;
	node->frame = SMI_NO_FRAME;
	node->parent = parent;
	node->rest = rest;
	node->steps -= node->steps % 2;
	return smi_hashmap_add(&visitor->nodes, (uintptr_t)there, node) ? NULL : node;
}

static bool copy_nodes(struct smi_visitor *visitor)
{
	struct smi_recorder *recorder = visitor->recorder;
	const struct smi_node *address = recorder->first;
	struct smi_node **link = &recorder->root;

	for (*link = NULL; address && (*link = copy_node(visitor, &address));)
		link = &(*link)->rest->next;
	visitor->damaged |= address != NULL;
	recorder->tasks = known_node(visitor, recorder->tasks);
	recorder->strays = known_node(visitor, recorder->strays);
	return recorder->root && recorder->tasks && recorder->strays;
}

static void copy_task(struct smi_visitor *visitor, struct smi_progress *call)
{
	for (size_t depth = 1; call; call = call->next, depth++) {
		call->node = name_node(visitor, call->node);
		call->next = call->next && depth < SELFMON_RESULT_MAX_DEPTH
				     ? copy_progress(visitor, call->next)
				     : NULL;
	}
}

/* The memory of one that is of no interest is used again for the next. */
static void copy_calls_outside(struct smi_visitor *visitor)
{
	struct smi_progress **link = &visitor->recorder->owned, *call = NULL;
	const struct smi_progress *address = *link, *mark = NULL;

	*link = NULL;
	for (size_t count = 1; address && address != mark; count++) {
		call = call ? call : take(visitor, smi_progress_bytes());
		if (!call || !smi_visitor_read(visitor, address, call, smi_progress_bytes()))
			return;
		/* This finds a circle in the list, by Brent's method. */
		mark = count & (count - 1) ? mark : address;
		address = call->next_owned;
		call->scope = NULL;
		if (call->use == SMI_SUSPENDED || call->use == SMI_WAITING)
			copy_task(visitor, call);
		else if (call->use == SMI_DETACHED || call->use == SMI_OVERFLOWED)
			call->node = known_node(visitor, call->node);
		else
			continue;
		call->next_owned = NULL;
		*link = call;
		link = &call->next_owned;
		call = NULL;
	}
}

/* A reason may end just before memory that cannot be read. */
static const char *copy_reason(struct smi_visitor *visitor, const char *address)
{
	char *text = take(visitor, REASON_BYTES);
	size_t length = 0;

	while (text && length + 1 < REASON_BYTES &&
	       smi_visitor_read(visitor, address + length, &text[length], 1) && text[length])
		length++;
	if (text)
		text[length] = '\0';
	return text;
}

static void check_track(struct smi_visitor *visitor, struct smi_track *track)
{
	check_status(&track->absent);
	check_status(&track->failure);
	track->ringed = smi_is_set(&track->ringed);
	track->reason = track->reason ? copy_reason(visitor, track->reason) : NULL;
	for (size_t way = 0; way < SMI_WAYS; way++) {
		struct smi_cost *cost = &track->costs[way];

		check_numbers(&cost->inner, 1);
		check_numbers(&cost->outer, 1);
		check_numbers(&cost->inner_noise, 1);
		check_numbers(&cost->outer_noise, 1);
		cost->known = smi_is_set(&cost->known);
	}
}

/* Its first fields may be private to its process. */
static bool copy_recorder(struct smi_visitor *visitor)
{
	size_t bytes = sizeof(struct smi_recorder) + smi_config.slots * sizeof(struct smi_track);
	size_t skipped = offsetof(struct smi_recorder, at);
	struct smi_recorder *recorder = take(visitor, bytes);
	uint64_t address = visitor->next_recorder;

	visitor->next_recorder = 0;
	visitor->recorder = recorder;
	if (!recorder || smi_hashmap_find(&visitor->recorders, address, NULL, NULL) ||
	    smi_hashmap_add(&visitor->recorders, address, visitor) ||
	    !smi_visitor_read(visitor, (void *)(uintptr_t)(address + skipped),
			      (char *)recorder + skipped, bytes - skipped))
		return false;
	visitor->next_recorder = (uintptr_t)recorder->next;
	recorder->retired = smi_is_set(&recorder->retired);
	recorder->name[sizeof(recorder->name) - 1] = '\0';
	recorder->threads += !recorder->threads;
	recorder->moves = 0;
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		check_track(visitor, &recorder->tracks[slot]);
	if (!copy_nodes(visitor))
		return false;
	copy_calls_outside(visitor);
	return true;
}

const struct smi_recorder *smi_visitor_next_recorder(struct smi_foreign_view *visit)
{
	struct smi_visitor *visitor = (struct smi_visitor *)visit;

	while (visitor->next_recorder) {
		visitor->block = NULL;
		if (visitor->nodes.count)
			memset(visitor->nodes.entries, 0,
			       visitor->nodes.capacity * sizeof(*visitor->nodes.entries));
		visitor->nodes.count = 0;
		if (copy_recorder(visitor))
			return visitor->recorder;
		visitor->damaged = true;
	}
	return NULL;
}
