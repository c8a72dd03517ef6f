/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/valgrind.h"
#include "counter/counter.h"
#include "harness/meter.h"

#define PACE_STEPS 3000 /* a few microseconds */

static double tick_ns(void)
{
	struct smi_clock clock;

	smi_clock_init(&clock);
	return (double)clock.rate / (double)SMI_BIT(32 + SMI_CLOCK_SHIFT);
}

int smi_meter_open(struct smi_meter *meter, const struct smi_layout *layout)
{
	static const struct selfmon_opts opts = {
		.size = sizeof(opts), .fenced = true, .plain_faults = true, .disabled = true
	};

	*meter = (struct smi_meter){ .layout = layout, .tick_ns = tick_ns() };
	meter->gauges = calloc(layout->batch_count + 1, sizeof(*meter->gauges));
	if (!meter->gauges)
		return smi_fail(ENOMEM, "cannot open the counters: %m");
	for (size_t i = 0; i < layout->batch_count; i++) {
		const struct smi_batch *batch = &layout->batches[i];
		int error = smi_set_open_events(&meter->gauges[i].set, batch->events, batch->count,
						&opts);

		if (error)
			return error;
		meter->gauges[i].batch = batch;
		meter->gauges[i].count = batch->count;
	}
	return 0;
}

void smi_meter_close(struct smi_meter *meter)
{
	for (size_t i = 0; meter->gauges && i < meter->layout->batch_count; i++)
		selfmon_set_close(meter->gauges[i].set);
	free(meter->gauges);
	meter->gauges = NULL;
}

/*
 * A status covers the time since the last reset. Without a reset, one bad round would spoil all
 * later ones.
 */
static int prepare(struct smi_gauge *gauge)
{
	int error = gauge->enabled ? 0 : selfmon_set_enable(gauge->set);

	if (!error && gauge->inexact)
		error = selfmon_set_reset(gauge->set);
	gauge->enabled = true;
	gauge->inexact = 0;
	return error;
}

int smi_meter_select(struct smi_meter *meter, uint64_t batches)
{
	int error = 0;

	meter->active_count = 0;
	for (size_t i = 0; !error && i < meter->layout->batch_count; i++) {
		struct smi_gauge *gauge = &meter->gauges[i];

		if (gauge->enabled && gauge->batch->kind == SMI_BATCH_PMU && !(batches >> i & 1)) {
			gauge->enabled = false;
			error = selfmon_set_disable(gauge->set);
		}
	}
	SMI_FOR_EACH_BIT(i, batches) {
		meter->active[meter->active_count++] = &meter->gauges[i];
		error = error ? error : prepare(&meter->gauges[i]);
	}
	meter->counts = meter->active_count || meter->layout->simulated;
	return error;
}

void smi_meter_start_counters(struct smi_meter *meter)
{
	for (unsigned i = 0; i < meter->active_count; i++) {
		struct smi_gauge *gauge = meter->active[i];

		gauge->inexact |= selfmon_set_read(gauge->set, gauge->values, gauge->count);
	}
	if (meter->toggles)
		CALLGRIND_TOGGLE_COLLECT;
}

void smi_meter_stop_counters(struct smi_meter *meter)
{
	uint64_t now[SELFMON_MAX_EVENTS];

	if (meter->toggles)
		CALLGRIND_TOGGLE_COLLECT;
	for (unsigned i = meter->active_count; i--;) {
		struct smi_gauge *gauge = meter->active[i];
		size_t count = gauge->count;
		int status = selfmon_set_read(gauge->set, now, count);

		gauge->inexact |= status;
		for (size_t event = 0; !status && event < count; event++)
			gauge->totals[event] += now[event] - gauge->values[event];
	}
}

void smi_meter_rehearse(struct smi_meter *meter)
{
	meter->toggles = false;
	smi_meter_start(meter);
	smi_meter_stop(meter);
	meter->toggles = meter->layout->simulated;
	meter->ticks = 0;
	for (unsigned i = 0; i < meter->active_count; i++)
		memset(meter->active[i]->totals, 0, meter->active[i]->count * sizeof(uint64_t));
}

static double in_ns(const struct smi_meter *meter, uint64_t ticks)
{
	return (double)ticks * (meter->tick_ns > 0 ? meter->tick_ns : 1);
}

/*
 * Four independent chains of multiplications slow down both with the CPU's clock and when an SMT
 * sibling competes for the core.
 */
__attribute__((aligned(64))) double smi_meter_pace(const struct smi_meter *meter)
{
	uint64_t start = smi_meter_clock(meter);
	unsigned a = 3, b = 5, c = 7, d = 9;

	for (int i = 0; i < PACE_STEPS; i++) {
		a *= a;
		b *= b;
		c *= c;
		d *= d;
		__asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
	}
	return in_ns(meter, smi_meter_clock(meter) - start);
}

uint64_t smi_meter_cpu_ns(void)
{
	return smi_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void smi_meter_collect(struct smi_meter *meter, double *columns)
{
	for (size_t i = 0; i < meter->layout->column_count; i++)
		columns[i] = NAN;
	columns[SMI_WALL] = meter->layout->simulated ? 0 : in_ns(meter, meter->ticks);
	for (unsigned i = 0; i < meter->active_count; i++) {
		const struct smi_gauge *gauge = meter->active[i];

		for (size_t event = 0; !gauge->inexact && event < gauge->count; event++)
			columns[gauge->batch->columns[event]] = (double)gauge->totals[event];
	}
}
