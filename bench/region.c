/* SPDX-License-Identifier: MIT */
/* The time and memory that regions take, beside clock_gettime() and PAPI's regions. */
#include <malloc.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <selfmon/bench.h>
#include <selfmon/selfmon.h>

enum {
	MANY = 1000,
	OCTAVES = 8
};

static struct selfmon_site sites[MANY];
static char names[MANY][16];

SELFMON_BENCH(clocks, b)
{
	struct timespec now;

	SELFMON_LOOP(b) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		clock_gettime(CLOCK_MONOTONIC, &now);
	}
}

SELFMON_BENCH_WITH(nested, b, SELFMON_THREADS(1), SELFMON_THREADS(2))
{
	SELFMON_REGION("outer");
	SELFMON_LOOP(b) {
		SELFMON_REGION("inner");
	}
}

SELFMON_BENCH(begin_end, b)
{
	SELFMON_REGION("outer");
	SELFMON_LOOP(b) {
		SELFMON_BEGIN("inner");
		SELFMON_END("inner");
	}
}

SELFMON_BENCH(run_time_name, b)
{
	SELFMON_REGION("outer");
	SELFMON_LOOP(b) {
		SELFMON_REGION(names[0]);
	}
}

SELFMON_BENCH(two_parents, b)
{
	SELFMON_LOOP(b) {
		for (size_t i = 0; i < 2; i++) {
			struct selfmon_scope *parent = selfmon_site_begin(&sites[i], names[i]);
			{
				SELFMON_REGION("shared");
			}
			selfmon_scope_end(parent);
		}
	}
}

SELFMON_BENCH(many, b)
{
	size_t i = 0;

	SELFMON_REGION("outer");
	SELFMON_LOOP(b) {
		selfmon_scope_end(selfmon_site_begin(&sites[i], names[i]));
		i = i + 1 < MANY ? i + 1 : 0;
	}
}

SELFMON_BENCH(suspend_resume, b)
{
	struct selfmon_task *task = selfmon_task_begin("task");

	SELFMON_LOOP(b) {
		selfmon_task_suspend(task);
		selfmon_task_resume(task);
	}
	selfmon_task_end(task);
}

SELFMON_BENCH(suspend_resume_nested, b)
{
	struct selfmon_task *task = selfmon_task_begin("task");

	SELFMON_BEGIN("inner");
	SELFMON_LOOP(b) {
		selfmon_task_suspend(task);
		selfmon_task_resume(task);
	}
	SELFMON_END("inner");
	selfmon_task_end(task);
}

SELFMON_BENCH(task, b)
{
	SELFMON_LOOP(b) {
		selfmon_task_end(selfmon_task_begin("task"));
	}
}

SELFMON_BENCH(off, b)
{
	selfmon_regions_enable(false);
	SELFMON_LOOP(b) {
		SELFMON_REGION("inner");
	}
	selfmon_regions_enable(true);
}

SELFMON_BENCH(off_begin_end, b)
{
	selfmon_regions_enable(false);
	SELFMON_LOOP(b) {
		SELFMON_BEGIN("inner");
		SELFMON_END("inner");
	}
	selfmon_regions_enable(true);
}

static bool papi_region(const char *name)
{
	return PAPI_hl_region_begin(name) == PAPI_OK && PAPI_hl_region_end(name) == PAPI_OK;
}

static double resident_bytes(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "re");
	char line[128];
	double kib = 0;

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, "Anonymous:", 10))
			kib = strtod(line + 10, NULL);
	if (file)
		fclose(file);
	return kib * 1024;
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* PAPI keeps every call, so it gets a fixed number of them rather than a time budget. */
static void measure_papi(double clocks)
{
	const int rounds = 20, calls = 500;
	double best = 1e18, before;

	if (PAPI_hl_region_begin("outer") != PAPI_OK || !papi_region("inner")) {
		puts("PAPI's regions do not work here");
		return;
	}
	before = (double)mallinfo2().uordblks;
	for (int round = 0; round < rounds; round++) {
		double start = now_ns(), took;

		for (int i = 0; i < calls; i++)
			papi_region("inner");
		took = (now_ns() - start) / calls;
		best = took < best ? took : best;
	}
	printf("%-34s %8.1f ns %6.2f of two clock_gettime; %.0f bytes more with each call\n",
	       "PAPI, nested", best, best / clocks,
	       ((double)mallinfo2().uordblks - before) / (rounds * calls));
}

/* Each region gets calls that spin for times which span the octaves. */
static void measure_memory(void)
{
	double before, middle;

	SELFMON_REGION("memory");
	before = resident_bytes();
	for (size_t i = 0; i < MANY; i++)
		for (int octave = 0; octave < OCTAVES; octave++) {
			SELFMON_REGION(names[i]);
			for (double end = now_ns() + (100 << octave); now_ns() < end;)
				continue;
		}
	middle = resident_bytes();
	for (size_t i = 0; i < 1000000; i++) {
		SELFMON_REGION(names[i % MANY]);
	}
	printf("%-34s %8.1f KiB; %.3f bytes more with each call\n", "memory per region and thread",
	       (middle - before) / MANY / 1024, (resident_bytes() - middle) / 1000000);
}

static void measure_snapshot(void)
{
	double start = now_ns();
	struct selfmon_result *result;

	if (selfmon_regions_snapshot(&result))
		return;
	printf("%-34s %8.1f ms for %zu regions\n", "snapshot", (now_ns() - start) / 1e6,
	       result->tree.count);
	selfmon_result_free(result);
}

/* CPU time, which other programs disturb less than wall time. */
static double time_of(const struct selfmon_result *result, const char *name)
{
	return selfmon_bench_median(result, name, "task-clock");
}

static void show(const char *what, double ns, double base, const char *of)
{
	printf("%-34s %8.1f ns %6.2f of %s\n", what, ns, ns / base, of);
}

static void show_all(const struct selfmon_result *result)
{
	double clocks = time_of(result, "clocks"), one = time_of(result, "nested/threads:1");

	printf("%-34s %8.1f ns\n", "two clock_gettime", clocks);
	show("nested region", one, clocks, "two clock_gettime");
	show("  by BEGIN and END", time_of(result, "begin_end"), clocks, "two clock_gettime");
	show("  named at run time", time_of(result, "run_time_name"), clocks, "two clock_gettime");
	show("  under alternating parents", time_of(result, "two_parents") / 4, clocks,
	     "two clock_gettime");
	show("1,000 distinct regions", time_of(result, "many"), one, "one");
	show("two threads at once", time_of(result, "nested/threads:2"), one, "one");
	show("suspending and resuming a task", time_of(result, "suspend_resume"), one, "one");
	show("  with a region open in it", time_of(result, "suspend_resume_nested"), one, "one");
	show("beginning and ending a task", time_of(result, "task"), one, "one");
	printf("%-34s %8.2f ns; by BEGIN and END %.2f ns\n", "switched off", time_of(result, "off"),
	       time_of(result, "off_begin_end"));
}

int main(void)
{
	struct selfmon_bench_opts opts = { .size = sizeof(opts),
					   .events = "task-clock",
					   .seconds = 0.4 };
	struct selfmon_result *result;

	setenv("SELFMON_EVENTS", "task-clock,context-switches,page-faults,cpu-migrations", 0);
	setenv("PAPI_EVENTS",
	       "perf::TASK-CLOCK,perf::CONTEXT-SWITCHES,perf::PAGE-FAULTS,perf::CPU-MIGRATIONS", 0);
	for (size_t i = 0; i < MANY; i++)
		snprintf(names[i], sizeof(names[i]), "region %zu", i);
	printf("Regions, counting %s\n", getenv("SELFMON_EVENTS"));
	measure_memory();
	if (selfmon_bench_run(&result, &opts)) {
		fprintf(stderr, "%s\n", selfmon_last_error());
		return 1;
	}
	show_all(result);
	measure_snapshot();
	measure_papi(time_of(result, "clocks"));
	selfmon_result_free(result);
	/* Neither library's report is wanted. */
	fflush(stdout);
	_exit(0);
}
