/* SPDX-License-Identifier: MIT */
/* The kernel's clocks, in nanoseconds. */
#ifndef SMI_BASE_CLOCK_H
#define SMI_BASE_CLOCK_H

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define SMI_SECOND UINT64_C(1000000000)

static inline uint64_t smi_timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * SMI_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec smi_timespec_of(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / SMI_SECOND),
				  .tv_nsec = (long)(ns % SMI_SECOND) };
}

/* Returns 0 if the clock cannot be read. Async-signal-safe. */
static inline uint64_t smi_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return smi_timespec_ns(now);
}

static inline uint64_t smi_timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * SMI_SECOND + (uint64_t)time.tv_usec * 1000;
}

#endif
