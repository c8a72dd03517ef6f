/* SPDX-License-Identifier: MIT */
/* The played kernel's clock, which like the real one is the CPU's, scaled. */
#include <time.h>

#include "counter/clock.h"
#include "tests/pmu/kernel.h"

enum {
	SHIFT = 22,
	SHORT_BITS = 48
};

static uint32_t multiplier;
static uint64_t skipped_ns;

/* Reads both clocks at one moment, as nearly as a few tries allow. */
static uint64_t sample(uint64_t *ticks)
{
	uint64_t least = UINT64_MAX, ns = 0;

	for (int i = 0; i < 8; i++) {
		uint64_t before = smi_arch_ticks(), spread;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		spread = smi_arch_ticks() - before;
		if (spread < least) {
			least = spread;
			*ticks = before;
			ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
		}
	}
	return ns;
}

void play_calibrate(void)
{
	const struct timespec pause = { .tv_nsec = 5000000 };
	uint64_t first = 0, last = 0, ns;

	if (multiplier)
		return;
	ns = sample(&first);
	nanosleep(&pause, NULL);
	ns = sample(&last) - ns;
	multiplier = last > first ? (uint32_t)((ns << SHIFT) / (last - first)) : 1;
}

uint64_t play_now(void)
{
	return smi_scale(smi_arch_ticks(), multiplier, SHIFT) + skipped_ns;
}

uint64_t play_event_clock(void)
{
	return play.machine.still_time ? skipped_ns : play_now();
}

void play_time(uint64_t ns)
{
	skipped_ns += ns;
	play_reschedule();
}

void play_spin(uint64_t ns)
{
	for (uint64_t end = play_now() + ns; play_now() < end;)
		continue;
}

void play_write_clock(struct perf_event_mmap_page *page)
{
	struct smi_new_page *newer = (void *)page;
	uint64_t ticks = smi_arch_ticks();

	page->cap_user_time = play.machine.user_time;
	newer->cap_user_time_short = play.machine.short_time;
	if (!play.machine.user_time)
		return;
	/* A short clock has wrapped a few times, which only the kernel's copy shows. */
	if (play.machine.short_time) {
		ticks += 3 * SMI_BIT(SHORT_BITS);
		newer->time_cycles = ticks;
		newer->time_mask = SMI_BIT(SHORT_BITS) - 1;
	}
	page->time_mult = multiplier;
	page->time_shift = SHIFT;
	page->time_offset = -smi_scale(ticks, multiplier, SHIFT);
}
