/* SPDX-License-Identifier: MIT */
/* Mapping the kernel's pages, and deciding from them how each member is read. */
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/thread.h"
#include "counter/rseq.h"
#include "counter/state.h"
#include "event/event.h"

void smi_note_map_failure(struct smi_state *state, int error)
{
	struct selfmon_finding finding;

	if (error == EPERM && smi_cause_locked_memory(&finding))
		snprintf(state->map_failure, sizeof(state->map_failure), "%s; %s", finding.problem,
			 finding.fix);
	else
		snprintf(state->map_failure, sizeof(state->map_failure),
			 "the kernel refused the mapping (%s)", strerror(error));
}

static int map_counter(struct smi_state *state, struct smi_counter *counter, unsigned pages,
		       bool writable)
{
	size_t length = (pages + 1) * (size_t)getpagesize();
	void *page = mmap(NULL, length, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED,
			  smi_descriptor_get(&counter->descriptor), 0);
	int error = errno;

	if (page == MAP_FAILED) {
		smi_note_map_failure(state, error);
		return -error;
	}
	counter->page = page;
	counter->length = length;
	/* Takes the page fault now, rather than in the middle of a measurement. */
	(void)*(volatile uint32_t *)&counter->page->lock;
	return 0;
}

static void unmap_counter(struct smi_counter *counter)
{
	if (counter->page)
		munmap(counter->page, counter->length);
	counter->page = NULL;
}

static bool set_period(const struct smi_member *member, uint64_t period)
{
	return !ioctl(smi_descriptor_get(&member->counters[0].descriptor), PERF_EVENT_IOC_PERIOD,
		      &period);
}

static void unmap_member(struct smi_member *member)
{
	if (member->info.path == SELFMON_PATH_RING)
		set_period(member, SMI_ENDLESS_PERIOD);
	for (unsigned type = 0; type < SELFMON_MAX_CORE_TYPES; type++)
		unmap_counter(&member->counters[type]);
	if (member->info.path != SELFMON_PATH_NONE)
		member->info.path = SELFMON_PATH_SYSCALL;
}

/* The set is disabled, so no event can come between reading the total and starting the ring. */
static void start_ring(struct selfmon_set *set, size_t index)
{
	struct smi_member *member = &set->state->members[index];
	struct smi_reading readings[SELFMON_MAX_EVENTS];

	if (smi_kernel_read(set, SMI_BIT(index), false, readings) || readings[index].failure ||
	    !set_period(member, 1))
		return;
	member->ring_base = readings[index].value;
	member->info.path = SELFMON_PATH_RING;
}

/*
 * A ring that only counts is mapped read-only. The kernel then overwrites old records, and the head
 * never stops.
 */
static int map_member(struct selfmon_set *set, size_t index, unsigned pages)
{
	struct smi_state *state = set->state;
	struct smi_member *member = &state->members[index];

	for (unsigned type = 0; type < state->core_types; type++) {
		struct smi_counter *counter = &member->counters[type];
		int result = !counter->descriptor.identity
				     ? 0
				     : map_counter(state, counter, pages, member->sampling);

		if (result) {
			unmap_member(member);
			return result;
		}
	}
	if (pages && member->plannable && smi_kind_needs_ring(member->info.kind))
		start_ring(set, index);
	return 0;
}

/* The page of any software event shows switches. That of a tracepoint does not. */
static const struct perf_event_mmap_page *find_switch_page(const struct smi_state *state)
{
	for (size_t i = 0; i < state->size; i++)
		if (state->members[i].software_pmu && state->members[i].plannable &&
		    state->members[i].counters[0].page)
			return state->members[i].counters[0].page;
	return state->watch.page ? state->watch.page : state->accounts.log.page;
}

/*
 * The user did not ask for this event, so it must not be the first perf_event_open under a seccomp
 * filter, which might kill the program.
 */
static void map_watch(struct smi_state *state, unsigned pages)
{
	static const struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
						      .config = PERF_COUNT_SW_DUMMY,
						      .exclude_kernel = 1 };

	if (!state->called_perf && smi_is_filtered())
		return;
	state->watch.descriptor = smi_descriptor_of_event(smi_open_attribute(&dummy, -1));
	if (state->watch.descriptor.identity)
		map_counter(state, &state->watch, pages, false);
	/* The mapping keeps the event alive. */
	smi_descriptor_close(&state->watch.descriptor);
}

/* Finds a way to notice the owner's context switches. Only the owner can set that up. */
static void watch_switches(struct smi_state *state)
{
	bool needed = false;

	for (size_t i = 0; i < state->size; i++)
		needed |= state->members[i].plannable &&
			  state->members[i].info.kind != SELFMON_EVENT_CORE;
	if (!needed || find_switch_page(state) || !smi_owns(state))
		return;
	state->rseq_shows_switches = smi_rseq_shows_switches();
	if (!state->rseq_shows_switches)
		map_watch(state, 0);
}

const struct perf_event_mmap_page *smi_member_page(const struct smi_member *member)
{
	for (unsigned type = 0; type < SELFMON_MAX_CORE_TYPES; type++)
		if (member->counters[type].page)
			return member->counters[type].page;
	return NULL;
}

static enum selfmon_path best_path(const struct smi_state *state, const struct smi_member *member)
{
	if (!member->plannable || smi_kind_needs_ring(member->info.kind))
		return member->info.path;
	if (member->info.kind == SELFMON_EVENT_CORE)
		return smi_member_page(member) ? SELFMON_PATH_REGISTER : SELFMON_PATH_SYSCALL;
	if (!state->mapped || !smi_sees_switches(state))
		return SELFMON_PATH_SYSCALL;
	return member->info.kind == SELFMON_EVENT_CLOCK ? SELFMON_PATH_CLOCK : SELFMON_PATH_CACHED;
}

void smi_assign_paths(struct selfmon_set *set)
{
	struct smi_state *state = set->state;

	smi_plan_outdate(set);
	state->switch_page = find_switch_page(state);
	state->register_members = state->word_members = 0;
	for (size_t i = 0; i < state->size; i++) {
		enum selfmon_path path = best_path(state, &state->members[i]);

		state->members[i].info.path = path;
		if (path == SELFMON_PATH_REGISTER)
			state->register_members |= SMI_BIT(i);
		else if (path != SELFMON_PATH_NONE && path != SELFMON_PATH_SYSCALL)
			state->word_members |= SMI_BIT(i);
	}
	/* So many can never be on the PMU together. */
	if (__builtin_popcountll(state->register_members) > SMI_MAX_REGISTERS)
		state->register_members = 0;
	if (state->register_members | state->word_members)
		smi_clock_init(&set->plan.clock);
}

/* Locked memory is scarce, so one page serves all the software events that have no ring. */
void smi_map_set(struct selfmon_set *set)
{
	SMI_UNCANCELLED;
	struct smi_state *state = set->state;

	for (size_t i = 0; i < state->size; i++)
		if (state->members[i].plannable && smi_kind_needs_ring(state->members[i].info.kind))
			map_member(set, i, 1);
	for (size_t i = 0; i < state->size; i++) {
		const struct smi_member *member = &state->members[i];

		if (member->plannable && !smi_kind_needs_ring(member->info.kind) &&
		    (member->info.kind == SELFMON_EVENT_CORE || !find_switch_page(state)))
			map_member(set, i, 0);
	}
	watch_switches(state);
	state->mapped = true;
	smi_assign_paths(set);
}

int smi_map_evsel(struct selfmon_set *set, unsigned pages)
{
	SMI_UNCANCELLED;
	struct smi_state *state = set->state;
	int result = map_member(set, 0, pages);

	if (result)
		return smi_fail(-result,
				"cannot map \"%s\" with %u pages, so it reads through read(2): %s",
				state->members[0].info.name, pages, state->map_failure);
	*state->map_failure = '\0';
	/*
	 * An account has no page of its own, but selfmon_evsel_mmap_base() should still give one.
	 */
	if (state->members[0].account && smi_owns(state))
		map_watch(state, pages);
	watch_switches(state);
	state->mapped = true;
	smi_assign_paths(set);
	return 0;
}

void smi_unmap(struct selfmon_set *set)
{
	struct smi_state *state = set->state;

	smi_plan_outdate(set);
	for (size_t i = 0; i < state->size; i++)
		unmap_member(&state->members[i]);
	unmap_counter(&state->watch);
	state->mapped = false;
	smi_assign_paths(set);
}
