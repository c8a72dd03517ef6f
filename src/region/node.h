/* SPDX-License-Identifier: MIT */
/*
 * A node holds the calls of one name under one parent, in one thread. Recursion makes new nodes, so
 * at most one call of a node is open, and the node holds that call's start too.
 *
 * A series is the sum, minimum, maximum and histogram of one value over the calls. A call is quiet
 * if the kernel did nothing to the thread during it: no context switch, page fault or tracepoint.
 * Its clocks then equal its wall time and its other software events are 0, so one series records
 * them all. Any other call is loud, and goes into one series for each slot. Hardware events have
 * one series for both kinds of call. A snapshot adds the two kinds together.
 */
#ifndef SMI_REGION_NODE_H
#define SMI_REGION_NODE_H

#include <selfmon/region.h>

#include "region/config.h"
#include "region/names.h"
#include "result/result.h"

#define SMI_QUIET 0 /* the series of the quiet calls' time */

/* A quiet call ends within the clock's horizon, so this many rows of buckets are plenty. */
#define SMI_QUIET_ROWS 36

/*
 * This replaces the start time of a call that has turned loud, whose start is then in the slots. It
 * makes the call look too long for the fast path.
 */
#define SMI_LOUD_START SMI_BIT(63)

/* A total that nested calls or items add to, and its value when the node's last call ended. */
struct smi_running {
	uint64_t now, settled;
};

struct smi_series {
	uint64_t start;  /* raw: ticks, or a hardware count */
	uint64_t **rows; /* of SMI_ROW_SIZE buckets each, the highest first; NULL until used */
	/* a value from min to min + window changes only the sum and a bucket */
	uint64_t min, window;
	struct smi_running nested;
	uint64_t sum;
	uint64_t max;
};

/* What only loud calls need. */
struct smi_slot {
	struct smi_total {
		uint64_t value, enabled, running;
		uint64_t failures; /* spans with a failed read at either end */
	} start;                   /* on the scale of the recorder's totals */
	uint64_t enabled, running; /* summed over the calls */
	enum selfmon_status failure;
};

/* One of the slowest calls, or an entry of the trace. */
struct smi_call {
	const struct smi_name *name; /* NULL while unused */
	uint64_t start_ns;           /* CLOCK_MONOTONIC_RAW */
	uint64_t tid;
	uint64_t values[]; /* per slot */
};

/* The part of a node that the fast path does not need. */
struct smi_node_rest {
	const struct smi_name *name;
	struct smi_node *chain; /* in the recorder's hash table */
	struct smi_node *next;  /* in order of creation */
	size_t index;           /* in that order */
	size_t depth;
	uint64_t steps; /* as in the node, but guarding the fields below */
	uint64_t loud_calls;
	uint64_t slow_calls;   /* those that began on the slow path, and so cost more */
	uint64_t start_ns;     /* of an open loud call */
	uint64_t threshold_ns; /* a call this long is among the slowest */
	bool slow;             /* of an open loud call */
	bool by_name;          /* the slow path has seen its calls ended by name */
	bool by_text;          /* its calls begin without a site, which means hashing the name */
	struct smi_slot slots[];
	/* The slowest calls follow, and then the tables of rows that only loud calls use. */
};

struct smi_node {
	uint64_t id; /* of the name */
	struct smi_node *parent;
	uint64_t steps; /* twice the calls; odd while a call is being added */
	struct smi_node_rest *rest;
	struct smi_running items;
	uint64_t unsettled; /* not 0 if the open call has items or nested calls */
	uint64_t padding;   /* to a cache line */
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

static inline struct smi_call *smi_call_at(void *calls, size_t index)
{
	return (struct smi_call *)((char *)calls + index * smi_call_bytes());
}

static inline struct smi_call *smi_slowest(struct smi_node_rest *rest, size_t index)
{
	return smi_call_at(&rest->slots[smi_config.slots], index);
}

static inline uint64_t **smi_series_row(const struct smi_series *series, size_t row)
{
	return series->rows + (SMI_ROWS - 2) - row;
}

/* Finds the row and place that smi_bucket_index() would give, in fewer instructions. */
SMI_ALWAYS_INLINE uint64_t **smi_series_locate(const struct smi_series *series, uint64_t value,
					       uint64_t *place)
{
	int64_t zeros = __builtin_clzll(value | SMI_ROW_SIZE);
	uint64_t aligned = value << zeros;

	*place = (aligned >> (63 - SMI_ROW_BITS)) % SMI_ROW_SIZE;
	return series->rows + (zeros + ((int64_t)aligned >> 63));
}

/*
 * Returns the bucket of a value, or NULL if the value is a new minimum or maximum or needs a new
 * row.
 */
SMI_ALWAYS_INLINE uint64_t *smi_series_bucket(const struct smi_series *series, uint64_t value)
{
	uint64_t place, *row;

	if (SMI_UNLIKELY(value - series->min >= series->window))
		return NULL;
	row = *smi_series_locate(series, value, &place);
	return SMI_LIKELY(row) ? &row[place] : NULL;
}

/* Adds a call's value to its own sum and to its parent's nested one. */
static inline void smi_series_sum(struct smi_series *series, struct smi_series *parent,
				  uint64_t value)
{
	series->sum += value;
	parent->nested.now += value;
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

#endif
