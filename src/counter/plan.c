/* SPDX-License-Identifier: MIT */
/* Refreshing and invalidating a plan. Only the thread that owns a set refreshes its plan. */
#include "counter/state.h"

const uint64_t smi_zero_word;

static void make_stale(struct smi_plan *plan)
{
	SMI_STORE(plan->stamp, 0);
	if (plan->size <= SELFMON_HOT_INLINE)
		SMI_STORE(smi_set_of(plan)->hot.owner[plan->size - 1], 0);
	SELFMON_HOT_BARRIER();
}

void smi_plan_outdate(struct selfmon_set *set)
{
	__atomic_fetch_add(&set->state->generation, 1, __ATOMIC_SEQ_CST);
	make_stale(&set->plan);
}

/*
 * Copies the plan to struct selfmon_hot, but only if its status is exact. This may run in a signal
 * handler that interrupted an inline read after its owner check, and that read reports "exact"
 * whenever the locks match.
 */
static void allow_inline_reads(struct selfmon_hot *hot, const struct smi_plan *plan)
{
	for (size_t i = 0; i < plan->size; i++) {
		hot->counters[i] = plan->counters[i];
		hot->locks[i] = plan->locks[i];
	}
	hot->first_lock = plan->first_lock;
	hot->lock_sum = plan->lock_sum;
	SELFMON_HOT_BARRIER();
	SMI_STORE(hot->owner[plan->size - 1], selfmon_arch_thread_pointer());
}

static void publish(struct selfmon_set *set)
{
	struct smi_plan *plan = &set->plan;
	uint64_t number = ++plan->refreshes & (SMI_BIT(SMI_STAMP_SHIFT) - 1);

	smi_choose_readers(plan);
	SELFMON_HOT_BARRIER();
	SMI_STORE(plan->stamp, smi_thread_token << SMI_STAMP_SHIFT | number);
	if (plan->register_count == plan->size && plan->size <= SELFMON_HOT_INLINE &&
	    !plan->status && !plan->fenced && !set->state->may_be_mixed)
		allow_inline_reads(&set->hot, plan);
}

static bool is_current(const struct smi_half *half, uint64_t generation, bool timed)
{
	return half->members && half->generation == generation && (half->timed || !timed);
}

static void refresh_software(struct selfmon_set *set, uint64_t generation, bool timed, bool fill)
{
	struct smi_plan *plan = &set->plan;

	if (is_current(&plan->software, generation, timed) &&
	    smi_words_stand_still(plan->signs, 2, &plan->sign_sum) &&
	    !(fill && smi_software_is_old(set)))
		return;
	plan->software = (struct smi_half){ .generation = generation, .timed = timed };
	plan->word_count = 0;
	plan->has_clock = false;
	if (fill && set->state->word_members && smi_software_fill(set)) {
		plan->software.members = set->state->word_members;
	} else {
		plan->signs[0] = plan->signs[1] = &smi_zero_word;
		plan->sign_sum = 0;
	}
}

static void refresh_registers(struct selfmon_set *set, uint64_t generation, bool timed)
{
	struct smi_plan *plan = &set->plan;

	if (is_current(&plan->registers, generation, timed) &&
	    selfmon_hot_enter(plan->locks[0], plan->first_lock) &&
	    selfmon_hot_leave(plan->locks, plan->locks[0], plan->register_count, plan->lock_sum))
		return;
	plan->registers = (struct smi_half){ .generation = generation, .timed = timed };
	if (set->state->register_members && smi_hardware_fill(set)) {
		plan->registers.members = set->state->register_members;
	} else {
		plan->register_count = 0;
		plan->status = SELFMON_EXACT;
	}
}

/*
 * Under a tracer every system call causes a context switch, so the hardware half, which makes no
 * call, is filled last.
 */
bool smi_plan_refresh(struct selfmon_set *set, bool timed, bool with_software)
{
	struct smi_plan *plan = &set->plan;
	struct smi_state *state = set->state;
	uint64_t generation = __atomic_load_n(&state->generation, __ATOMIC_ACQUIRE);
	bool valid;

	if (!smi_owns(state) || !__atomic_load_n(&state->enabled, __ATOMIC_ACQUIRE))
		return false;
	/*
	 * This is a signal handler that interrupted a refresh. It will ask the kernel, so the
	 * interrupted refresh must not publish older times.
	 */
	if (plan->refreshing) {
		smi_plan_outdate(set);
		return false;
	}
	plan->refreshing = true;
	SELFMON_HOT_BARRIER();
	make_stale(plan);
	refresh_software(set, generation, timed, with_software);
	refresh_registers(set, generation, timed);
	valid = smi_plan_members(plan);
	if (valid) {
		publish(set);
		/*
		 * This pairs with smi_plan_outdate(): either that sees the new stamp, or this sees
		 * its new generation.
		 */
		valid = __atomic_fetch_add(&state->generation, 0, __ATOMIC_SEQ_CST) == generation;
	}
	if (!valid)
		make_stale(plan);
	SELFMON_HOT_BARRIER();
	plan->refreshing = false;
	return valid;
}

void smi_plan_recover(struct smi_plan *plan)
{
	plan->refreshing = false;
	smi_plan_outdate(smi_set_of(plan));
}

bool smi_plan_reread_registers(struct smi_plan *plan, uint64_t *values)
{
	return smi_plan_refresh(smi_set_of(plan), false, false) && plan->register_count &&
	       smi_plan_read_own_registers(plan, plan->register_count, SMI_ANY, SMI_DENSE(values));
}

static void add_to_watch(struct smi_watch *watch, smi_word *word)
{
	if (word != &smi_zero_word)
		watch->words[watch->count++] = word;
}

bool smi_plan_watch(const struct smi_plan *plan, const struct selfmon_count *counts,
		    struct smi_watch *watch)
{
	const struct selfmon_set *set = plan ? smi_set_of(plan) : NULL;

	watch->count = watch->sum = 0;
	for (size_t i = 0; i < SMI_WATCH_PADDING; i++)
		watch->words[i] = &smi_zero_word;
	if (!set || !plan->stamp)
		return !set || !set->state->counted_members;
	if (smi_plan_members(plan) != set->state->counted_members)
		return false;
	watch->sum = plan->sign_sum;
	for (size_t i = 0; i < SMI_LENGTH(plan->signs); i++)
		add_to_watch(watch, plan->signs[i]);
	for (const struct smi_plan_word *word = plan->words; word < plan->words + plan->word_count;
	     word++) {
		if (word->source == &plan->now || word->source == &smi_zero_word)
			continue;
		add_to_watch(watch, word->source);
		watch->sum += (counts[word->slot].value - word->base) << SMI_CLOCK_SHIFT;
	}
	return true;
}
