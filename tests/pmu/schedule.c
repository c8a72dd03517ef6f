/* SPDX-License-Identifier: MIT */
/* Puts the played events on registers, and keeps their pages as the kernel does. */
#include "base/base.h"
#include "tests/pmu/cpu.h"
#include "tests/pmu/kernel.h"

enum {
	SKID = 7 /* how far a register gets past zero before its interrupt */
};

struct play play;
struct play_event *play_events_end;

static struct schedule {
	unsigned first_register, taken, turn;
	uint64_t updated_ns, random;
} schedule;

void play_reset_schedule(void)
{
	schedule = (struct schedule){ .updated_ns = play_event_clock() };
	play_events_end = play.events;
}

static uint64_t next_random(void)
{
	schedule.random = schedule.random * 6364136223846793005U + 1442695040888963407U;
	return schedule.random;
}

static bool is_enabled(const struct play_event *event)
{
	return event->enabled && event->leader->enabled && !event->leader->failed;
}

void play_update_times(void)
{
	uint64_t now = play_event_clock(), passed = now - schedule.updated_ns;

	schedule.updated_ns = now;
	PLAY_FOR_EACH(event) {
		event->enabled_ns += is_enabled(event) ? passed : 0;
		event->running_ns += event->active ? passed : 0;
	}
}

/* A register counts up from minus a period. Each period differs, so no stale offset can fit. */
static void program(struct play_event *event)
{
	struct perf_event_mmap_page *page = event->page;
	uint32_t index = play.machine.index ? play.machine.index : cpu_page_index(event->reg);

	event->wrap = event->count + SMI_BIT(29) + (next_random() >> 34);
	page->lock += 2;
	page->index = event->active && cpu_grants_access(&event->attr) ? index : 0;
	page->offset = (int64_t)(page->index ? event->wrap : event->count);
	page->time_enabled = event->enabled_ns;
	page->time_running = event->running_ns + play.machine.excess_ns;
	page->cap_bit0_is_deprecated = 1;
	page->cap_user_rdpmc = !play.machine.no_rdpmc;
	page->pmc_width = (uint16_t)play.machine.width;
	play_write_clock(page);
}

static struct play_event *event_on(unsigned reg)
{
	PLAY_FOR_EACH(event)
		if (event->active && event->reg == reg)
			return event;
	return NULL;
}

/* Idle registers, and the bits past the width, hold noise. */
uint64_t play_register_value(unsigned reg)
{
	const struct play_event *event = event_on(reg);
	uint64_t mask = UINT64_MAX >> (64 - play.machine.width), noise = next_random();

	play.strays += !event;
	return event ? ((event->count - event->wrap) & mask) | (noise & ~mask) : noise;
}

static unsigned free_register(unsigned from)
{
	unsigned registers = play.machine.cores[play.core].registers;

	while (event_on(from % registers))
		from++;
	return from % registers;
}

unsigned play_group_size(const struct play_event *leader)
{
	unsigned size = 0;

	PLAY_FOR_EACH(event)
		size += event->leader == leader;
	return size;
}

static unsigned counters_for(const struct play_event *leader)
{
	unsigned count = 0;

	PLAY_FOR_EACH(event)
		count += event->leader == leader && event->enabled;
	return count;
}

static void schedule_group(struct play_event *leader, unsigned *room)
{
	if (!leader->page || leader->leader != leader || !is_enabled(leader) ||
	    leader->core != play.core)
		return;
	if (counters_for(leader) > *room) {
		leader->failed = leader->attr.pinned;
		return;
	}
	PLAY_FOR_EACH(event) {
		if (event->leader != leader || !event->enabled)
			continue;
		event->reg = free_register(schedule.first_register);
		event->active = true;
		--*room;
	}
}

/* The page of an event that stays off the PMU is left alone, so its times go stale. */
void play_place_events(void)
{
	unsigned used = schedule.taken + play.machine.watchdog;
	unsigned room = play.machine.counters > used ? play.machine.counters - used : 0;
	unsigned count = (unsigned)(play_events_end - play.events);

	PLAY_FOR_EACH(event)
		event->active = false;
	PLAY_FOR_EACH(event)
		if (event->attr.pinned)
			schedule_group(event, &room);
	for (unsigned i = 0; i < count; i++)
		if (!play.events[(schedule.turn + i) % count].attr.pinned)
			schedule_group(&play.events[(schedule.turn + i) % count], &room);
	PLAY_FOR_EACH(event)
		if (event->active || event->page->index || !event->page->lock)
			program(event);
}

void play_reschedule(void)
{
	play_update_times();
	play_place_events();
}

void play_switch(unsigned first_register)
{
	schedule.first_register = first_register;
	play_reschedule();
}

void play_migrate(unsigned core)
{
	play.core = core;
	play_reschedule();
}

void play_take_counters(unsigned count)
{
	schedule.taken = count;
	play_reschedule();
}

void play_rotate(void)
{
	unsigned count = (unsigned)(play_events_end - play.events);

	for (unsigned i = 0; i < count; i++) {
		const struct play_event *event = &play.events[++schedule.turn % count];

		if (event->page && event->leader == event)
			break;
	}
	play_reschedule();
}

void play_move(struct play_event *event)
{
	play_update_times();
	event->reg = free_register(event->reg);
	program(event);
}

void play_wrap(struct play_event *event)
{
	if (event->count < event->wrap + SKID)
		event->count = event->wrap + SKID;
}

void play_overflow(struct play_event *event)
{
	play_wrap(event);
	play_update_times();
	program(event);
}

void play_restart(struct play_event *event)
{
	play_update_times();
	program(event);
	event->page->offset -= (int64_t)SMI_BIT(play.machine.width);
}

void play_work(uint64_t amount)
{
	PLAY_FOR_EACH(event) {
		if (!event->active)
			continue;
		event->count += amount * (1 + (event->attr.config & 0xff));
		if (event->count >= event->wrap + SKID)
			play_overflow(event);
	}
}
