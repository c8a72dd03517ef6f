/* SPDX-License-Identifier: MIT */
/*
 * Closing a set's descriptors, which count against the program's limit. A mapping keeps its event
 * alive, so a set that is only ever read can do without many of them.
 */
#include "counter/counter.h"
#include "counter/state.h"

#define FOR_EACH_COUNTER(counter, member)                                                          \
	for (struct smi_counter * (counter) = (member)->counters;                                  \
	     (counter) < (member)->counters + SELFMON_MAX_CORE_TYPES; (counter)++)

void smi_set_move_descriptors(struct selfmon_set *set)
{
	smi_descriptor_move_up(&set->state->slots.descriptor);
	for (size_t i = 0; i < set->plan.size; i++)
		FOR_EACH_COUNTER(counter, &set->state->members[i])
			smi_descriptor_move_up(&counter->descriptor);
}

size_t smi_set_descriptor_count(const struct selfmon_set *set)
{
	struct smi_state *state = smi_kept_state(set);
	size_t count = !!state->slots.descriptor.identity;

	for (size_t i = 0; i < state->size; i++)
		FOR_EACH_COUNTER(counter, &state->members[i])
			count += !!counter->descriptor.identity;
	return count;
}

/* The hardware events have to be on and off the PMU together, on every kind of core. */
static bool has_one_group(const struct smi_state *state, const struct smi_member *member)
{
	const struct smi_member *first = &state->members[__builtin_ctzll(state->register_members)];

	for (unsigned type = 0; type < state->core_types; type++)
		if (!member->counters[type].leader ||
		    member->counters[type].leader != first->counters[type].leader)
			return false;
	return true;
}

/*
 * Returns the members that can be read from their pages alone. With always, that must also work
 * while they wait for a counter, which needs a page that has a clock.
 */
static uint64_t paged_members(const struct smi_state *state, bool always)
{
	uint64_t paged = state->had_registers && smi_register_cost() != SMI_COST_DEARER
				 ? state->register_members
				 : 0;

	SMI_FOR_EACH_BIT(i, state->register_members) {
		const struct smi_member *member = &state->members[i];

		if (!has_one_group(state, member) ||
		    (always &&
		     (state->may_be_mixed != state->mixed || member->sampling ||
		      member->counters[0].pinned || !smi_member_page(member)->cap_user_time)))
			paged = 0;
	}
	SMI_FOR_EACH_BIT(i, state->word_members)
		if (state->members[i].info.path == SELFMON_PATH_RING)
			paged |= SMI_BIT(i);
	return paged;
}

static bool leads_any(const struct smi_state *state, const struct smi_counter *counter,
		      uint64_t members)
{
	SMI_FOR_EACH_BIT(i, members)
		for (unsigned type = 0; type < state->core_types; type++)
			if (state->members[i].counters[type].leader == counter)
				return true;
	return false;
}

/* A group's leader stays open for those of its members that are read through it. */
static void release(struct smi_state *state, uint64_t paged)
{
	uint64_t others = state->counted_members & ~paged;

	SMI_FOR_EACH_BIT(i, paged)
		FOR_EACH_COUNTER(counter, &state->members[i])
			if (!leads_any(state, counter, others))
				smi_descriptor_close(&counter->descriptor);
}

int smi_set_open_lean(struct selfmon_set **out, const struct selfmon_event *const *events,
		      size_t count, const struct selfmon_opts *opts, uint64_t scheduled)
{
	int result = smi_set_open_parsed(out, events, count, opts, &scheduled);

	if (result)
		return result;
	smi_map_set(*out);
	result = smi_set_keep_or_close(out, selfmon_set_enable(*out));
	if (!result)
		release((*out)->state, paged_members((*out)->state, true));
	return result;
}

void smi_set_drop_descriptors(struct selfmon_set *set, const char *reason)
{
	struct smi_state *state = set->state;
	uint64_t paged = paged_members(state, false);

	SMI_FOR_EACH_BIT(i, state->counted_members & ~paged & ~state->account_members) {
		smi_member_give_up(state, i, SELFMON_NOT_COUNTED, reason);
		/* Stopping a leader would stop the members of its group that stay. */
		FOR_EACH_COUNTER(counter, &state->members[i]) {
			smi_descriptor_close(&counter->descriptor);
			if (!leads_any(state, counter, paged))
				smi_counter_close(counter, false);
		}
	}
	smi_counter_close(&state->slots, false);
	release(state, paged);
	smi_assign_paths(set);
}
