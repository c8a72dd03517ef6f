/* SPDX-License-Identifier: MIT */
/* Time per read of every reader, on the harness; and the time that an open takes. */
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <selfmon/bench.h>

#include "bench/read/readers.h"

#define FOUR "task-clock,context-switches,cpu-migrations,page-faults"

enum {
	OPEN_RUNS = 15
};

static const struct reader *readers[32];
static size_t reader_count;

static void repeat(struct selfmon_bench *bench, read_loop *loop, struct subject *subject)
{
	for (uint64_t times; (times = selfmon_bench_next(bench));)
		loop(subject, times);
}

static void run_empty(struct selfmon_bench *bench)
{
	repeat(bench, empty_loop, NULL);
}

static int argument_of(size_t reader, bool hardware, size_t column)
{
	return (int)(reader * 100 + column) + hardware * 10;
}

static void run_reader(struct selfmon_bench *bench)
{
	size_t argument = (size_t)selfmon_bench_argument(bench), column = argument % 10;
	const struct reader *reader = readers[argument / 100];
	struct subject subject;

	if (subject_init(&subject, argument / 10 % 10, (size_t)1 << column) &&
	    reader->open(&subject))
		repeat(bench, reader->loops[column], &subject);
	else
		selfmon_bench_skip(bench, "it cannot read these events here");
	subject_close(&subject);
}

static void add_readers(struct selfmon_bench_family *family, const struct reader *reader, bool pmu)
{
	for (; reader->name; readers[reader_count++] = reader++)
		for (size_t column = 0; column < 3 && reader->loops[column]; column++)
			for (int hardware = 0; hardware <= pmu; hardware++)
				selfmon_bench_add_argument(
					family, argument_of(reader_count, hardware, column));
}

static double median(const struct selfmon_result *result, size_t reader, bool hardware,
		     size_t column, const char *event)
{
	char name[32];

	snprintf(name, sizeof(name), "read/%d", argument_of(reader, hardware, column));
	return selfmon_bench_median(result, name, event);
}

static void print_table(const struct selfmon_result *result, bool hardware, const char *event,
			const char *title)
{
	printf("\n%s per read of %s events\n%-36s%9d%9d%9d\n", title,
	       hardware ? "hardware" : "software", "events", 1, 2, 4);
	for (size_t reader = 0; reader < reader_count; reader++) {
		if (!hardware && (strstr(readers[reader]->name, "multiplexed") ||
				  strstr(readers[reader]->name, "half") ||
				  strstr(readers[reader]->name, "unguarded")))
			continue;
		printf("%-36s", readers[reader]->name);
		for (size_t column = 0; column < 3 && readers[reader]->loops[column]; column++) {
			double value = median(result, reader, hardware, column, event);

			if (isnan(value))
				printf("%9s", "-");
			else
				printf("%9.1f", value);
		}
		putchar('\n');
	}
}

static int open_microseconds(void)
{
	struct timespec start, end;
	struct selfmon_set *set;

	clock_gettime(CLOCK_MONOTONIC, &start);
	if (selfmon_set_open(&set, FOUR, NULL))
		abort();
	clock_gettime(CLOCK_MONOTONIC, &end);
	selfmon_set_close(set);
	return (int)((end.tv_sec - start.tv_sec) * 1000000 + (end.tv_nsec - start.tv_nsec) / 1000);
}

/* A new process has to calibrate its clock. Its status is the time, in units of 20 µs. */
static int first_open_microseconds(void)
{
	char self[] = "/proc/self/exe", option[] = "--open", *arguments[] = { self, option, NULL };
	pid_t child;
	int status;

	if (posix_spawn(&child, self, NULL, NULL, arguments, environ) ||
	    waitpid(child, &status, 0) != child || !WIFEXITED(status))
		abort();
	return 20 * WEXITSTATUS(status);
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static double median_ms(int (*measure)(void))
{
	int runs[OPEN_RUNS];

	for (int i = 0; i < OPEN_RUNS; i++)
		runs[i] = measure();
	qsort(runs, OPEN_RUNS, sizeof(*runs), compare_ints);
	return runs[OPEN_RUNS >> 1] / 1000.0;
}

int main(int argc, char **argv)
{
	struct selfmon_bench_opts opts = { .size = sizeof(opts), .events = "", .progress = true };
	struct selfmon_bench_family *family;
	struct selfmon_result *result;
	struct selfmon_set *other;
	struct subject probe;
	size_t first_peer;
	bool pmu;

	if (argc > 1 && !strcmp(argv[1], "--open"))
		return (int)fmin(255, ceil(open_microseconds() / 20.0));
	pmu = subject_init(&probe, true, 1);
	opts.events = pmu ? "cycles" : "";
	selfmon_bench_register(&family, "read", run_reader, run_empty, NULL);
	add_readers(family, selfmon_readers, pmu);
	first_peer = reader_count;
	add_readers(family, peer_readers, pmu);
	/* The first event on an idle machine waits for the kernel, so one stays open throughout. */
	if (selfmon_set_open(&other, "dummy", NULL) || selfmon_set_disable(other) ||
	    selfmon_bench_run(&result, &opts)) {
		fprintf(stderr, "%s\n", selfmon_last_error());
		return 1;
	}
	if (pmu) {
		print_table(result, true, SELFMON_WALL_TIME, "Nanoseconds");
		print_table(result, true, "cycles", "User cycles");
	}
	print_table(result, false, SELFMON_WALL_TIME, "Nanoseconds");
	printf("Four software events against one grouped read(2): %.0fx\n",
	       median(result, first_peer, false, 2, SELFMON_WALL_TIME) /
		       median(result, 0, false, 2, SELFMON_WALL_TIME));
	printf("Opening a set of four: %.2f ms as a process's first",
	       median_ms(first_open_microseconds));
	printf(", then %.2f ms\n", median_ms(open_microseconds));
	selfmon_result_free(result);
	selfmon_set_close(other);
	return 0;
}
