/* SPDX-License-Identifier: MIT */
#ifndef BENCH_PAPI_H
#define BENCH_PAPI_H

#include <stdio.h>
#include <stdlib.h>

/* PAPI gives up at Debian's level of 3, even as root. */
static inline void let_papi_count_in_guest(void)
{
	FILE *file = getenv("SELFMON_TEST_GUEST")
			     ? fopen("/proc/sys/kernel/perf_event_paranoid", "we")
			     : NULL;

	if (file) {
		fputs("2", file);
		fclose(file);
	}
}

#endif
