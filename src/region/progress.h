/* SPDX-License-Identifier: MIT */
/*
 * A progress holds what an open call has counted so far, away from its node. There are two uses.
 *
 * A task has one for itself and one for each call that is suspended with it.
 *
 * A call is detached when it stops being the parent of later calls, although it has not ended:
 * either its stack frame seems to be gone, or a call around it has ended. After a longjmp it stays
 * so, and counts as abandoned. In a coroutine or on a fiber, its end comes later and finds it here.
 */
#ifndef SMI_REGION_PROGRESS_H
#define SMI_REGION_PROGRESS_H

#include "region/recorder.h"

enum smi_use {
	SMI_UNUSED,
	SMI_IN_TASK, /* a call inside a task */
	SMI_LIFTED,  /* a scoped one, while its task is suspended */
	SMI_ENDED,   /* the same, after its scope has ended */
	SMI_RUNNING,
	SMI_WAITING, /* a task that has made way for another on its thread */
	SMI_SUSPENDED,
	SMI_ABANDONED, /* detached, and not expected to end */
	SMI_DETACHED,  /* the same, but it lives in a coroutine */
	SMI_OVERFLOWED /* it was never in the tree, as that is full */
};

struct smi_progress {
	uint64_t use;               /* an enum smi_use; snapshots and other threads read it */
	struct smi_recorder *owner; /* of the memory */
	struct smi_progress *next_owned;
	/* The next call inside a task, or the next in a hash chain or in a list of unused ones. */
	struct smi_progress *next;
	/* The task that this one made wait, or the detached call that this one is inside. */
	struct smi_progress *outer;
	struct smi_node *node;       /* where it last ran, which may be in another thread's tree */
	struct selfmon_scope *scope; /* NULL if it is not scoped */
	const struct smi_node
		*origin; /* where it began; for an overflowed call, what it began in */
	uint32_t hash;   /* of its name as it was given */
	uint32_t weight; /* 0 if the budget skips it */
	uint64_t start_ns, items, resumptions;
	uint64_t quiet_ns, quiet_nested; /* of quiet spans, which are not in the parts yet */
	uint32_t slow, foreign;          /* it began on the slow path; on another thread */
	struct smi_part {
		/*
		 * Detaching subtracts the recorder's totals from this, and the end adds them again.
		 */
		struct smi_total total;
		uint64_t nested;
		/* When the call was detached: its value, and the part that its parent was given
		 * then. */
		uint64_t attached, passed;
	} parts[]; /* per slot */
};

static inline size_t smi_progress_bytes(void)
{
	return sizeof(struct smi_progress) + smi_config.slots * sizeof(struct smi_part);
}

static inline enum smi_use smi_use_of(const struct smi_progress *progress)
{
	return (enum smi_use)__atomic_load_n(&progress->use, __ATOMIC_ACQUIRE);
}

static inline void smi_set_use(struct smi_progress *progress, enum smi_use use)
{
	__atomic_store_n(&progress->use, use, __ATOMIC_RELEASE);
}

/* Whether a call does not nest among those of its thread. */
static inline bool smi_is_async(const struct smi_progress *call)
{
	enum smi_use use = smi_use_of(call);

	return call->resumptions || call->foreign ||
	       (use != SMI_UNUSED && use != SMI_IN_TASK && use != SMI_RUNNING &&
		use != SMI_OVERFLOWED);
}

/* A variable's address may have been used again since, by a call on another thread. */
static inline bool smi_is_call_of(const struct smi_progress *call,
				  const struct selfmon_scope *scope)
{
	return call->scope == scope &&
	       scope->node == (smi_use_of(call) == SMI_OVERFLOWED ? call->node : call->origin);
}

/* Adds the time that a call was suspended, so that it lasts until end_ns. Returns that time. */
static inline uint64_t smi_progress_reach(struct smi_progress *call, uint64_t end_ns)
{
	uint64_t more =
		smi_growth(call->start_ns + call->quiet_ns + call->parts[0].total.value, end_ns);

	call->parts[0].total.value += more;
	return more;
}

/* progress.c */
/* Reads words that another thread may be writing. */
void smi_copy_words(void *to, const void *from, size_t bytes);
/* Returns a cleared progress, or NULL. It may pause the recorder, which uses up the edge. */
struct smi_progress *smi_progress_new(struct smi_recorder *recorder);
/* Any thread may free one. */
void smi_progress_free(struct smi_progress *progress);
void smi_progress_clear(struct smi_progress *progress);
/* Makes a cleared progress that of a node's open call. */
void smi_progress_identify(struct smi_progress *progress, struct smi_node *node);
/*
 * Closes a node's open call, and adds what it has counted to a progress and to the nested sums of
 * credit, unless that is NULL. A quiet call ends at the edge, and a loud one at the last update of
 * the totals. Returns the progress that the call already has, or else the one given.
 */
struct smi_progress *smi_lift(struct smi_recorder *recorder, struct smi_node *node,
			      struct smi_progress *fresh, struct smi_node *credit);
/* Moves the quiet spans into the parts. */
void smi_progress_spread(struct smi_progress *progress);
/* Adds a total to another, or subtracts it. The result may wrap around. */
static inline void smi_total_shift(struct smi_total *total, const struct smi_total *by, int sign)
{
	total->value += (uint64_t)sign * by->value;
	total->enabled += (uint64_t)sign * by->enabled;
	total->running += (uint64_t)sign * by->running;
	total->failures += (uint64_t)sign * by->failures;
}

/* Adds what was counted between two totals. */
void smi_total_add(struct smi_total *sum, const struct smi_total *start,
		   const struct smi_total *end);

/* record.c: adds a call that has ended to a node. The node's parent is left alone. */
void smi_record(struct smi_recorder *recorder, struct smi_node *node, struct smi_progress *call,
		uint64_t end_ns);
/* Adds one slot of a call to a node's sums, but not to its histogram. Returns its count. */
struct selfmon_count smi_add_part(const struct smi_track *track, struct smi_node *node, size_t slot,
				  const struct smi_part *part);

/* detached.c */
/* Detaches the open calls inside a node. together says that they are known to be nested. */
void smi_detach_inside(struct smi_recorder *recorder, const struct smi_node *node, bool together);
/* Begins a call of a node under "(overflow)". Returns its scope, or NULL. */
struct selfmon_scope *smi_begin_overflowed(struct smi_recorder *recorder, struct smi_node *node,
					   const struct smi_request *request);
/* Ends a detached call by its scope, or else by its name. Returns whether there was one. */
bool smi_end_detached(struct smi_recorder *recorder, struct selfmon_scope *scope,
		      const struct smi_given *name);
/* Ends a scoped call that began on another thread. */
void smi_end_foreign(struct smi_recorder *recorder, struct selfmon_scope *scope);

/* task.c */
/* Takes the running task out of the tree. Returns it, or NULL if none runs. */
struct smi_progress *smi_task_lift(struct smi_recorder *recorder);
/* Ends a scoped call whose task this thread has just suspended. Returns whether there was one. */
bool smi_end_suspended(struct smi_recorder *recorder, const struct selfmon_scope *scope);
/* Lets a task run, unless it is NULL, and releases the recorder. */
void smi_task_run(struct smi_recorder *recorder, struct smi_progress *task);

#endif
