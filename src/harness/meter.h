/* SPDX-License-Identifier: MIT */
/* A meter is one thread's stopwatch: its clock, and a gauge for each batch of counters. */
#ifndef SMI_METER_H
#define SMI_METER_H

#include <selfmon/set.h>

#include "arch/arch.h"
#include "base/clock.h"
#include "harness/layout.h"

struct smi_gauge {
	struct selfmon_set *set;
	const struct smi_batch *batch;
	size_t count;
	bool enabled;
	int inexact; /* not 0 once a read was not exact */
	uint64_t values[SELFMON_MAX_EVENTS], totals[SELFMON_MAX_EVENTS];
};

struct smi_meter {
	const struct smi_layout *layout;
	struct smi_gauge *gauges; /* one for each batch */
	struct smi_gauge *active[SMI_BATCH_KINDS];
	unsigned active_count;
	bool counts;    /* there is more to start and stop than the clock */
	bool toggles;   /* Callgrind is to count while the stopwatch runs */
	double tick_ns; /* 0 where the CPU's clock cannot be trusted */
	uint64_t ticks;
};

/* Opens a meter for the calling thread. Close it after a failure too. */
int smi_meter_open(struct smi_meter *meter, const struct smi_layout *layout);
void smi_meter_close(struct smi_meter *meter);

/* Chooses a mask of batches: at most one of each kind. */
int smi_meter_select(struct smi_meter *meter, uint64_t batches);

/* Starts and stops the stopwatch once, and zeroes it. */
void smi_meter_rehearse(struct smi_meter *meter);

/* Stores what was counted in each column: NaN if it was not selected, or not exact. */
void smi_meter_collect(struct smi_meter *meter, double *columns);

/* Returns the pace: how many nanoseconds a fixed piece of work takes just now. */
double smi_meter_pace(const struct smi_meter *meter);

/* Returns the thread's CPU time. The tests replace it. */
uint64_t smi_meter_cpu_ns(void);

void smi_meter_start_counters(struct smi_meter *meter);
void smi_meter_stop_counters(struct smi_meter *meter);

/* Reads the clock, after all earlier instructions have finished. */
static inline uint64_t smi_meter_clock(const struct smi_meter *meter)
{
	if (meter->tick_ns == 0)
		return smi_clock_ns(CLOCK_MONOTONIC);
	smi_arch_fence();
	return smi_arch_ticks();
}

static inline void smi_meter_start(struct smi_meter *meter)
{
	if (meter->counts)
		smi_meter_start_counters(meter);
	meter->ticks -= smi_meter_clock(meter);
	smi_arch_fence();
}

static inline void smi_meter_stop(struct smi_meter *meter)
{
	meter->ticks += smi_meter_clock(meter);
	if (meter->counts)
		smi_meter_stop_counters(meter);
}

#endif
