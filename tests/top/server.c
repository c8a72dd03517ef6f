/* SPDX-License-Identifier: MIT */
/*
 * A program for `selfmon top` to watch. After 50,000 calls of "warm-up" it
 * serves 200 requests a second until it is killed. Each request has 4 calls of "lookup" and one of
 * "reply". Its argument is a number of further regions for each request.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <selfmon/selfmon.h>

#include "base/clock.h"

enum {
	WARM_UP_CALLS = 50000,
	RATE = 200,
	LOOKUPS = 4,
	LIFETIME = 300 /* in seconds, in case the test is killed first */
};

static void work(const char *name, uint64_t ns)
{
	SELFMON_REGION(name);
	uint64_t until = smi_clock_ns(CLOCK_MONOTONIC) + ns;

	while (smi_clock_ns(CLOCK_MONOTONIC) < until)
		continue;
}

static void serve(long extras)
{
	SELFMON_REGION("request");
	char name[48];

	for (int i = 0; i < LOOKUPS; i++)
		work("lookup", 2000);
	work("reply", 200000);
	for (long i = 0; i < extras; i++) {
		snprintf(name, sizeof(name), "extra \033[2J %ld", i);
		work(name, 0);
	}
}

int main(int argc, char **argv)
{
	long extras = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	uint64_t due;

	alarm(LIFETIME);
	for (int i = 0; i < WARM_UP_CALLS; i++)
		work("warm-up", 0);
	/* A request that is late is made up for, so the rate holds on a busy machine too. */
	for (due = smi_clock_ns(CLOCK_MONOTONIC);; due += SMI_SECOND / RATE) {
		struct timespec until = smi_timespec_of(due);

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
		serve(extras);
	}
}
