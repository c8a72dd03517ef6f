/* SPDX-License-Identifier: MIT */
/*
 * A recorder holds one thread's tree of regions and its counters. Only that thread records in it,
 * while snapshots read it at any time. It outlives the thread, and a forked child finds all of it
 * zeroed.
 *
 * While the library works on a recorder it "holds" it. A region in a signal handler then finds it
 * busy and is dropped.
 */
#ifndef SMI_REGION_RECORDER_H
#define SMI_REGION_RECORDER_H

#include <pthread.h>

#include "base/error.h"
#include "base/thread.h"
#include "counter/counter.h"
#include "region/node.h"

#define SMI_OWN_NODES 6 /* four roots, and two for calibration */

/* The plan is the recorder's own. The scope gets the time of the begin. */
#define SMI_BEGIN_PARAMETERS                                                                       \
	__attribute__((unused)) struct smi_plan *plan, struct selfmon_scope *scope,                \
		struct smi_node *node, struct smi_recorder *recorder

#define SMI_END_PARAMETERS                                                                         \
	struct smi_recorder *recorder, struct smi_node *node,                                      \
		__attribute__((unused)) struct smi_plan *plan

/*
 * These release the recorder. An end is for the innermost node, unless the recorder wants another.
 */
typedef struct selfmon_scope *smi_begin_function(SMI_BEGIN_PARAMETERS);
typedef void smi_end_function(SMI_END_PARAMETERS);

/* An end that may not be for the innermost call. It has a scope, or else a name. */
struct smi_wanted {
	struct selfmon_scope *scope;
	const char *text;
	size_t length;
	struct selfmon_site *site; /* may be NULL */
};

/* A begin, as the program asked for it. The last three are 0 unless the call is scoped. */
struct smi_request {
	struct selfmon_site *site;
	const char *text;
	size_t length;
	uint64_t items;
	uintptr_t frame; /* the program's stack pointer */
	struct selfmon_scope *scope;
	uintptr_t top; /* of its stack frame */
	const void *caller;
};

/* An edge is a begin or an end. This holds what the fast path had read at one when it gave up. */
struct smi_edge {
	enum {
		SMI_EDGE_NONE,
		SMI_EDGE_LOUD, /* the values are valid, but a software event has happened */
		SMI_EDGE_QUIET
	} kind;
	bool reread; /* the hardware counters had to be read again after a refresh */
	uint64_t values[1 + SMI_MAX_REGISTERS]; /* ticks, then the hardware counts */
};

enum smi_drop {
	SMI_DROP_DEEP,
	SMI_DROP_LIMIT,
	SMI_DROP_REENTERED,
	SMI_DROP_TRACE,
	SMI_DROP_MISUSED,
	SMI_DROP_KINDS
};

/* The ways to make a call that differ in cost. */
enum smi_way {
	SMI_BY_SCOPE,
	SMI_BY_NAME = 1, /* this and the next are flags */
	SMI_BY_TEXT = 2,
	SMI_BY_NAME_AND_TEXT,
	/* Under a budget, either of these may be added to the four ways above. */
	SMI_WEIGHTED = 4, /* measured as a sample */
	SMI_SKIPPED = 8,
	SMI_SLOW = 12,
	SMI_AFTER_SWITCH, /* its end finds that the hardware counters have moved */
	SMI_WAYS
};

/* Returns SMI_WEIGHTED or SMI_SKIPPED for the ways that have them. */
static inline unsigned smi_way_kind(unsigned way)
{
	return way & ~(unsigned)SMI_BY_NAME_AND_TEXT;
}

/* The library's own cost in one slot, for one call. */
struct smi_cost {
	double inner, outer; /* inside the call; and in all, as its parent sees it */
	double inner_noise, outer_noise;
	bool known;
};

/* What a recorder knows about one slot. */
struct smi_track {
	struct selfmon_count raw;    /* at the last reading */
	struct smi_total total;      /* the same, minus what the library's set-up took */
	struct smi_total last_total; /* when the process exited, under `selfmon run` */
	uint64_t late;               /* the part of it that came after the edge */
	uint64_t reread_cost;        /* what a refresh of the plan adds to a hardware event */
	enum selfmon_status absent;  /* why the event could not be opened */
	enum selfmon_status failure; /* of the last read that failed */
	bool ringed;
	const char *reason;
	struct smi_cost costs[SMI_WAYS]; /* written under the lock of the process */
};

/* How a thread keeps within the budget. */
struct smi_budget {
	uint64_t random;
	uint64_t reviewed_ns;
	double credit_ns;        /* what the thread may still spend; negative if it has overspent */
	size_t measured;         /* calls since the review */
	struct smi_node *active; /* the nodes that have been called since, or are being sampled */
	size_t active_count;
};

struct smi_recorder {
	/*
	 * While the recorder is free, this is the address of the innermost open region's node
	 * plus 1. While it is held, it is the stack pointer of the code that called the library.
	 */
	uintptr_t gate;
	struct smi_node *root; /* of regions. A forked child finds at least these two zeroed. */
	struct smi_node *at;   /* the innermost open region while the recorder is held */
	smi_begin_function *begin;
	/* may be NULL; here so that it loads together with either function */
	struct smi_plan *plan;
	smi_end_function *end;
	uint32_t named_count;
	struct smi_node **named; /* by id: the node that the name had last */
	struct smi_clock clock;  /* as of the last reading */
	struct smi_watch watch;  /* of the software events, since the last reading */

	smi_begin_function *measure_begin; /* this is begin too, unless there is a budget */
	struct smi_budget budget;

	struct selfmon_set *set; /* changed under the lock of the process */
	size_t register_count;   /* of the plan: all the hardware events, or none */
	struct smi_edge edge;
	bool armed;        /* the measuring functions are those of the fast path */
	bool lacks_events; /* some could not be opened */
	bool calibrating;
	enum smi_way way;              /* whose cost is being measured */
	size_t too_deep;               /* open calls that have no node */
	struct smi_wanted wanted;      /* by the present end; otherwise all zero */
	const struct smi_node *missed; /* the call whose begin was last tried again */
	uint64_t missed_steps;
	int saved_errno;              /* the program's errno, while paused */
	struct selfmon_count *counts; /* per event; kept off the stack, which can fault */
	struct smi_samples *samples;  /* per slot, for calibration */
	uint64_t stretch;             /* smi_plan_stretch() at the last reading */
	uintptr_t stack_top;          /* no frame of the thread's own stack is above this */

	/* The roots of tasks, unmatched ends and calibration. */
	struct smi_node *tasks, *strays, *calibration;
	struct smi_node *first, *last; /* of all nodes */
	size_t node_count;
	struct smi_node **table;
	size_t table_size;
	uint64_t moves; /* a sequence number that guards the moving of counts to wide rows */

	struct smi_progress *task; /* the one that runs */
	struct smi_node *host;     /* the region that it runs in */
	/* The scoped calls that were suspended last. One may end before its task is resumed. */
	struct smi_progress *lifted[16];
	size_t lifted_count;
	struct smi_progress
		*overflowed; /* the innermost call under "(overflow)", if it is still one */
	struct smi_progress *scratch, *owned, *unused;
	struct smi_progress *returned;  /* other threads add to this list of unused ones */
	struct smi_progress **detached; /* a hash table */
	size_t detached_count;

	struct smi_chunk *chunks;
	struct smi_room {
		char *low, *high;
	} rooms[2]; /* what is left of the last two chunks, the older first */
	size_t mapped_bytes;

	struct smi_call *trace_next;
	size_t trace_left;
	uint64_t trace_end_ns; /* of the last call that nests */
	uint64_t dropped[SMI_DROP_KINDS];

	/* Under the lock of the process. */
	struct smi_recorder *next, *next_retired;
	int tid;
	unsigned threads; /* how many threads have used it */
	bool retired;
	char name[16];

	struct smi_track tracks[];
};

/* This is never NULL. A thread without a recorder points at a zeroed placeholder. */
extern SMI_TLS struct smi_recorder *smi_recorder __attribute__((visibility("hidden")));

static inline void smi_hand_back(struct smi_recorder *recorder, struct smi_node *innermost)
{
	SELFMON_HOT_BARRIER();
	SMI_STORE(recorder->gate, (uintptr_t)innermost + 1);
}

/* Returns the innermost region, or NULL if the recorder is held or is a placeholder. */
SMI_ALWAYS_INLINE struct smi_node *smi_innermost(const struct smi_recorder *recorder)
{
	uintptr_t gate = SMI_LOAD(recorder->gate);

	if (SMI_UNLIKELY(!(gate & 1)))
		return NULL;
	/* This tells the compiler that the result is not NULL. */
	if (gate == 1)
		__builtin_unreachable();
	return (struct smi_node *)(gate - 1);
}

SMI_ALWAYS_INLINE void smi_hold(struct smi_recorder *recorder, struct smi_node *innermost,
				uintptr_t frame)
{
	SMI_STORE(recorder->gate, frame);
	SELFMON_HOT_BARRIER();
	recorder->at = innermost;
}

/* Holds the recorder if smi_innermost() gives a region, and returns that. */
SMI_ALWAYS_INLINE struct smi_node *smi_take(struct smi_recorder *recorder)
{
	struct smi_node *innermost = smi_innermost(recorder);

	if (SMI_LIKELY(innermost))
		smi_hold(recorder, innermost, SMI_ARCH_CALLERS_STACK());
	return innermost;
}

/* Returns the open region around another. A task is inside the region that it runs in. */
static inline struct smi_node *smi_enclosing(const struct smi_recorder *recorder,
					     const struct smi_node *node)
{
	return node->parent == recorder->tasks ? recorder->host : node->parent;
}

/* Whether a node stands for calls that nest: it is neither a root nor a task. */
static inline bool smi_is_plain(const struct smi_recorder *recorder, const struct smi_node *node)
{
	return node->parent && node->parent != recorder->tasks;
}

/* Whether the open call of a node is quiet up to the edge. */
static inline bool smi_is_quiet(const struct smi_recorder *recorder, const struct smi_node *node)
{
	return recorder->edge.kind == SMI_EDGE_QUIET && smi_state_of(node) < SMI_CLOSED &&
	       recorder->edge.values[0] - smi_state_of(node) < recorder->clock.horizon;
}

static inline void smi_drop(struct smi_recorder *recorder, enum smi_drop kind)
{
	SMI_STORE(recorder->dropped[kind], SMI_LOAD(recorder->dropped[kind]) + 1);
}

/* events.c */
/* Opens the calling thread's set. Returns NULL, with the last error set, if that fails. */
struct selfmon_set *smi_events_open(const char **left_out);
/* Takes NULL, and works in a forked child. */
void smi_events_close(struct selfmon_set *set);

/* thread.c */
enum smi_attach {
	SMI_ATTACH_NEVER,
	SMI_ATTACH_IF_ON, /* if regions are on */
	SMI_ATTACH_ALWAYS
};
/*
 * Holds the calling thread's recorder and returns it. A thread that has none may get one. Returns
 * NULL if there is none, or if this is a signal handler that has interrupted the library.
 */
struct smi_recorder *smi_acquire(uintptr_t frame, enum smi_attach when);
/* Does the same, and counts the call as dropped in such a handler. */
struct smi_recorder *smi_acquire_or_drop(uintptr_t frame, enum smi_attach when);
/* Whether the library is in the middle of something in this thread. */
bool smi_is_at_work(void);
/*
 * Between smi_step_aside() and smi_step_back(), the thread records no regions, its counts are
 * charged to none, and it cannot be cancelled. frame is the program's stack pointer.
 */
struct smi_aside {
	struct smi_recorder *recorder;
	bool held;
	int cancel_state;
};
void smi_step_aside(struct smi_aside *aside, uintptr_t frame);
void smi_step_back(const struct smi_aside *aside);
/* Returns the recorder that this thread has paused by stepping aside, or NULL. */
const struct smi_recorder *smi_paused_recorder(void);
/* Gives back all counters and memory, when the library is unloaded. */
void smi_recorders_release(void);

/* stack.c. Runs a function on a stack of its own. Returns false if there is no memory for one. */
bool smi_run_with_stack(void (*function)(void));

/* frames.c */
/* Returns the upper end of the calling thread's own stack. */
uintptr_t smi_stack_top(void);
/* Whether the variable of a scoped call has been overwritten or unmapped. It is a system call. */
bool smi_scope_is_gone(const struct selfmon_scope *scope, const struct smi_node *node);
/*
 * Detaches the open calls whose frames are gone, as a request shows. With thorough, it also makes
 * system calls to look at their variables.
 */
void smi_leave_gone_frames(struct smi_recorder *recorder, const struct smi_request *request,
			   bool thorough);
/*
 * Takes over a recorder whose holder was left by longjmp. Returns false if it may still be there.
 */
bool smi_recover(struct smi_recorder *recorder, uintptr_t frame);

/* memory.c. All memory is zeroed and faulted in. */
/* Maps a recorder that has no nodes. */
struct smi_recorder *smi_recorder_map(void);
void smi_recorder_unmap(struct smi_recorder *recorder);
/* Takes memory from the room that is left. Returns NULL if that is too little. */
void *smi_take_room(struct smi_recorder *recorder, size_t bytes);
/* These may map more, and so need the recorder to be paused. Hot memory is packed together. */
void *smi_allocate(struct smi_recorder *recorder, size_t bytes);
void *smi_allocate_hot(struct smi_recorder *recorder, size_t bytes);
/* Makes sure of room for the rows of many calls. */
bool smi_reserve_rows(struct smi_recorder *recorder);

/* Whether there is room for all the rows that one call might need. */
static inline bool smi_has_row_room(const struct smi_recorder *recorder)
{
	return (size_t)(recorder->rooms[1].high - recorder->rooms[1].low) >=
	       smi_row_bytes_for_a_call();
}

/* Gets more room if there is too little, which pauses the recorder. */
void smi_keep_row_room(struct smi_recorder *recorder);

/* tree.c */
struct smi_recorder *smi_recorder_new(void);

static inline struct smi_node **smi_chain_of(const struct smi_recorder *recorder,
					     const struct smi_node *parent, uint32_t hash)
{
	uint64_t key = ((uintptr_t)parent + hash) * UINT64_C(0x9e3779b97f4a7c15);

	return &recorder->table[key >> 32 & (recorder->table_size - 1)];
}

/* Finds a node by its name's ID, or by the text if the ID is 0. */
SMI_ALWAYS_INLINE struct smi_node *smi_node_find(const struct smi_recorder *recorder,
						 const struct smi_node *parent, uint32_t id,
						 const struct smi_given *name)
{
	struct smi_node *node = *smi_chain_of(recorder, parent, name->hash);

	while (node &&
	       (node->parent != parent ||
		(id ? node->id != id : !smi_name_is(node->rest->name, name->text, name->length))))
		node = node->rest->chain;
	return node;
}

static inline bool smi_tree_is_full(const struct smi_recorder *recorder)
{
	return recorder->node_count >= SMI_OWN_NODES + SELFMON_REGION_MAX_PATHS;
}
/*
 * Finds or makes a node, whatever the limits. It may pause the recorder, which uses up the edge.
 * Returns NULL without memory, or if the parent is NULL.
 */
struct smi_node *smi_node_get(struct smi_recorder *recorder, struct smi_node *parent,
			      const struct smi_given *name);
/* Whether a new node would keep within the limits on names and paths. */
bool smi_node_fits(const struct smi_recorder *recorder, const struct smi_given *name, bool literal);
/* Returns the node under "(overflow)" that takes the calls of a name. */
struct smi_node *smi_overflow_node(struct smi_recorder *recorder, const struct smi_given *name,
				   bool literal);
/* Returns the node of a name that is known, or else its node under "(overflow)". */
struct smi_node *smi_node_within_limits(struct smi_recorder *recorder, struct smi_node *parent,
					const struct smi_name *name);
/* Fills a site if it is empty. That pauses the recorder, as it may cause a page fault. */
void smi_site_fill(struct smi_recorder *recorder, struct selfmon_site *site,
		   const struct smi_name *name);

/* fast.c */
/* Chooses the functions for a thread whose plan and watch are valid. */
void smi_fast_choose(struct smi_recorder *recorder);
/* Fills the edge as the fast path's end would. */
void smi_fast_peek(struct smi_recorder *recorder);
/*
 * Reads the hardware counters through the plan as it is. Returns false if the plan is no longer
 * valid.
 */
bool smi_fast_read(const struct smi_recorder *recorder, uint64_t *values);

/* begin.c */
/* The scope of a call that is too deep to have a node. */
extern struct selfmon_scope smi_deep_scope __attribute__((visibility("hidden")));
smi_begin_function smi_begin_slow, smi_begin_missed;
/*
 * Finds and places the node of any call, and holds the recorder for its begin function. If there is
 * no node, there is nothing more to do than to return the scope.
 */
struct smi_prepared {
	struct smi_node *node;
	struct selfmon_scope *scope;
};
struct smi_prepared smi_prepare_begin(const struct smi_request *request);

/* end.c */
smi_end_function smi_end_slow;
void smi_end_missed(struct smi_recorder *recorder);
/* Ends the open call of a node, and detaches any inside it. The recorder stays held. */
void smi_end_call(struct smi_recorder *recorder, struct smi_node *node);
/* Ends a call at the edge, or at a new reading if there is no edge. */
void smi_finish_slow(struct smi_recorder *recorder);

/* budget.c */
smi_begin_function smi_begin_budgeted;
/* Adds a call whose weight is above 1 to the sums that the estimates are made from. */
void smi_sampling_add(struct smi_sampling *sampling, const uint64_t *values, uint32_t weight);

/* signals.c. Installs the handlers that leave a report, if it is time. */
void smi_signals_consider(uint64_t now_ns);

/* totals.c */
/* Reads the counters and brings the totals up to date. Every open call becomes loud. */
void smi_totals_update(struct smi_recorder *recorder);
/* Returns the totals of a slot at the start of a node's open call. */
struct smi_total smi_start_total(const struct smi_recorder *recorder, const struct smi_node *node,
				 size_t slot);
/* Adds the span from a track's last reading to a new one to a total. */
void smi_total_advance(struct smi_total *total, const struct smi_track *track,
		       const struct selfmon_count *count);
/* Fills the edge after the plan has become invalid. smi_totals_update() has to follow. */
void smi_reread_edge(struct smi_recorder *recorder);
/* Charges to no region what the hardware events have counted since the last update. */
void smi_skip_own_work(struct smi_recorder *recorder);
/* Nothing between these two is charged to any region. The first uses the edge, if there is one. */
void smi_pause(struct smi_recorder *recorder);
/* Pauses at a new edge. */
void smi_pause_now(struct smi_recorder *recorder);
void smi_resume(struct smi_recorder *recorder);
/* Chooses between the fast and the slow path. */
void smi_arm(struct smi_recorder *recorder);

/* Returns the time of the edge for which the totals were last updated. */
static inline uint64_t smi_reading_ns(const struct smi_recorder *recorder)
{
	return recorder->tracks[0].raw.value - recorder->tracks[0].late;
}

static inline uint64_t smi_ticks_to_ns(const struct smi_clock *clock, uint64_t ticks)
{
	return (smi_scale(ticks, clock->rate, 32) + clock->bias) >> SMI_CLOCK_SHIFT;
}

/*
 * Converts ticks to nanoseconds. The span must be within the clock's horizon, or the product could
 * overflow.
 */
SMI_ALWAYS_INLINE uint64_t smi_span_ns(const struct smi_clock *clock, uint64_t ticks)
{
	return ticks * clock->rate >> (32 + SMI_CLOCK_SHIFT);
}

/* record.c. Adds the quiet call of recorder->at, and closes it. */
void smi_record_quiet(struct smi_recorder *recorder);
void smi_call_write(struct smi_call *call, const struct smi_node *node, uint64_t start_ns,
		    const uint64_t *values);

/* trace.c. It may lengthen the wall time among the values. */
void smi_trace(struct smi_recorder *recorder, const struct smi_node *node, uint64_t start_ns,
	       uint64_t *values, bool async);

/* cost.c */
void smi_calibrate(struct smi_recorder *recorder);

#endif
