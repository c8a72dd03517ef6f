/* SPDX-License-Identifier: MIT */
/* Decides when what was read from a running system must be checked again. */
#ifndef SMI_MACHINE_RECHECK_H
#define SMI_MACHINE_RECHECK_H

#include <stdbool.h>

#include "base/clock.h"

/*
 * A check costs a system call, which is ten times a lookup. So one check covers a burst of lookups,
 * called an epoch. An epoch ends after a millisecond, or at any pause in which the caller could
 * have run or waited for a dlclose().
 */
enum {
	SMI_PAUSE_NS = 2000,
	SMI_EPOCH_NS = 1000000,
	SMI_CREDIT_NS = 200000000
};

/* Start it zeroed. */
struct smi_recheck {
	uint64_t last_ns;
	uint64_t epoch; /* the time at which it began */
	uint64_t paid_until_ns;
};

static inline uint64_t smi_recheck_epoch(struct smi_recheck *recheck)
{
	uint64_t now = smi_clock_ns(CLOCK_MONOTONIC);

	if (now - recheck->last_ns > SMI_PAUSE_NS || now - recheck->epoch > SMI_EPOCH_NS)
		recheck->epoch = now;
	recheck->last_ns = now;
	return recheck->epoch;
}

/* Call this after a check, so that the time it took does not count as a pause. */
static inline void smi_recheck_resume(struct smi_recheck *recheck)
{
	recheck->last_ns = smi_clock_ns(CLOCK_MONOTONIC);
}

/* Rereading whole files is limited to a tenth of the time, after a first 20 ms. */
static inline bool smi_recheck_can_reread(const struct smi_recheck *recheck)
{
	return recheck->paid_until_ns < recheck->last_ns + SMI_CREDIT_NS;
}

/* A read is charged by CPU time, so that being preempted in one does not put off the next. */
static inline uint64_t smi_recheck_meter(void)
{
	return smi_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline void smi_recheck_charge(struct smi_recheck *recheck, uint64_t meter_before)
{
	uint64_t began = recheck->last_ns;

	smi_recheck_resume(recheck);
	if (recheck->paid_until_ns < began)
		recheck->paid_until_ns = began;
	recheck->paid_until_ns += 10 * (smi_recheck_meter() - meter_before);
}

#endif
