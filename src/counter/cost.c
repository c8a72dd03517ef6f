/* SPDX-License-Identifier: MIT */
/* Some hypervisors trap the counter instruction, and then read(2) can be the cheaper path. */
#include "counter/counter.h"
#include "counter/state.h"

enum {
	ROUNDS = 6,
	TRAPPED_NS = 400 /* real hardware takes under 50 */
};

static enum smi_register_cost verdict;

enum smi_register_cost smi_register_cost(void)
{
	return SMI_LOAD(verdict);
}

/* Ends one timing and starts the next. */
static void lap(struct selfmon_set *set, uint64_t *start, uint64_t *least_ns)
{
	uint64_t now = smi_clock_now(&set->plan.clock), ns = (now - *start) >> SMI_CLOCK_SHIFT;

	*least_ns = ns < *least_ns ? ns : *least_ns;
	*start = now;
}

/* One fast read proves that nothing traps. A slow one may only have been interrupted. */
static enum smi_register_cost compare_paths(struct selfmon_set *set)
{
	uint64_t by_nothing = UINT64_MAX, by_register = UINT64_MAX, by_kernel = UINT64_MAX;
	uint64_t values[SELFMON_MAX_EVENTS], mask = set->state->register_members;
	size_t count = set->plan.register_count;
	struct smi_reading *readings = SMI_READINGS(set);

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = smi_clock_now(&set->plan.clock);

		/*
		 * Where the clock is a device, reading it takes as long as a trap, so that is timed
		 * too.
		 */
		lap(set, &start, &by_nothing);
		if (!smi_plan_read_own_registers(&set->plan, count, SMI_ANY, SMI_DENSE(values)))
			return SMI_COST_UNKNOWN;
		lap(set, &start, &by_register);
		/* The first round warms the caches. */
		if (!round)
			continue;
		if (smi_growth(by_nothing, by_register) / count < TRAPPED_NS)
			return SMI_COST_NATIVE;
		if (smi_kernel_read(set, mask, false, readings))
			return SMI_COST_UNKNOWN;
		lap(set, &start, &by_kernel);
	}
	return by_register > by_kernel ? SMI_COST_DEARER : SMI_COST_TRAPPED;
}

bool smi_register_pays(struct selfmon_set *set)
{
	enum smi_register_cost cost = smi_register_cost();

	if (!cost && (cost = compare_paths(set)))
		SMI_STORE(verdict, cost);
	return cost != SMI_COST_DEARER;
}

bool smi_register_is_trapped(void)
{
	return smi_register_cost() > SMI_COST_NATIVE;
}
