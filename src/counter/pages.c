/* SPDX-License-Identifier: MIT */
/* What the kernel's pages say about a counter. Only the thread that is counted may ask. */
#include "counter/state.h"

/* This is nine minutes. No event counts as much as 2^47 in that time. */
#define UNCHECKED_NS SMI_BIT(39)

int smi_active_core_type(const struct smi_member *member)
{
	for (int type = 0; type < SELFMON_MAX_CORE_TYPES; type++)
		if (member->counters[type].page && SMI_LOAD(member->counters[type].page->index))
			return type;
	return -1;
}

bool smi_is_on_pmu(const struct smi_state *state, uint64_t members)
{
	members &= state->register_members;
	return members && smi_active_core_type(&state->members[__builtin_ctzll(members)]) >= 0;
}

/* Returns the time since the kernel wrote the page. */
static uint64_t age_of(const struct perf_event_mmap_page *page)
{
	const struct smi_new_page *newer = (const void *)page;
	uint64_t ticks = smi_arch_ticks();

	if (newer->cap_user_time_short)
		ticks = newer->time_cycles + ((ticks - newer->time_cycles) & newer->time_mask);
	return page->time_offset + smi_scale(ticks, page->time_mult, page->time_shift & 63);
}

/*
 * When x86 restarts a sampled counter without reloading it, the page's offset comes out too low by
 * 2^width. A right offset never falls by half of that, so a recent one shows the mistake. After a
 * long time without a read, the kernel's count stands in for the recent offset.
 */
static uint64_t offset_of(struct smi_counter *counter, bool sampling)
{
	const struct perf_event_mmap_page *page = counter->page;
	uint64_t offset = (uint64_t)page->offset, half = SMI_BIT((page->pmc_width - 1) & 63);

	if (!page->index || page->pmc_width - 1U >= 63)
		return offset;
	if (sampling && page->time_running - counter->last_running > UNCHECKED_NS)
		counter->last_offset = smi_counter_total(counter);
	if ((int64_t)(counter->last_offset - offset) > (int64_t)half)
		offset += 2 * half;
	counter->last_offset = offset;
	counter->last_running = page->time_running;
	return offset;
}

struct smi_reading smi_pages_read(struct smi_member *member, bool with_age)
{
	const struct perf_event_mmap_page *newest = NULL;
	struct smi_reading reading = { 0 };

	for (unsigned type = 0; type < SELFMON_MAX_CORE_TYPES; type++) {
		const struct perf_event_mmap_page *page = member->counters[type].page;

		if (!page)
			continue;
		reading.value += offset_of(&member->counters[type], member->sampling);
		reading.running += page->time_running;
		if (!newest || page->index ||
		    (!newest->index && page->time_enabled > newest->time_enabled))
			newest = page;
	}
	if (newest) {
		uint64_t age = with_age && newest->cap_user_time ? age_of(newest) : 0;

		reading.enabled = newest->time_enabled + age;
		reading.running += newest->index ? age : 0;
	}
	return reading;
}

static uint32_t sum_of_locks(const struct smi_member *member)
{
	uint32_t sum = 0;

	SELFMON_HOT_BARRIER();
	for (unsigned type = 0; type < SELFMON_MAX_CORE_TYPES; type++)
		if (member->counters[type].page)
			sum += member->counters[type].page->lock;
	SELFMON_HOT_BARRIER();
	return sum;
}

/*
 * Off the PMU, the offset is the whole count. But an index of 0 also means that user access is
 * off, and the page of an event that waits for another kind of core is not kept up to date.
 */
static bool read_waiting(const struct smi_state *state, struct smi_member *member,
			 struct smi_reading *reading)
{
	uint32_t locks;

	if (!smi_owns(state) || !state->had_registers || !SMI_LOAD(state->enabled) ||
	    (state->mixed && !member->summed) || !smi_member_page(member)->cap_user_time)
		return false;
	do {
		locks = sum_of_locks(member);
		if (smi_active_core_type(member) >= 0)
			return false;
		*reading = smi_pages_read(member, true);
	} while (locks != sum_of_locks(member));
	return true;
}

void smi_pages_stand_in(const struct smi_state *state, struct smi_member *member,
			struct smi_reading *reading)
{
	const struct perf_event_mmap_page *page = member->counters[0].page;

	if (member->info.path == SELFMON_PATH_RING) {
		reading->value = SMI_LOAD(member->ring_base) +
				 (SMI_LOAD(page->data_head) >> SMI_CLOCK_SHIFT);
		reading->enabled = reading->running = SMI_LOAD(page->time_enabled);
	} else if (member->info.path != SELFMON_PATH_REGISTER ||
		   !read_waiting(state, member, reading)) {
		reading->failure = SELFMON_NOT_COUNTED;
	}
	reading->lost = true;
}
