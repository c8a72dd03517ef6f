/* SPDX-License-Identifier: MIT */
/* Fills the half of a plan that reads hardware events from their registers. */
#include "base/count.h"
#include "counter/state.h"

/*
 * Records the locks before anything else is taken from the pages. If a page changes during the
 * refresh, the next read then notices.
 */
static bool note_locks(struct selfmon_set *set, unsigned type, uint32_t *first_lock,
		       uint32_t *lock_sum)
{
	struct smi_plan *plan = &set->plan;
	size_t k = 0;

	SMI_FOR_EACH_BIT(i, set->state->register_members) {
		const struct perf_event_mmap_page *page =
			set->state->members[i].counters[type].page;
		uint32_t lock;

		if (!page)
			return false;
		lock = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		if (!SMI_LOAD(page->index))
			return false;
		if (!k)
			*first_lock = lock;
		*lock_sum += lock;
		plan->register_slots[k] = (unsigned char)i;
		plan->locks[k++] = &page->lock;
	}
	plan->register_count = k;
	return true;
}

/*
 * The page has no clock on some machines, and with mixed cores the pages were written at different
 * moments. The times then come from the kernel, unless the counter has no descriptor.
 */
static bool take_totals(struct selfmon_set *set, unsigned type, struct smi_reading *totals)
{
	struct smi_state *state = set->state;
	const struct smi_member *first = &state->members[set->plan.register_slots[0]];
	bool timed = set->plan.registers.timed;
	bool ask = state->mixed || (timed && !first->counters[type].page->cap_user_time);

	if (ask && smi_kernel_read(set, state->register_members, true, totals))
		return false;
	SMI_FOR_EACH_BIT(i, state->register_members) {
		struct smi_reading paged = smi_pages_read(&state->members[i], timed);

		if (!ask || totals[i].lost)
			totals[i] = paged;
		totals[i].value = paged.value;
		if (totals[i].failure)
			return false;
	}
	return true;
}

/*
 * While a counter is on the PMU, its enabled and running times grow together. So their difference,
 * and with it the status, is known without a clock.
 */
static bool bind(struct selfmon_set *set, size_t k, unsigned type, const struct smi_reading *totals,
		 uint64_t now)
{
	struct smi_plan *plan = &set->plan;
	size_t i = plan->register_slots[k];
	const struct smi_member *member = &set->state->members[i];
	const struct perf_event_mmap_page *page = member->counters[type].page;

	plan->times[i].gap = smi_member_gap(member, &totals[i]);
	plan->times[i].base = smi_growth(SMI_LOAD(member->zero_enabled), totals[i].enabled) - now;
	if (plan->times[i].gap)
		plan->status = SELFMON_MULTIPLEXED;
	return page->cap_user_rdpmc &&
	       smi_arch_counter_bind(&plan->counters[k], page->index, page->pmc_width,
				     totals[i].value - SMI_LOAD(member->zero_value));
}

bool smi_hardware_fill(struct selfmon_set *set)
{
	struct smi_reading *totals = SMI_READINGS(set);
	struct smi_plan *plan = &set->plan;
	struct smi_state *state = set->state;
	int type = smi_active_core_type(&state->members[__builtin_ctzll(state->register_members)]);
	uint32_t first_lock = 0, lock_sum = 0;
	uint64_t now;

	if (type < 0 || smi_register_cost() == SMI_COST_DEARER ||
	    !note_locks(set, (unsigned)type, &first_lock, &lock_sum) ||
	    !take_totals(set, (unsigned)type, totals))
		return false;
	now = plan->registers.timed ? smi_clock_now(&plan->clock) >> SMI_CLOCK_SHIFT : 0;
	plan->status = SELFMON_EXACT;
	for (size_t k = 0; k < plan->register_count; k++)
		if (!bind(set, k, (unsigned)type, totals, now))
			return false;
	state->had_registers = true;
	SELFMON_HOT_BARRIER();
	plan->first_lock = first_lock;
	plan->lock_sum = lock_sum;
	return smi_register_pays(set);
}
