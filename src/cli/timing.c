/* SPDX-License-Identifier: MIT */
#include "cli/timing.h"

#include <selfmon/evsel.h>

#include "base/clock.h"

enum {
	BATCHES = 12,
	BATCH = 250
};

double cli_time(cli_repeat *repeat, void *subject)
{
	double least = 0;

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = smi_clock_ns(CLOCK_MONOTONIC);
		double ns;

		if (!repeat(subject, BATCH))
			return -1;
		ns = (double)(smi_clock_ns(CLOCK_MONOTONIC) - start) / BATCH;
		if (!batch || ns < least)
			least = ns;
	}
	return least;
}

bool cli_read_evsel(void *subject, unsigned times)
{
	uint64_t value;

	while (times--)
		if (selfmon_evsel_read(subject, &value) < 0)
			return false;
	return true;
}
