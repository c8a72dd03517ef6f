/* SPDX-License-Identifier: MIT */
/*
 * A node holds the calls of one name under one parent, in one thread. Recursion makes new nodes, so
 * at most one call of a node is open, and the node holds that call's start too.
 *
 * A call is quiet if the kernel did nothing to the thread during it: no context switch, page fault
 * or tracepoint. Its clocks then equal its wall time and its other software events are 0, so one
 * series records them all. Any other call is loud, and goes into one series for each slot. Hardware
 * events have one series for both kinds of call. A snapshot adds the two kinds together.
 */
#ifndef SMI_REGION_NODE_H
#define SMI_REGION_NODE_H

#include <selfmon/region.h>

#include "region/config.h"
#include "region/names.h"
#include "region/series.h"

#define SMI_QUIET 0 /* the series of the quiet calls' time */

/*
 * The start of that series is the time at which a quiet call began, or else one of these. Each
 * makes a call look too long for the fast path.
 */
#define SMI_CLOSED (UINT64_MAX - 2) /* no call is open */
#define SMI_LOUD (UINT64_MAX - 1)   /* the call's start is in the slots */
#define SMI_UNMEASURED UINT64_MAX   /* the budget skips the call */

/* The frame of a call that cannot be judged by the stack, and so is never taken for gone. */
#define SMI_NO_FRAME UINTPTR_MAX

/* A count with its times, on the scale of a recorder's totals. */
struct smi_total {
	uint64_t value, enabled, running;
	uint64_t failures; /* spans with a failed read at either end */
};

/* What only loud calls need. */
struct smi_slot {
	struct smi_total start;
	uint64_t enabled, running; /* summed over the calls */
	struct smi_row *rows;
	enum selfmon_status failure;
};

/* One of the slowest calls, or an entry of the trace. */
struct smi_call {
	const struct smi_name *name; /* NULL while unused */
	uint64_t start_ns;           /* CLOCK_MONOTONIC_RAW */
	uint32_t tid, async;
	uint64_t values[]; /* per slot */
};

/*
 * What a node needs under a budget. A call's weight is the number of calls that it stands for. The
 * sums cover only the measured calls whose weight w is above 1, and v is w * (w - 1).
 */
struct smi_sampling {
	struct smi_node *next_active;
	bool active;
	uint32_t period;          /* one in so many calls is measured, on average */
	uint64_t calls_at_review; /* all the node's calls until then */
	double gap_scale;         /* turns the logarithm of a random number into a gap */
	double calls, w, v;
	struct smi_moments {
		double x, wx, vx, vxx;
	} slots[];
};

/* The part of a node that the fast path does not need. */
struct smi_node_rest {
	const struct smi_name *name;
	struct smi_recorder *recorder;
	struct smi_node *chain; /* in the recorder's hash table */
	struct smi_node *next;  /* in order of creation */
	uint32_t index;         /* in that order */
	uint32_t depth;
	uint64_t steps; /* as in the node, but guarding the fields below */
	uint64_t loud_calls;
	uint64_t slow_calls;      /* those that began on the slow path, and so cost more */
	uint64_t searches;        /* ends by a literal name that had to compare the text */
	uint64_t resumptions;     /* each costs about as much as a call */
	uint64_t abandoned;       /* calls that were detached and have not ended */
	uint64_t detached;        /* those of them that still can */
	uint64_t ended_elsewhere; /* by other threads, which add to this */
	uint64_t threshold_ns;    /* a call this long is among the slowest */
	struct smi_row *quiet_rows;
	struct smi_sampling *sampling; /* NULL without a budget */
	const void *function;          /* that has its scope, if that may be a coroutine */

	/* These four are about the open call. */
	struct smi_progress *carried; /* what it counted before its task was resumed */
	uint64_t start_ns;            /* if it is loud */
	uint32_t weight;
	bool slow;

	bool shared;  /* a call has overlapped another without nesting */
	bool by_text; /* its calls begin without a site, which means hashing the name */
	struct smi_slot slots[];
	/* The slowest calls follow. */
};

struct smi_node {
	uint32_t id;  /* of the name */
	uint32_t gap; /* the budget skips this many calls before it measures another */
	struct smi_node *parent;
	uint64_t steps;     /* twice the measured calls; odd while a call is being added */
	uint64_t unsettled; /* not 0 if the open call has items or nested calls */
	struct smi_node_rest *rest;

	/*
	 * Where the open call is. A scoped one has its variable, its stack pointer and its
	 * function's return address here. Any other has the node's own scope, and its parent's
	 * frame.
	 */
	struct selfmon_scope *scope;
	uintptr_t frame;
	const void *caller;

	struct selfmon_scope own;
	struct smi_running items;
	uint64_t skipped;    /* calls that the budget has skipped */
	uint64_t padding[3]; /* to a cache line */
	struct smi_series
		series[]; /* SMI_QUIET, slots from 1, and last the loud calls' wall time */
};

static inline size_t smi_series_of(size_t slot)
{
	return slot ? slot : smi_config.slots;
}

static inline bool smi_is_hardware(size_t slot)
{
	return slot - 1 < smi_config.hardware_count;
}

static inline size_t smi_node_bytes(void)
{
	return sizeof(struct smi_node) + (smi_config.slots + 1) * sizeof(struct smi_series);
}

static inline size_t smi_call_bytes(void)
{
	return sizeof(struct smi_call) + smi_config.slots * sizeof(uint64_t);
}

static inline size_t smi_rest_bytes(void)
{
	return sizeof(struct smi_node_rest) + smi_config.slots * sizeof(struct smi_slot) +
	       SELFMON_RESULT_SLOWEST * smi_call_bytes();
}

static inline size_t smi_sampling_bytes(void)
{
	return sizeof(struct smi_sampling) + smi_config.slots * sizeof(struct smi_moments);
}

/* Each slot may need a row and a wide row, and wall time has its bands. */
static inline size_t smi_row_bytes_for_a_call(void)
{
	return smi_config.slots *
	       (2 * sizeof(struct smi_row) + (SMI_ROW_SIZE + SMI_ROW_BANDS) * sizeof(uint64_t));
}

static inline struct smi_call *smi_call_at(void *calls, size_t index)
{
	return (struct smi_call *)((char *)calls + index * smi_call_bytes());
}

static inline struct smi_call *smi_slowest(struct smi_node_rest *rest, size_t index)
{
	return smi_call_at(&rest->slots[smi_config.slots], index);
}

/* Returns SMI_CLOSED, SMI_LOUD, SMI_UNMEASURED or the start of a quiet call. */
static inline uint64_t smi_state_of(const struct smi_node *node)
{
	return node->series[SMI_QUIET].start;
}

static inline void smi_set_state(struct smi_node *node, uint64_t state)
{
	node->series[SMI_QUIET].start = state;
}

/* Sends the end of the open call to the slow path, whether it is measured or skipped. */
static inline void smi_node_divert(struct smi_node *node)
{
	node->series[SMI_QUIET].window = 0;
	node->unsettled = 1;
}

static inline void smi_node_skip(struct smi_node *node)
{
	node->gap--;
	smi_set_state(node, SMI_UNMEASURED);
}

/* Returns the variable of a node's open call, or NULL if that is not scoped. */
static inline struct selfmon_scope *smi_variable_of(const struct smi_node *node)
{
	return node->scope == &node->own ? NULL : node->scope;
}

/* Nodes are published in order, so another thread may follow this. */
static inline const struct smi_node *smi_next_node(const struct smi_node *node)
{
	return __atomic_load_n(&node->rest->next, __ATOMIC_ACQUIRE);
}

/* Says where a call that is about to begin is. Returns its scope. */
SMI_ALWAYS_INLINE struct selfmon_scope *smi_node_place(struct smi_node *node,
						       struct selfmon_scope *scope, uintptr_t frame,
						       const void *caller)
{
	node->frame = scope ? frame : node->parent->frame;
	if (scope) {
		scope->node = node;
		node->caller = caller;
	}
	return node->scope = scope ? scope : &node->own;
}

/*
 * Called at the end of a call that has items or nested calls, which have changed only the first
 * series.
 */
SMI_ALWAYS_INLINE void smi_node_settle(struct smi_node *node, size_t series)
{
	if (SMI_LIKELY(!node->unsettled))
		return;
	node->unsettled = 0;
	node->items.settled = node->items.now;
	for (size_t i = 0; i < series; i++)
		node->series[i].nested.settled = node->series[i].nested.now;
}

static inline void smi_node_add_items(struct smi_node *node, uint64_t items)
{
	node->items.now += items;
	node->unsettled |= items;
}

/* Makes a sequence number odd before a change, and even after it. */
static inline void smi_step(uint64_t *steps)
{
	__asm__ volatile("" ::: "memory");
	++*steps;
	__asm__ volatile("" ::: "memory");
}

#endif
