/* SPDX-License-Identifier: MIT */
/*
 * A recorder holds one thread's tree of regions and its counters. Only that thread writes to it,
 * while snapshots read it at any time. It outlives the thread, and a forked child finds all of it
 * zeroed.
 *
 * While the library works on a recorder it "holds" it, by setting current to NULL. A region in a
 * signal handler then finds it busy and is dropped.
 */
#ifndef SMI_REGION_RECORDER_H
#define SMI_REGION_RECORDER_H

#include <pthread.h>

#include "base/error.h"
#include "counter/counter.h"
#include "region/node.h"

#define SMI_OWN_NODES 5 /* three roots, and two for calibration */
#define SMI_SPARE_ROWS 48

struct smi_recorder;

/*
 * The plan is the recorder's own. The name is passed along only because that saves moving
 * registers.
 */
#define SMI_BEGIN_PARAMETERS                                                                       \
	__attribute__((unused)) struct smi_plan *plan, __attribute__((unused)) const char *name,   \
		struct smi_node *node, struct smi_recorder *recorder

/*
 * These release the recorder. An end is given either a scope and no name; or a name, together with
 * its site or with the innermost node if that is known to match.
 */
typedef struct selfmon_scope *smi_begin_function(SMI_BEGIN_PARAMETERS);
typedef void smi_end_function(void *key, const char *name, struct smi_recorder *recorder,
			      struct smi_node *node, struct smi_plan *plan);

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
	SMI_DROP_UNENDED,
	SMI_DROP_DEEP,
	SMI_DROP_LIMIT,
	SMI_DROP_REENTERED,
	SMI_DROP_TRACE,
	SMI_DROP_KINDS
};

/* The ways to make a call that differ in cost. */
enum smi_way {
	SMI_BY_SCOPE,
	SMI_BY_NAME = 1, /* this and the next are flags */
	SMI_BY_TEXT = 2,
	SMI_BY_NAME_AND_TEXT,
	SMI_SLOW,
	SMI_AFTER_SWITCH, /* its end finds that the hardware counters have moved */
	SMI_WAYS
};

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
	uint64_t late;               /* the part of it that came after the edge */
	uint64_t reread_cost;        /* what a refresh of the plan adds to a hardware event */
	enum selfmon_status absent;  /* why the event could not be opened */
	enum selfmon_status failure; /* of the last read that failed */
	bool ringed;
	const char *reason;
	struct smi_cost costs[SMI_WAYS]; /* written under the lock of the process */
};

struct smi_recorder {
	/* The innermost open region. It is NULL while the library holds the recorder. */
	struct smi_node *current;
	smi_begin_function *begin;
	/* may be NULL; here so that it loads together with either function */
	struct smi_plan *plan;
	smi_end_function *end;
	uint32_t named_count;
	struct smi_node **named; /* by id: the node that the name had last */
	struct smi_clock clock;  /* as of the last reading */
	struct smi_watch watch;  /* of the software events, since the last reading */

	struct selfmon_set *set;
	size_t register_count; /* of the plan: all the hardware events, or none */
	struct smi_node *at;   /* takes the place of current while the recorder is held */
	struct smi_edge edge;
	bool armed;     /* begin and end point to the fast path */
	bool keep_slow; /* stay on the slow path, to measure its cost */
	bool calibrating;
	size_t skipped;                /* open calls that have no node */
	const struct smi_node *missed; /* the call whose begin was last tried again */
	uint64_t missed_steps;
	int saved_errno;                                 /* the program's errno, while paused */
	struct selfmon_count counts[SELFMON_MAX_EVENTS]; /* kept off the stack, which can fault */
	struct smi_samples *samples;                     /* per slot, for calibration */
	uint64_t stretch; /* smi_plan_stretch() at the last reading */

	struct smi_node *root, *strays,
		*calibration; /* of regions, unmatched ends and calibration */
	struct smi_node *last;
	size_t node_count;
	struct smi_node **table;
	size_t table_size;
	/* What the fast path touches is packed tightly, so that many regions need few pages. */
	struct smi_room {
		char *next;
		size_t bytes;
	} node_room, row_room, other_room;
	uint64_t *spare_rows, *last_spare_row;
	size_t spare_row_count, row_count;

	struct smi_call *trace_next;
	size_t trace_left;
	uint64_t dropped[SMI_DROP_KINDS];

	/* Under the lock of the process. */
	struct smi_recorder *next, *next_retired;
	int tid;
	unsigned threads; /* how many threads have used it */
	bool retired;
	char name[16];

	struct smi_track tracks[];
};

/* What the threads of a process share. A forked child finds it zeroed, and so unlocked. */
struct smi_recorders {
	pthread_mutex_t lock;
	struct smi_recorder *first, *last, *retired;
	size_t retired_count, live_count;
	uint64_t start_ns;
	bool has_hardware;    /* some thread counts the hardware events */
	const char *left_out; /* why some thread does not count the default ones */
	uint64_t unrecorded;  /* calls in threads that have no recorder */
	void *trace;
	size_t trace_taken;

	pthread_mutex_t output_lock; /* is taken before the other, if both are */
	pthread_cond_t wake;
	uint64_t attaches;
	pthread_t reporter;
	bool reporter_joinable, reporter_running, exiting, failure_shown;
};

/* This is never NULL. A thread without a recorder points at a zeroed placeholder. */
extern SMI_TLS struct smi_recorder *smi_recorder __attribute__((visibility("hidden")));

static inline void smi_hand_back(struct smi_recorder *recorder, struct smi_node *current)
{
	SELFMON_HOT_BARRIER();
	SMI_STORE(recorder->current, current);
}

/*
 * Holds the recorder and returns the innermost region. Returns NULL if the recorder is busy or is a
 * placeholder.
 */
SMI_ALWAYS_INLINE struct smi_node *smi_take(struct smi_recorder *recorder)
{
	struct smi_node *current = SMI_LOAD(recorder->current);

	if (SMI_LIKELY(current))
		SMI_STORE(recorder->current, NULL);
	SELFMON_HOT_BARRIER();
	return current;
}

static inline void smi_drop(struct smi_recorder *recorder, enum smi_drop kind)
{
	SMI_STORE(recorder->dropped[kind], SMI_LOAD(recorder->dropped[kind]) + 1);
}

static inline bool smi_has_room(const struct smi_recorder *recorder, const struct smi_node *parent)
{
	return parent->rest->depth < SELFMON_RESULT_MAX_DEPTH &&
	       recorder->node_count < SMI_OWN_NODES + SELFMON_REGION_MAX_PATHS;
}

/* events.c */
/* Opens the calling thread's set. Returns NULL, with the last error set, if that fails. */
struct selfmon_set *smi_events_open(const char **left_out);
/* Takes NULL, and works in a forked child. */
void smi_events_close(struct selfmon_set *set);

/* thread.c */
/*
 * Returns the process's list. Returns NULL if it does not exist and create is false, or if memory
 * has run out.
 */
struct smi_recorders *smi_recorders(bool create);
/* Gives the calling thread a recorder if it has none. Returns whether there is a new one. */
bool smi_attach(void);
/* Whether the library is in the middle of something in this thread. */
bool smi_is_at_work(void);
/*
 * Between smi_step_aside() and smi_step_back(), the thread records no regions, its counts are
 * charged to none, and it cannot be cancelled.
 */
struct smi_aside {
	struct smi_recorder *recorder;
	bool held;
	bool reentered; /* the library was already at work in this thread */
	int cancel_state;
};
void smi_step_aside(struct smi_aside *aside);
void smi_step_back(const struct smi_aside *aside);

/*
 * stack.c. Runs a function with enough stack, or not at all if there is no memory. Block signals
 * first.
 */
void smi_run_with_stack(void (*function)(void));

/* tree.c */
struct smi_recorder *smi_recorder_new(void);
/*
 * Returns memory that is zeroed and faulted in. Like all that makes nodes, it needs the recorder to
 * be paused.
 */
void *smi_allocate(struct smi_recorder *recorder, size_t bytes);
/* Finds a node by its name's ID, or by the text if the ID is 0. */
struct smi_node *smi_node_find(const struct smi_recorder *recorder, const struct smi_node *parent,
			       uint32_t hash, uint32_t id, const char *text);
/* Finds or makes a node, and fills in the site if there is one. NULL past a limit. */
struct smi_node *smi_node_get(struct smi_recorder *recorder, struct smi_node *parent,
			      struct selfmon_site *site, const char *text);
void smi_site_fill(struct selfmon_site *site, const struct smi_name *name);
/* Makes sure of so many spare rows. */
bool smi_rows_reserve(struct smi_recorder *recorder, size_t count);
uint64_t *smi_row_take(struct smi_recorder *recorder);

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

/* slow.c */
#define SMI_NULL_NAME "(null)"
/* The site of an end that has none. It stays empty. */
extern struct selfmon_site smi_no_site __attribute__((visibility("hidden")));
smi_begin_function smi_begin_slow, smi_begin_missed;
smi_end_function smi_end_slow;
void smi_end_missed(void *key, const char *name, struct smi_recorder *recorder,
		    struct smi_node *node);
void smi_finish_slow(void *key, const char *name, struct smi_recorder *recorder,
		     struct smi_node *node);
struct selfmon_scope *smi_begin_lookup(struct selfmon_site *site, const char *name, uint64_t items,
				       struct smi_recorder *recorder, struct smi_node *parent);
/* Drops the open calls inside a node. */
void smi_unwind(struct smi_recorder *recorder, const struct smi_node *node);

/* totals.c */
/* Reads the counters and brings the totals up to date. Every open call becomes loud. */
void smi_totals_update(struct smi_recorder *recorder);
/* Fills the edge after the plan has become invalid. smi_totals_update() has to follow. */
void smi_reread_edge(struct smi_recorder *recorder);
/* Charges to no region what the hardware events have counted since the last update. */
void smi_skip_own_work(struct smi_recorder *recorder);
/* Nothing between these two is charged to any region. The first uses the edge, if there is one. */
void smi_pause(struct smi_recorder *recorder);
void smi_resume(struct smi_recorder *recorder);
/* Chooses between the fast and the slow path. */
void smi_arm(struct smi_recorder *recorder);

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

/* record.c: these add the call of recorder->at, which needs a spare row for each slot. */
void smi_record_quiet(struct smi_recorder *recorder);
void smi_record_loud(struct smi_recorder *recorder);

/* cost.c */
void smi_calibrate(struct smi_recorder *recorder);

#endif
