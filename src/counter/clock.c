/* SPDX-License-Identifier: MIT */
#include "counter/clock.h"

#include <string.h>

#include "base/clock.h"
#include "base/sysfs.h"

enum {
	HORIZON_NS = 2000000,
	/*
	 * The rate is measured over this many times the uncertainty of a sample, which makes it
	 * right to 0.04%.
	 */
	PRECISION = 2500,
	MAX_CALIBRATION_NS = 2000000,
	UNKNOWN_RATE = 1
};

struct sample {
	uint64_t ticks, ns;
	uint64_t spread; /* the ticks that it took */
};

static uint64_t known_rate = UNKNOWN_RATE;
static SMI_TLS struct sample first_sample;

static uint64_t kernel_ns(void)
{
	return smi_clock_ns(CLOCK_MONOTONIC_RAW);
}

/*
 * Reads both clocks, and keeps the quickest of a few tries, as an interrupt can come between them.
 */
static struct sample take_sample(uint64_t good_spread)
{
	struct sample best = { .spread = UINT64_MAX };

	for (int i = 0; i < 6 && best.spread > good_spread; i++) {
		uint64_t before, ns, spread;

		smi_arch_fence();
		before = smi_arch_ticks();
		ns = kernel_ns();
		smi_arch_fence();
		spread = smi_arch_ticks() - before;
		if (spread <= best.spread)
			best = (struct sample){ before + spread / 2, ns, spread };
	}
	return best;
}

/* The kernel removes a clock from its list of available ones when it finds it unstable. */
static bool kernel_trusts_ticks(void)
{
	char list[256], *rest = list, *name;

	smi_sysfs_read(list, sizeof(list),
		       "/sys/devices/system/clocksource/clocksource0/available_clocksource");
	while ((name = strsep(&rest, " ")))
		if (!strcmp(name, SMI_ARCH_CLOCKSOURCE))
			return true;
	return false;
}

static uint64_t rate_of(uint64_t ns, uint64_t ticks)
{
	return (uint64_t)((double)ns / (double)ticks * (double)SMI_BIT(32 + SMI_CLOCK_SHIFT));
}

static uint64_t measure_rate(void)
{
	struct sample first, last;

	smi_clock_prepare();
	first = first_sample;
	/* An old sample may be from before a suspend, which the two clocks count differently. */
	if (kernel_ns() - first.ns > 100 * (uint64_t)MAX_CALIBRATION_NS)
		first = take_sample(0);
	do {
		last = take_sample(0);
		if (last.ticks > first.ticks &&
		    last.ticks - first.ticks > PRECISION * (first.spread + last.spread) / 2)
			return rate_of(last.ns - first.ns, last.ticks - first.ticks);
	} while (last.ns - first.ns < MAX_CALIBRATION_NS);
	return 0;
}

static uint64_t find_rate(void)
{
	uint64_t rate = SMI_LOAD(known_rate);

	if (rate == UNKNOWN_RATE || *smi_sysfs_root()) {
		if (!kernel_trusts_ticks())
			return 0;
	}
	if (rate == UNKNOWN_RATE) {
		rate = smi_arch_tick_hz() ? rate_of(1000000000, smi_arch_tick_hz())
					  : measure_rate();
		SMI_STORE(known_rate, rate);
	}
	return rate;
}

void smi_clock_prepare(void)
{
	if (SMI_LOAD(known_rate) == UNKNOWN_RATE && !smi_arch_tick_hz() && !first_sample.ns)
		first_sample = take_sample(0);
}

void smi_clock_init(struct smi_clock *clock)
{
	uint64_t rate = find_rate();

	*clock = (struct smi_clock){ .rate = rate };
	smi_clock_anchor(clock);
	if (rate)
		clock->horizon = ((uint64_t)HORIZON_NS << (32 + SMI_CLOCK_SHIFT)) / rate;
}

uint64_t smi_clock_anchor(struct smi_clock *clock)
{
	struct sample sample;

	if (!clock->rate)
		return kernel_ns() << SMI_CLOCK_SHIFT;
	sample = take_sample(clock->horizon / 8192 + 1);
	clock->bias = (sample.ns << SMI_CLOCK_SHIFT) - smi_scale(sample.ticks, clock->rate, 32);
	SELFMON_HOT_BARRIER();
	clock->anchor = sample.ticks;
	return sample.ns << SMI_CLOCK_SHIFT;
}
