/* SPDX-License-Identifier: MIT */
/*
 * Fills the half of a plan that reads software events from words. While the thread stays on its
 * CPU there are no switches or migrations, and its clocks keep pace with real time. Faults and
 * tracepoints each move the head of a ring by one 8-byte record.
 */
#include "counter/rseq.h"
#include "counter/state.h"

enum {
	/*
	 * If asking the kernel took longer than this, it was interrupted and the clocks would lag.
	 */
	GOOD_ANCHOR_NS = 10000,
	ANCHOR_TRIES = 3,
	/*
	 * The scheduler's clock leaves out time that a hypervisor stole, so it is extrapolated only
	 * this long.
	 */
	OLD_ANCHOR_NS = 1000000
};

bool smi_software_is_old(struct selfmon_set *set)
{
	struct smi_plan *plan = &set->plan;

	return plan->has_clock && set->state->accounts.kinds & SMI_BIT(SMI_CPU_TIME) &&
	       (int64_t)(smi_clock_now(&plan->clock) - plan->anchored) > OLD_ANCHOR_NS
										 << SMI_CLOCK_SHIFT;
}

static void note_sign(struct smi_plan *plan, const struct smi_state *state, bool needed)
{
	plan->signs[0] = plan->signs[1] = &smi_zero_word;
	if (needed && state->switch_page)
		plan->signs[0] = (smi_word *)&state->switch_page->lock;
	plan->sign_sum = __atomic_load_n(plan->signs[0], __ATOMIC_ACQUIRE);
	if (needed && !state->switch_page)
		plan->sign_sum = smi_rseq_arm(state->rseq_word, plan->signs);
}

/* Takes the kernel's totals and the time that goes with them. */
static bool anchor(struct selfmon_set *set, bool has_clock, struct smi_reading *readings)
{
	struct smi_plan *plan = &set->plan;

	for (int tries = 1;; tries++) {
		uint64_t before = smi_clock_now(&plan->clock);

		note_sign(plan, set->state, plan->software.timed);
		if (smi_kernel_read(set, set->state->word_members, true, readings))
			return false;
		plan->anchored = smi_clock_now(&plan->clock);
		if (!has_clock || tries == ANCHOR_TRIES ||
		    plan->anchored - before < GOOD_ANCHOR_NS << SMI_CLOCK_SHIFT)
			return true;
	}
}

static void add_word(struct selfmon_set *set, size_t i, const struct smi_reading *reading)
{
	struct smi_plan *plan = &set->plan;
	struct smi_member *member = &set->state->members[i];
	struct smi_plan_word *word = &plan->words[plan->word_count++];
	uint64_t zero_value = SMI_LOAD(member->zero_value), now = plan->anchored >> SMI_CLOCK_SHIFT;
	/* Another thread may have reset the set since the reading was taken. */
	uint64_t value = reading->value + smi_growth(reading->value, zero_value);

	*word = (struct smi_plan_word){ &smi_zero_word, value, i };
	if (member->info.path == SELFMON_PATH_RING) {
		word->source = (smi_word *)&member->counters[0].page->data_head;
		/* A disable from another CPU can come between an event's count and its record. */
		word->base =
			member->ring_base +
			smi_growth(member->ring_base + (SMI_LOAD(*word->source) >> SMI_CLOCK_SHIFT),
				   value);
		SMI_STORE(member->ring_base, word->base);
	} else if (member->info.path == SELFMON_PATH_CLOCK) {
		member->floor = value;
		word->source = &plan->now;
		word->base = member->clock_base = value - now;
	}
	word->base -= zero_value;
	plan->times[i].base = smi_growth(SMI_LOAD(member->zero_enabled), reading->enabled) - now;
}

bool smi_software_fill(struct selfmon_set *set)
{
	struct smi_reading *readings = SMI_READINGS(set);
	struct smi_plan *plan = &set->plan;
	struct smi_state *state = set->state;
	bool has_clock = false;

	SMI_FOR_EACH_BIT(i, state->word_members) {
		struct smi_member *member = &state->members[i];

		if (member->clock_base)
			member->floor = member->clock_base + (plan->shown >> SMI_CLOCK_SHIFT);
		has_clock |= member->info.path == SELFMON_PATH_CLOCK;
		/*
		 * Counts from rings stay valid across a context switch. All others need a system
		 * call after one.
		 */
		plan->software.timed |= member->info.path != SELFMON_PATH_RING;
	}
	if ((plan->software.timed && !smi_sees_switches(state)) ||
	    !anchor(set, has_clock, readings))
		return false;
	SMI_FOR_EACH_BIT(i, state->word_members)
		if (readings[i].failure || smi_member_gap(&state->members[i], &readings[i]))
			return false;
	SMI_FOR_EACH_BIT(i, state->word_members)
		add_word(set, i, &readings[i]);
	plan->shown = plan->anchored;
	plan->has_clock = has_clock;
	return true;
}
