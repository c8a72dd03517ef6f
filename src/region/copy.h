/* SPDX-License-Identifier: MIT */
/* Turns a recorder's nodes into the regions of a result, while its thread may be adding to them. */
#ifndef SMI_REGION_COPY_H
#define SMI_REGION_COPY_H

#include "region/progress.h"
#include "region/records.h"
#include "region/store.h"

struct smi_copy {
	struct selfmon_result *result;
	const struct smi_recorder *recorder;
	/* A copy of the recorder's clock, its tracks and its thread's description. */
	struct smi_recorder *facts;
	uint64_t start_ns;
	uint64_t *counts;                  /* room for SMI_BUCKETS, to put a histogram together */
	struct selfmon_result_band *bands; /* room for all that a region can have */
	size_t omitted;                    /* so many of the first events are not in the result */

	bool sums_only; /* leaves out bands and the slowest calls */

	/* At the end of the process, open calls are counted up to this time and these totals. */
	bool counts_open_calls;
	uint64_t now_ns;
	struct smi_total now[SMI_MAX_SLOTS];

	/* The library's time in the thread, for the calls that it measured and that it skipped. */
	double overhead_ns, skipped_overhead_ns;
};

/* A private copy of a node, to which an open call may have been added. */
struct smi_node_copy {
	const struct smi_node *source; /* which has the histograms */
	struct smi_node *node;
	struct smi_sampling *sampling;
	struct smi_progress *open;
	bool has_open;
	uint64_t open_values[SMI_MAX_SLOTS]; /* which the histograms do not have */
};

/* What is needed about a region to add up the library's own cost. */
struct smi_share {
	enum smi_way way;
	double slow_calls, weighted_calls, searches, resumptions;
	double *nested;     /* per slot: in the calls that have ended */
	double children_ns; /* in those, and in open or abandoned ones too */
};

/* The slot of an event of the result. Wall time comes first, then the order written. */
static inline size_t smi_slot_at(const struct smi_copy *copy, size_t event)
{
	return event ? smi_config.slot_of[copy->omitted + event - 1] : 0;
}

/* copy.c */
/* Reads a sequence number, before what it guards. */
uint64_t smi_steps_at(const uint64_t *steps);
/* Returns false once it is clear that a recorder's thread is stopped, or is this one. */
bool smi_try_again(int tries);
void smi_copy_node(struct smi_node_copy *copy, const struct smi_node *from);
void smi_copy_values(const struct smi_copy *copy, struct selfmon_result_call *to, uint64_t start_ns,
		     const uint64_t *values);
void smi_copy_call(const struct smi_copy *copy, struct selfmon_result_call *to,
		   const struct smi_call *from);
/* Fills all of a region but its parent and the library's own cost. */
void smi_copy_region(const struct smi_copy *copy, struct selfmon_result_region *region,
		     const struct smi_node_copy *from);

/* copy_histogram.c. Fills the buckets and the bands of a region that has its other figures. */
void smi_copy_histograms(const struct smi_copy *copy, struct selfmon_result_region *region,
			 const struct smi_node_copy *from);

/* copy_open.c */
/* Fills the totals for open calls. Call it under the lock, after copying the facts. */
void smi_copy_read_now(struct smi_copy *copy, struct selfmon_count *counts, bool is_paused);
/* Accounts for the open call of a node that was just copied, and for its abandoned calls. */
void smi_copy_open_call(const struct smi_copy *copy, struct selfmon_result_region *region,
			struct smi_node_copy *own, const struct smi_node *node);
/*
 * Appends a region for each open call that is outside the tree. places has the index in the tree
 * for each of the first count nodes.
 */
void smi_copy_calls_outside(const struct smi_copy *copy, struct selfmon_result_tree *tree,
			    struct smi_node_copy *scratch, const size_t *places, size_t count);

/* copy_cost.c */
void smi_copy_costs(struct smi_copy *copy, struct selfmon_result_tree *tree,
		    const struct smi_share *shares, struct smi_arena *arena);

/* copy_tree.c. Copies a recorder's regions. A failure is remembered by the result. */
void smi_copy_tree(struct smi_copy *copy, struct selfmon_result_tree *tree);

/* Another process's records, as far as they have been copied into this one. */
struct smi_foreign_view {
	struct smi_recorders process; /* with a trace, but with no recorders */
	const struct smi_description *description;
	const struct smi_foreign *foreign;
	/* Returns a copy of the next recorder that lasts until the next call, or NULL. */
	const struct smi_recorder *(*next)(struct smi_foreign_view *visit);
};

/* snapshot.c. Fills an empty result from the visit, or from this process for NULL. */
int smi_gather(struct selfmon_result *result, struct smi_foreign_view *visit, unsigned flags);

#endif
