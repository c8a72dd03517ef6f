/* SPDX-License-Identifier: MIT */
/*
 * An evsel is a set of one event. A set is one mapping: first the read plan, which a forked child
 * finds zeroed, and on the next page the state, which the child keeps so that it can close the set.
 *
 * Each event is read by the plan if it can be, and otherwise by asking the kernel.
 */
#ifndef SMI_STATE_H
#define SMI_STATE_H

#include <errno.h>
#include <sys/types.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "counter/accounts.h"
#include "counter/plan.h"

/* Totals since the open, as the kernel has them. */
struct smi_reading {
	uint64_t value, enabled, running;
	enum selfmon_status failure; /* SELFMON_EXACT if the numbers hold */
	bool lost;                   /* there was no descriptor to read */
};

/* Room for a reading of each member, and no more: a signal handler's stack may be small. */
#define SMI_READINGS(set)                                                                          \
	((struct smi_reading *)__builtin_alloca((set)->plan.size * sizeof(struct smi_reading)))

/* One perf event. All zeroes stand for none. */
struct smi_counter {
	struct smi_descriptor descriptor;
	const struct smi_counter *leader; /* the counter whose read(2) gives this one's value */
	uint64_t id;                      /* by which that value is found, if it is grouped */
	bool grouped, pinned;
	struct perf_event_mmap_page *page;
	size_t length;
	uint64_t last_offset, last_running; /* of the page, at the last refresh */
};

/* One event of the set. It has a counter for each core type, or else an account. */
struct smi_member {
	struct selfmon_info info; /* status and reason are those of the open */
	struct smi_counter counters[SELFMON_MAX_CORE_TYPES];
	enum smi_account account;
	bool sampling;     /* the ring is the caller's */
	bool plannable;    /* can be read without a system call, once mapped */
	bool summed;       /* has a counter on every one of several core types */
	bool software_pmu; /* its page's lock changes at every switch-in */
	uint64_t zero_value, zero_enabled, zero_gap; /* the totals at the last reset */
	uint64_t ring_base;                          /* the total minus the records in its ring */
	uint64_t clock_base;                         /* a clock's total minus the time */
	uint64_t floor;                              /* the highest value that a clock has shown */
	uint64_t lead;                               /* how far a clock is ahead of its account */
};

struct smi_state {
	size_t bytes, size;
	struct selfmon_opts opts;
	uint64_t owner;      /* the token of the thread that is counted */
	pid_t tid;           /* of that thread; 0 once it has exited */
	uint64_t generation; /* grows when another call outdates the plan */
	void *lender;        /* the libperf evsel that has the descriptor and the page, or NULL */
	bool enabled, mapped;
	bool mixed;          /* the machine has several kinds of core */
	bool may_be_mixed;   /* it has them, or there is no /sys to tell */
	bool had_registers;  /* the kernel has let the plan read the hardware events */
	bool called_perf;    /* a perf_event_open has returned, so it is safe to call */
	bool access_was_off; /* user access was switched off when they were mapped */
	unsigned core_types;
	/* Masks of members: all that opened, and how they are read at best. */
	uint64_t counted_members, account_members, register_members, word_members;
	struct smi_accounts accounts;
	struct smi_counter slots;  /* the leader of the top-down events */
	struct smi_counter watch;  /* is mapped only to show context switches */
	struct smi_counter keeper; /* runs while another thread has disabled the set */
	/* A context switch is detected by this page's lock, or else by the owner's rseq word. */
	const struct perf_event_mmap_page *switch_page;
	uint64_t *rseq_word;
	bool rseq_shows_switches;
	struct selfmon_set *next, **link;   /* in the list of owner.c */
	struct perf_event_attr sample_attr; /* of an evsel that samples */
	char map_failure[704];
	char *text; /* free room for strings */
	struct smi_member members[];
};

struct selfmon_set {
	struct selfmon_hot hot;
	struct smi_plan plan;
	struct smi_state *state; /* NULL in a forked child */
};

/* The period of an event that may get a counting ring, while it has none. */
#define SMI_ENDLESS_PERIOD SMI_BIT(62)

/*
 * A plan's stamp is the owner's token, shifted left by this much, plus the number of the refresh.
 */
#define SMI_STAMP_SHIFT 24

/*
 * A token identifies a thread. Unlike a thread pointer it is never reused. It is never 0, which is
 * the stamp of an invalid plan.
 */
extern SMI_TLS uint64_t smi_thread_token __attribute__((visibility("hidden")));
extern const uint64_t smi_zero_word __attribute__((visibility("hidden")));

SMI_ALWAYS_INLINE bool smi_owns(const struct smi_state *state)
{
	return state->owner == smi_thread_token;
}

static inline bool smi_kind_needs_ring(enum selfmon_event_kind kind)
{
	return kind == SELFMON_EVENT_FAULTS || kind == SELFMON_EVENT_TRACEPOINT;
}

static inline bool smi_sees_switches(const struct smi_state *state)
{
	return state->switch_page || state->rseq_shows_switches;
}

/* size is from 1 to 64. */
static inline uint64_t smi_all_members(size_t size)
{
	return UINT64_MAX >> (-size & 63);
}

static inline struct selfmon_set *smi_set_of(const struct smi_plan *plan)
{
	return (struct selfmon_set *)((uintptr_t)plan - offsetof(struct selfmon_set, plan));
}

static inline uint64_t smi_plan_members(const struct smi_plan *plan)
{
	return plan->registers.members | plan->software.members;
}

/* Fails with -ECHILD in a forked child. Async-signal-safe. */
static inline int smi_set_check(const struct selfmon_set *set)
{
	if (!set)
		return smi_fail_static(EINVAL,
				       "the evsel or set is NULL: check the result of its open");
	if (!set->state)
		return smi_fail_static(ECHILD, "the counter belongs to the parent process: close "
					       "it and open another after the fork");
	return 0;
}

/* set.c */
/* Creates a set that has no perf event yet. Close it even after a failure. */
int smi_set_create(struct selfmon_set **out, const struct selfmon_event *const *events, size_t size,
		   const struct selfmon_opts *opts);
/* Opens the events of a text, or one attribute. The set is disabled and unmapped. */
int smi_set_open(struct selfmon_set **out, const char *text, const struct perf_event_attr *attr,
		 const struct selfmon_opts *given);
int smi_set_open_parsed(struct selfmon_set **out, const struct selfmon_event *const *events,
			size_t size, const struct selfmon_opts *given, const uint64_t *scheduled);
/* Passes a result on; if it is a failure, closes the set and clears the pointer. */
int smi_set_keep_or_close(struct selfmon_set **set, int result);
/* Moves its descriptors up, and enables it unless the options say not to; closes it on failure. */
int smi_set_start(struct selfmon_set **set);
/* Returns the state, even in a forked child. */
struct smi_state *smi_kept_state(const struct selfmon_set *set);
void smi_counter_close(struct smi_counter *counter, bool forked);
/* Copies a string into the state. */
const char *smi_state_keep(struct smi_state *state, const char *text);

/* owner.c */
/* Makes the calling thread the owner. */
int smi_owner_attach(struct selfmon_set *set);
void smi_owner_detach(struct selfmon_set *set);

/* control.c */
/* Disables a perf event, which a forked child may keep open, and closes its descriptor. */
void smi_stop_and_close(struct smi_descriptor *descriptor);

/* open.c */
/*
 * Opens the members. If scheduled is NULL, each event comes from perf if that opens, and else from
 * an account if it has one. Otherwise the members in that mask come from their accounts, and the
 * others from perf.
 */
int smi_open_members(struct smi_state *state, const struct selfmon_event *const *events,
		     const uint64_t *scheduled);
/* Leaves a member out of the set, with a status and a reason. */
void smi_member_give_up(struct smi_state *state, size_t index, enum selfmon_status status,
			const char *reason);

/* map.c */
void smi_map_set(struct selfmon_set *set);
int smi_map_evsel(struct selfmon_set *set, unsigned pages);
void smi_note_map_failure(struct smi_state *state, int error);
void smi_unmap(struct selfmon_set *set);
/* The page of the first core type that has one, or NULL. */
const struct perf_event_mmap_page *smi_member_page(const struct smi_member *member);
/* Decides from what is mapped how each member is read. */
void smi_assign_paths(struct selfmon_set *set);

/* The rest is async-signal-safe, and keeps errno. */

/* plan.c */
/*
 * Invalidates the plan. Any thread calls this after it has changed what the plan was filled from.
 */
void smi_plan_outdate(struct selfmon_set *set);
/*
 * Refills the halves that are no longer valid, if this thread is the owner. Returns whether the
 * plan then serves any member. Without with_software it makes no system call for the software half.
 */
bool smi_plan_refresh(struct selfmon_set *set, bool timed, bool with_software);

/* read.c */
void smi_choose_readers(struct smi_plan *plan);

/* hardware.c and software.c: each returns whether it could fill its half. */
bool smi_hardware_fill(struct selfmon_set *set);
bool smi_software_fill(struct selfmon_set *set);
/* Whether the scheduler's clock has been extrapolated for so long that it should be asked again. */
bool smi_software_is_old(struct selfmon_set *set);

/* pages.c */
/* The core type on whose PMU a member is now, or -1. */
int smi_active_core_type(const struct smi_member *member);
/* Whether the first hardware event of a mask is on the PMU. */
bool smi_is_on_pmu(const struct smi_state *state, uint64_t members);
/* Adds up a member's pages. If the member is on the PMU, its register still has to be added. */
struct smi_reading smi_pages_read(struct smi_member *member, bool with_age);
/* Reads a member that has no descriptor from its pages alone, or else gives it a failure. */
void smi_pages_stand_in(const struct smi_state *state, struct smi_member *member,
			struct smi_reading *reading);

/* kernel.c */
/* Fills readings[i] for each member i of the mask. Without timed, the times may be left at 0. */
int smi_kernel_read(struct selfmon_set *set, uint64_t members, bool timed,
		    struct smi_reading *readings);
/*
 * Returns the kernel's count for a counter that is in no group, or its last offset if the read
 * fails.
 */
uint64_t smi_counter_total(const struct smi_counter *counter);
/* The time since the last reset in which a member was enabled but not counted. */
uint64_t smi_member_gap(const struct smi_member *member, const struct smi_reading *reading);
/* The count since the last reset. */
void smi_member_count(const struct smi_state *state, size_t index,
		      const struct smi_reading *reading, struct selfmon_count *count);

/* cost.c */
enum smi_register_cost {
	SMI_COST_UNKNOWN,
	SMI_COST_NATIVE,
	SMI_COST_TRAPPED, /* but still cheaper than read(2) */
	SMI_COST_DEARER
};
enum smi_register_cost smi_register_cost(void);
/*
 * Returns whether reading the registers is faster than read(2). It times both, once in a process,
 * before the plan is published.
 */
bool smi_register_pays(struct selfmon_set *set);

#endif
