/* SPDX-License-Identifier: MIT */
/* selfmon's side of harness.py. */
#include <stdio.h>
#include <time.h>

#include <selfmon/bench.h>

#include "bench/harness_bodies.h"

#define VARIANT(name, body, size)                                                                  \
	SELFMON_BENCH(name, b)                                                                     \
	{                                                                                          \
		SELFMON_LOOP(b)                                                                    \
			SELFMON_KEEP(body_##body(size));                                           \
	}
/* builds.py has a second build, with more to do. */
#ifndef PERCENT
#define PERCENT 100
#endif
#define PLAIN(name, size) VARIANT(name, name, (size)*PERCENT / 100)

SUITE(PLAIN)
VARIANTS(VARIANT)

SELFMON_BENCH(hundred, b)
{
	SELFMON_LOOP(b)
		__asm__ volatile(".rept 100\nnop\n.endr");
}

static double thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The harness subtracts its pauses, so their cost is taken from outside, over the whole loop. */
SELFMON_BENCH(pause, b)
{
	double start = thread_ns(), pauses = 0;

	SELFMON_LOOP(b) {
		selfmon_bench_pause(b);
		selfmon_bench_resume(b);
		pauses++;
	}
	fprintf(stderr, "pause %f\n", (thread_ns() - start) / pauses);
}

SELFMON_BENCH_MAIN()
