/* SPDX-License-Identifier: MIT */
/*
 * The reads that are not inline. A read tries the plan as it is, then refreshes it, and makes a
 * system call for any event that is left. A plan's shape is its number of registers and its kinds
 * of software event. follow() is compiled once for each common shape.
 */
#include <selfmon/evsel.h>

#include "base/count.h"
#include "counter/state.h"

enum {
	/* A tracer causes a context switch at every step, so a refresh may never stay valid. */
	TRIES = 3,
	STALE = -1
};

enum words {
	NO_WORDS,
	WORDS,
	WORDS_AND_CLOCK
};

struct shape {
	size_t registers; /* their number, or SMI_ANY */
	enum words words;
	bool guarded, counts;
	bool general; /* may call the C library for the time */
};

static enum words words_of(const struct smi_plan *plan)
{
	return plan->has_clock ? WORDS_AND_CLOCK : plan->software.members ? WORDS : NO_WORDS;
}

SMI_ALWAYS_INLINE void put(const struct smi_plan *plan, struct shape shape, void *out, size_t slot,
			   uint64_t value, uint64_t time)
{
	struct selfmon_count *count = (struct selfmon_count *)out + slot;

	if (!shape.counts) {
		((uint64_t *)out)[slot] = value;
		return;
	}
	count->value = count->estimate = value;
	count->enabled_ns = count->running_ns = plan->times[slot].base + (time >> SMI_CLOCK_SHIFT);
	count->status = SELFMON_EXACT;
}

SMI_ALWAYS_INLINE void put_word(const struct smi_plan *plan, struct shape shape, void *out,
				const struct smi_plan_word *word, uint64_t time)
{
	put(plan, shape, out, word->slot, word->base + (*word->source >> SMI_CLOCK_SHIFT), time);
}

/* Most sets have one or two software events, for which a loop would double the cost. */
SMI_ALWAYS_INLINE void put_words(const struct smi_plan *plan, struct shape shape, void *out,
				 uint64_t time)
{
	size_t count = plan->word_count;

	put_word(plan, shape, out, &plan->words[0], time);
	if (count > 1)
		put_word(plan, shape, out, &plan->words[1], time);
	for (size_t i = 2; i < count; i++)
		put_word(plan, shape, out, &plan->words[i], time);
}

/* Scales a multiplexed count. It is on the PMU now, so its running time is at least 1. */
static SMI_NOINLINE void scale(struct selfmon_count *count, uint64_t gap)
{
	if (!gap)
		return;
	if ((int64_t)(count->enabled_ns - gap) < 1)
		count->enabled_ns = gap + 1;
	count->running_ns = count->enabled_ns - gap;
	smi_count_scale(count);
}

SMI_ALWAYS_INLINE bool take_time(struct smi_plan *plan, struct shape shape, uint64_t *time)
{
	if (shape.general)
		*time = smi_clock_now(&plan->clock);
	return shape.general || smi_clock_try(&plan->clock, time);
}

/*
 * Reads by the plan, and returns the status or STALE. The time is read first, so that the later
 * checks cover it.
 */
SMI_ALWAYS_INLINE int follow(struct smi_plan *plan, struct shape shape, uint64_t stamp, void *out)
{
	size_t count = smi_or_else(shape.registers, plan->register_count);
	uint64_t values[SMI_MAX_REGISTERS], time = 0;
	bool has_clock = shape.words == WORDS_AND_CLOCK;
	int status;

	if ((shape.counts || has_clock) && !take_time(plan, shape, &time))
		return STALE;
	if (has_clock)
		plan->now = time = time > plan->shown ? time : plan->shown;
	if (!smi_plan_read_registers(plan, stamp, count, shape.guarded, SMI_DENSE(values)))
		return STALE;
	SMI_UNROLLED_FOR(i, count)
		put(plan, shape, out, shape.words ? plan->register_slots[i] : i, values[i], time);
	SELFMON_HOT_BARRIER();
	if (shape.words)
		put_words(plan, shape, out, time);
	status = count ? plan->status : SELFMON_EXACT;
	for (size_t i = 0; shape.counts && SMI_UNLIKELY(status) && i < count; i++) {
		size_t slot = shape.words ? plan->register_slots[i] : i;

		scale((struct selfmon_count *)out + slot, plan->times[slot].gap);
	}
	if ((shape.words && !smi_words_stand_still(plan->signs, 2, &plan->sign_sum)) ||
	    !smi_plan_has_stamp(plan, stamp))
		return STALE;
	if (has_clock)
		plan->shown = time;
	return status;
}

SMI_ALWAYS_INLINE bool take_stamp(const struct smi_plan *plan, uint64_t *stamp)
{
	*stamp = SMI_LOAD(plan->stamp);
	SELFMON_HOT_BARRIER();
	return SMI_LIKELY(*stamp >> SMI_STAMP_SHIFT == smi_thread_token);
}

static bool has_times(const struct smi_plan *plan)
{
	return (!plan->registers.members || plan->registers.timed) &&
	       (!plan->software.members || plan->software.timed);
}

/* Follows a plan of any shape, and gives the members that it has read. */
static int follow_any(struct smi_plan *plan, bool counts, void *out, uint64_t *members)
{
	uint64_t stamp;

	if (!take_stamp(plan, &stamp) || (counts && !has_times(plan)))
		return STALE;
	*members = smi_plan_members(plan);
	return follow(plan,
		      (struct shape){ SMI_ANY, words_of(plan), plan->rseq_word, counts, true },
		      stamp, out);
}

/* Returns the status of the members that the plan could read, which may be none. */
static int read_by_plan(struct selfmon_set *set, bool counts, void *out, uint64_t *members)
{
	uint64_t possible = set->state->register_members | set->state->word_members;
	int status = STALE;

	if (smi_owns(set->state) && possible && smi_plan_members(&set->plan) == possible &&
	    !smi_software_is_old(set))
		status = follow_any(&set->plan, counts, out, members);
	for (int tries = 1; status == STALE && possible && tries <= TRIES &&
			    smi_plan_refresh(set, counts, tries < TRIES);
	     tries++)
		status = follow_any(&set->plan, counts, out, members);
	if (status == STALE)
		*members = 0;
	return status == STALE ? SELFMON_EXACT : status;
}

static int read_by_kernel(struct selfmon_set *set, bool counts, void *out, uint64_t members)
{
	struct smi_reading *readings = SMI_READINGS(set);
	int worst = smi_kernel_read(set, members, counts, readings);

	SMI_FOR_EACH_BIT(i, worst ? 0 : members) {
		struct selfmon_count own, *count = counts ? (struct selfmon_count *)out + i : &own;

		smi_member_count(set->state, i, &readings[i], count);
		if (!counts)
			((uint64_t *)out)[i] = count->value;
		worst = (int)count->status > worst ? (int)count->status : worst;
	}
	return worst;
}

static SMI_NOINLINE int read_slowly(struct selfmon_set *set, void *out, size_t n, bool counts)
{
	int status = smi_set_check(set), rest, tries = 0;
	uint64_t left, done;

	if (status)
		return status;
	if (!out)
		return smi_fail_static(EINVAL, "the place for the counts is NULL");
	if (n != set->plan.size)
		return smi_fail_static(
			EINVAL, "n is not the number of events in the set: use selfmon_set_size()");
	if (set->plan.fenced)
		smi_arch_fence();
	/*
	 * A counter that has no descriptor may have come back on the PMU just now. The plan can
	 * then read it, so try again.
	 */
	do {
		status = read_by_plan(set, counts, out, &done);
		left = smi_all_members(n) & ~done;
		rest = left ? read_by_kernel(set, counts, out, left) : 0;
	} while (rest == SELFMON_NOT_COUNTED && ++tries < TRIES && smi_is_on_pmu(set->state, left));
	if (set->plan.fenced)
		smi_arch_fence();
	if (rest < 0)
		return rest;
	return counts ? 0 : status > rest ? status : rest;
}

static SMI_NOINLINE int values_slowly(struct smi_plan *plan, void *out, size_t n, uint64_t stamp)
{
	(void)stamp;
	return read_slowly(smi_set_of(plan), out, n, false);
}

static SMI_NOINLINE int counts_slowly(struct smi_plan *plan, void *out, size_t n, uint64_t stamp)
{
	(void)stamp;
	return read_slowly(smi_set_of(plan), out, n, true);
}

SMI_ALWAYS_INLINE int read_shape(struct smi_plan *plan, struct shape shape, uint64_t stamp,
				 void *out)
{
	int status = follow(plan, shape, stamp, out);

	if (SMI_UNLIKELY(status == STALE))
		return (shape.counts ? counts_slowly : values_slowly)(plan, out, plan->size, 0);
	return shape.counts ? 0 : status;
}

#define DEFINE_READER(name, ...)                                                                   \
	static int name(struct smi_plan *plan, void *out, size_t n, uint64_t stamp)                \
	{                                                                                          \
		(void)n;                                                                           \
		return read_shape(plan, (struct shape){ __VA_ARGS__, false }, stamp, out);         \
	}
#define LIST_READER(name, ...) name,

/* These list the shapes in the order in which smi_choose_readers() counts them. */
#define SHAPE(X, n, words, guard, counts) X(read_##n##words##guard##counts, n, words, guard, counts)
#define BY_COUNTS(X, ...) SHAPE(X, __VA_ARGS__, 0) SHAPE(X, __VA_ARGS__, 1)
#define BY_GUARD(X, ...) BY_COUNTS(X, __VA_ARGS__, 0) BY_COUNTS(X, __VA_ARGS__, 1)
#define BY_WORDS(X, n) BY_GUARD(X, n, 0) BY_GUARD(X, n, 1) BY_GUARD(X, n, 2)
#define SHAPES(X) BY_WORDS(X, 0) BY_WORDS(X, 1) BY_WORDS(X, 2) BY_WORDS(X, 3) BY_WORDS(X, 4)

SHAPES(DEFINE_READER)
/* Larger sets share two readers, which find out the shape as they go. */
DEFINE_READER(read_many_values, SMI_ANY, words_of(plan), plan->rseq_word, false)
DEFINE_READER(read_many_counts, SMI_ANY, words_of(plan), plan->rseq_word, true)

SMI_ALWAYS_INLINE int read_fenced(struct smi_plan *plan, void *out, size_t n, uint64_t stamp,
				  bool counts)
{
	int status;

	smi_arch_fence();
	status = (counts ? plan->unfenced_counts : plan->unfenced_values)(plan, out, n, stamp);
	smi_arch_fence();
	return status;
}

static int values_fenced(struct smi_plan *plan, void *out, size_t n, uint64_t stamp)
{
	return read_fenced(plan, out, n, stamp, false);
}

static int counts_fenced(struct smi_plan *plan, void *out, size_t n, uint64_t stamp)
{
	return read_fenced(plan, out, n, stamp, true);
}

/* Another thread may load a reader meanwhile, but then finds that the set is not its own. */
__attribute__((no_sanitize("thread"))) void smi_choose_readers(struct smi_plan *plan)
{
	static smi_reader *const readers[] = { SHAPES(LIST_READER) read_many_values,
					       read_many_counts };
	size_t shape = (plan->register_count * 3 + words_of(plan)) * 2 + smi_plan_is_guarded(plan);
	smi_reader *const *pair = &readers[smi_least(shape * 2, SMI_LENGTH(readers) - 2)];
	bool whole = smi_plan_members(plan) == smi_all_members(plan->size);

	plan->unfenced_values = whole ? pair[0] : values_slowly;
	plan->unfenced_counts = whole && has_times(plan) ? pair[1] : counts_slowly;
	plan->read_values = plan->fenced ? values_fenced : plan->unfenced_values;
	plan->read_counts = plan->fenced ? counts_fenced : plan->unfenced_counts;
}

/*
 * The stamp is loaded before the reader, so a refresh between the two makes the read start again.
 */
SMI_ALWAYS_INLINE int read_set(struct selfmon_set *set, void *out, size_t n, bool counts)
{
	struct smi_plan *plan = &set->plan;
	uint64_t stamp;
	bool own = take_stamp(plan, &stamp);
	smi_reader *reader = counts ? plan->read_counts : plan->read_values;

	if (SMI_UNLIKELY(!own || n != plan->size)) {
		reader = counts ? counts_slowly : values_slowly;
		/*
		 * This keeps the compiler from making two calls, for which it would copy the
		 * arguments.
		 */
		__asm__ volatile("" : "+r"(reader));
	}
	return reader(plan, out, n, stamp);
}

int selfmon_set_read_slow(struct selfmon_set *set, uint64_t *values, size_t n)
{
	return read_set(set, values, n, false);
}

int selfmon_evsel_read_slow(struct selfmon_evsel *evsel, uint64_t *value)
{
	return read_set((struct selfmon_set *)evsel, value, 1, false);
}

SMI_ALWAYS_INLINE int count_set(struct selfmon_set *set, struct selfmon_count *counts, size_t n)
{
	return SMI_LIKELY(set && counts) ? read_set(set, counts, n, true)
					 : read_slowly(set, counts, n, true);
}

int selfmon_set_count(struct selfmon_set *set, struct selfmon_count *counts, size_t n)
{
	return count_set(set, counts, n);
}

int selfmon_evsel_count(struct selfmon_evsel *evsel, struct selfmon_count *count)
{
	return count_set((struct selfmon_set *)evsel, count, 1);
}
