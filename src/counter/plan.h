/* SPDX-License-Identifier: MIT */
/*
 * The read plan is a cache of all that a read needs in order to avoid a system call. A refresh
 * fills it, in two halves.
 *
 * The hardware half says which register holds each event. It is valid while the locks in the
 * kernel's pages are unchanged. The software half says which word in memory holds each event: a
 * ring's head, the time, or a constant zero. It is valid while the thread stays on its CPU.
 *
 * A signal handler may refresh the plan in the middle of a read, and another thread may invalidate
 * it. Both change the plan's stamp, which a read checks at its start and its end.
 */
#ifndef SMI_PLAN_H
#define SMI_PLAN_H

#include <selfmon/set.h>

#include "counter/clock.h"

/* No PMU can count more events at once. */
#define SMI_MAX_REGISTERS 32

/*
 * This stands for a number that is known only at run time, in code that is also compiled for
 * constants.
 */
#define SMI_ANY SIZE_MAX

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares i */
#define SMI_UNROLLED_FOR(i, count) _Pragma("GCC unroll 5") for (size_t i = 0; i < (count); i++)

/* A word that the kernel writes. The lock of a page is read as one, together with its index. */
typedef const uint64_t smi_word __attribute__((may_alias));

struct smi_plan;

/* Where register values are stored: the first place, and the distance to the next in words. */
struct smi_places {
	uint64_t *first;
	size_t stride;
};

#define SMI_DENSE(array) ((struct smi_places){ array, 1 })

/*
 * A reader fills an array of values or of counts. The caller has checked n, and that the stamp
 * belongs to the calling thread.
 */
typedef int smi_reader(struct smi_plan *plan, void *out, size_t n, uint64_t stamp);

/* What the refresh knows about one half. */
struct smi_half {
	uint64_t members;    /* those that it serves now: either all of its members or none */
	uint64_t generation; /* the set's generation when it was filled */
	bool timed;          /* the members' times are in the plan too */
};

/*
 * The plan follows the set's struct selfmon_hot, and a forked child finds both zeroed. Fields that
 * are read together are adjacent and near the start, so that ARM64 can load them in pairs.
 */
struct smi_plan {
	uint64_t stamp; /* the owner's token and the number of the refresh; 0 while stale */
	size_t size;    /* of the set */
	smi_reader *read_values, *read_counts;

	uint32_t first_lock, lock_sum;
	uint64_t *rseq_word; /* the owner's, if a migration could make a read fault; or NULL */
	size_t register_count;
	unsigned char status, register_slots[SMI_MAX_REGISTERS];
	bool fenced, has_clock;

	smi_word *signs[2]; /* their sum changes when the thread leaves its CPU */
	uint64_t sign_sum;
	struct smi_clock clock;
	uint64_t now, shown; /* the time of this read, and of the last valid one */
	size_t word_count;
	smi_reader *unfenced_values, *unfenced_counts;
	struct selfmon_arch_counter counters[SMI_MAX_REGISTERS];
	const uint32_t *locks[SMI_MAX_REGISTERS];
	struct smi_plan_word {
		smi_word *source;
		uint64_t base; /* value = base + *source / 8 */
		size_t slot;
	} words[SELFMON_MAX_EVENTS];

	struct smi_plan_times {
		uint64_t base; /* the enabled time less the clock */
		uint64_t gap;  /* the enabled time less the running time */
	} times[SELFMON_MAX_EVENTS];

	struct smi_half registers, software;
	uint64_t refreshes;
	uint64_t anchored; /* the time at which the software half was filled */
	bool refreshing;   /* seen only by a signal handler that interrupts a refresh */
};

static inline struct smi_plan *smi_plan_of(struct selfmon_set *set)
{
	return (struct smi_plan *)((struct selfmon_hot *)set + 1);
}

SMI_ALWAYS_INLINE size_t smi_or_else(size_t constant, size_t variable)
{
	return constant == SMI_ANY ? variable : constant;
}

SMI_ALWAYS_INLINE bool smi_plan_has_stamp(const struct smi_plan *plan, uint64_t stamp)
{
	SELFMON_HOT_BARRIER();
	return SMI_LIKELY(SMI_LOAD(plan->stamp) == stamp);
}

/*
 * With mixed cores, each register is read in an rseq critical section. That overwrites the thread's
 * rseq word, which may also be in use to detect context switches (see rseq.h), so the old value is
 * put back. A switch that this would hide also changes the locks, and the word is then cleared.
 */
SMI_ALWAYS_INLINE bool smi_plan_read_guarded(const struct smi_plan *plan, const uint32_t *first,
					     uint32_t first_lock, uint32_t lock_sum, size_t count,
					     struct smi_places out)
{
	uint64_t *word = plan->rseq_word, sign = SMI_LOAD(*word);

	SMI_UNROLLED_FOR(i, count)
		out.first[i * out.stride] = smi_arch_counter_read_rseq(&plan->counters[i], first,
								       first_lock, word, &lock_sum);
	SMI_STORE(*word, sign);
	if (SMI_LIKELY(selfmon_hot_leave(plan->locks, first, count, lock_sum)))
		return true;
	SMI_STORE(*word, 0);
	return false;
}

/*
 * Reads the plan's count registers, in the order of their events. guarded is whether the plan has
 * an rseq word. Returns false if the values are not to be used.
 */
SMI_ALWAYS_INLINE bool smi_plan_read_registers(const struct smi_plan *plan, uint64_t stamp,
					       size_t count, bool guarded, struct smi_places out)
{
	const uint32_t *first = plan->locks[0];
	uint32_t first_lock = plan->first_lock, lock_sum = count == 1 ? first_lock : plan->lock_sum;

	if (!count)
		return true;
	/*
	 * The lock and its expected value must be for the same kind of core, and so come from one
	 * refresh.
	 */
	if (guarded)
		return smi_plan_has_stamp(plan, stamp) &&
		       smi_plan_read_guarded(plan, first, first_lock, lock_sum, count, out);
	if (SMI_UNLIKELY(!selfmon_hot_enter(first, first_lock)))
		return false;
	SMI_UNROLLED_FOR(i, count)
		out.first[i * out.stride] = selfmon_arch_counter_read(&plan->counters[i]);
	return SMI_LIKELY(selfmon_hot_leave(plan->locks, first, count, lock_sum));
}

/*
 * Returns whether the words still add up to the sum. If it is called after the time was read, it
 * shows that the time is valid.
 */
SMI_ALWAYS_INLINE bool smi_words_stand_still(smi_word *const *words, size_t count,
					     const uint64_t *sum)
{
	uint64_t found = 0;

	SELFMON_HOT_BARRIER();
	SMI_UNROLLED_FOR(i, count)
		found += *words[i];
	return !count || SMI_LIKELY(found == *sum);
}

/*
 * A watch is a list of words and their sum. While the sum is unchanged, nothing has happened to the
 * set's software events: the clocks have kept pace with real time, and the other events have kept
 * their values.
 */
#define SMI_WATCH_PADDING 4
struct smi_watch {
	uint64_t sum;
	smi_word *words[2 + SELFMON_MAX_EVENTS]; /* padded with words that are always 0 */
	size_t count;
};

/*
 * The rest is for regions, whose sets are touched by no handler and no other thread.
 *
 * smi_plan_watch() sets up a watch from the counts just read. It returns false unless the plan
 * serves every event that is counted. A NULL plan stands for no events.
 */
SMI_SHARED bool smi_plan_watch(const struct smi_plan *plan, const struct selfmon_count *counts,
			       struct smi_watch *watch);

static inline bool smi_plan_is_guarded(const struct smi_plan *plan)
{
	return plan->rseq_word;
}

/* Reads the registers of such a set. guarded may be SMI_ANY. */
SMI_ALWAYS_INLINE bool smi_plan_read_own_registers(const struct smi_plan *plan, size_t count,
						   size_t guarded, struct smi_places out)
{
	return smi_plan_read_registers(plan, plan->stamp, count,
				       smi_or_else(guarded, smi_plan_is_guarded(plan)), out);
}

/* The members that the plan reads from registers. */
static inline uint64_t smi_plan_register_members(const struct smi_plan *plan)
{
	return plan->registers.members;
}

/*
 * Reads the registers after their locks have changed. It always takes the same number of
 * instructions, so that its cost can be subtracted.
 */
SMI_SHARED bool smi_plan_reread_registers(struct smi_plan *plan, uint64_t *values);

/* Starts over after a longjmp has left a read of the set. */
SMI_SHARED void smi_plan_recover(struct smi_plan *plan);

/* Makes the next read of the registers find their locks changed, as after a context switch. */
static inline void smi_plan_spoil_registers(struct smi_plan *plan)
{
	plan->first_lock--;
}

/* If two calls give the same number, and it is not 0, there was no context switch between them. */
static inline uint64_t smi_plan_stretch(const struct smi_plan *plan)
{
	return plan->has_clock && smi_words_stand_still(plan->signs, 2, &plan->sign_sum)
		       ? plan->sign_sum
		       : 0;
}

#endif
