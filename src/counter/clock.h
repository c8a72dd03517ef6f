/* SPDX-License-Identifier: MIT */
/*
 * This gives CLOCK_MONOTONIC_RAW at the cost of reading the CPU's own clock. An anchor is one
 * reading of both clocks. From there the time is extrapolated for a short while, the horizon, after
 * which a new anchor is taken through the vDSO. So the error of the rate never adds up. A clock
 * belongs to one thread and its signal handlers.
 */
#ifndef SMI_CLOCK_H
#define SMI_CLOCK_H

#include <selfmon/hot.h>

#include "arch/arch.h"
#include "base/base.h"

/*
 * Time is kept in eighths of a nanosecond. A ring's head moves by 8 for each event, so the same
 * shift turns both into counts.
 */
#define SMI_CLOCK_SHIFT 3

struct smi_clock {
	uint64_t bias;
	uint64_t rate;    /* time per tick, times 2^32; 0 where the CPU's clock is not trusted */
	uint64_t horizon; /* in ticks */
	uint64_t anchor;  /* in ticks */
};

/* Starts to measure the rate, if that is still to do, so that it can overlap other set-up. */
void smi_clock_prepare(void);

/* The first call in a process may take 0.1 ms. */
SMI_SHARED void smi_clock_init(struct smi_clock *clock);

/* Takes a new anchor from the kernel's clock, and returns its time. */
SMI_SHARED uint64_t smi_clock_anchor(struct smi_clock *clock);

static inline uint64_t smi_scale(uint64_t value, uint64_t factor, unsigned shift)
{
#ifdef __SIZEOF_INT128__
	return (uint64_t)((unsigned __int128)value * factor >> shift);
#else
	return (uint64_t)((long double)value * factor / SMI_BIT(shift));
#endif
}

/*
 * Extrapolates the time, or returns false past the horizon. A signal handler may take a new anchor
 * in the middle, which changes the result only slightly.
 */
SMI_ALWAYS_INLINE bool smi_clock_try(const struct smi_clock *clock, uint64_t *time)
{
	uint64_t ticks = smi_arch_ticks();

	if (SMI_UNLIKELY(ticks - clock->anchor >= clock->horizon))
		return false;
	SELFMON_HOT_BARRIER();
	*time = smi_scale(ticks, clock->rate, 32) + clock->bias;
	return true;
}

/* Returns the time. A new anchor can set it back by a fraction of a microsecond. */
SMI_ALWAYS_INLINE uint64_t smi_clock_now(struct smi_clock *clock)
{
	uint64_t time;

	return smi_clock_try(clock, &time) ? time : smi_clock_anchor(clock);
}

#endif
