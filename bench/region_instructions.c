/* SPDX-License-Identifier: MIT */
/* The user instructions of a nested region with cycles and instructions, beside PAPI's. */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <selfmon/selfmon.h>

#include "bench/papi.h"

#define EIGHT(statement)                                                                           \
	statement statement statement statement statement statement statement statement

enum {
	ROUNDS = 200
};

static void nothing(void)
{
	EIGHT(__asm__ volatile("");)
}

static void scopes(void)
{
	EIGHT({ SELFMON_REGION("inner"); })
}

static void begins_and_ends(void)
{
	EIGHT(SELFMON_BEGIN("inner"); SELFMON_END("inner");)
}

static void papi_regions(void)
{
	EIGHT(PAPI_hl_region_begin("inner"); PAPI_hl_region_end("inner");)
}

/* The mean, so that the rare slow calls count too. */
static double instructions_of(struct selfmon_evsel *counter, void (*volatile function)(void))
{
	uint64_t before = 0, after = 0;

	for (int i = 0; i < 10; i++)
		function();
	selfmon_evsel_read(counter, &before);
	for (int i = 0; i < ROUNDS; i++)
		function();
	selfmon_evsel_read(counter, &after);
	return (double)(after - before) / ROUNDS / 8;
}

static __attribute__((noinline)) void sleep_and_work(void)
{
	static const struct timespec nap = { 0, 100000 };

	syscall(SYS_nanosleep, &nap, NULL);
	__asm__ volatile(".rept 1000\n\tnop\n\t.endr");
}

static __attribute__((noinline)) void only_work(void)
{
	syscall(SYS_getppid, NULL, NULL);
	__asm__ volatile(".rept 1000\n\tnop\n\t.endr");
}

/* The same instructions without the context switch show what the net ought to be. */
static void print_sleeping_region(void)
{
	struct selfmon_result *result;
	int event;

	for (int i = 0; i < ROUNDS; i++) {
		SELFMON_BEGIN("sleeps");
		sleep_and_work();
		SELFMON_END("sleeps");
		SELFMON_BEGIN("stays");
		only_work();
		SELFMON_END("stays");
	}
	if (selfmon_regions_snapshot(&result))
		return;
	event = selfmon_result_find_event(result, "instructions");
	printf("Net of a region that sleeps once %.1f; of the same without the sleep %.1f\n",
	       selfmon_measure_net(&result->tree.regions[result->tree.count - 2].measures[event]) /
		       ROUNDS,
	       selfmon_measure_net(&result->tree.regions[result->tree.count - 1].measures[event]) /
		       ROUNDS);
	selfmon_result_free(result);
}

int main(int argc, char **argv)
{
	struct selfmon_evsel *counter;
	double loop;

	setenv("SELFMON_EVENTS", argc > 1 ? argv[1] : "cycles,instructions", 1);
	setenv("PAPI_EVENTS", "perf::cycles,perf::instructions", 0);
	if (selfmon_evsel_open(&counter, "instructions", NULL) || selfmon_evsel_mmap(counter, 0)) {
		printf("skipped: %s\n", selfmon_last_error());
		return 0;
	}
	loop = instructions_of(counter, nothing);
	SELFMON_BEGIN("outer");
	printf("User instructions of a nested region, counting %s\n", getenv("SELFMON_EVENTS"));
	printf("SELFMON_REGION   %7.1f\n", instructions_of(counter, scopes) - loop);
	printf("BEGIN and END    %7.1f\n", instructions_of(counter, begins_and_ends) - loop);
	SELFMON_END("outer");
	print_sleeping_region();
	let_papi_count_in_guest();
	if (argc > 1)
		puts("PAPI is measured with cycles and instructions alone");
	else if (PAPI_hl_region_begin("outer") == PAPI_OK)
		printf("PAPI %d.%d         %7.1f\n", PAPI_VERSION_MAJOR(PAPI_VERSION),
		       PAPI_VERSION_MINOR(PAPI_VERSION),
		       instructions_of(counter, papi_regions) - loop);
	else
		puts("PAPI's regions do not work here");
	/* Neither library's report is wanted. */
	fflush(stdout);
	_exit(0);
}
