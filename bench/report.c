/* SPDX-License-Identifier: MIT */
/* Merges the files of a made-up MPI job, and times each writer on a small and a large result. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <selfmon/bench.h>

#include "tests/result/fixture.h"

enum {
	FILES = 1000,
	DISTINCT = 20, /* files; the rest repeat them, which costs a merge the same */
	REGIONS = 100
};

static char directory[] = "/tmp/selfmon-bench-XXXXXX";
static char names[DISTINCT][64];

static void check(int error)
{
	if (error) {
		fprintf(stderr, "%s\n", selfmon_last_error());
		exit(1);
	}
}

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static struct selfmon_result *make_result(int rank, size_t regions, int threads)
{
	struct selfmon_result *result = fixture_new(rank, rank % 2 ? "odd" : "even");

	while (threads--) {
		struct selfmon_result_tree *tree = fixture_thread(result, "main");

		for (size_t i = 0; i < regions; i++)
			fixture_region(result, tree, i % 10 ? i - i % 10 : SELFMON_NO_PARENT,
				       selfmon_result_printf(result, "region %zu", i), 1000,
				       1000 + 37 * i + 11 * (uint64_t)rank);
	}
	check(selfmon_result_sum_threads(result));
	return result;
}

static void time_merge(size_t count)
{
	double wall = seconds(CLOCK_MONOTONIC), cpu = seconds(CLOCK_PROCESS_CPUTIME_ID);
	struct selfmon_report_opts json = { .size = sizeof(json), .format = SELFMON_FORMAT_JSON };
	struct selfmon_result *result;
	const char *paths[FILES];
	struct rusage usage;

	for (size_t i = 0; i < count; i++)
		paths[i] = names[i % DISTINCT];
	check(selfmon_report_merge(&result, paths, count));
	check(selfmon_report_save(result, "/dev/null", &json));
	selfmon_result_free(result);
	wall = seconds(CLOCK_MONOTONIC) - wall;
	cpu = seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu;
	getrusage(RUSAGE_SELF, &usage);
	printf("%6zu %8.2f s %8.2f s %11.2f ms %6ld MiB\n", count, wall, cpu,
	       1e3 * cpu / (double)count, usage.ru_maxrss / 1024);
}

static const char *const formats[] = { "table", "json", "csv", "prometheus", "html" };

#define FORMATS ((int)(sizeof(formats) / sizeof(*formats)))

static void write_regions(struct selfmon_bench *b, size_t regions)
{
	struct selfmon_report_opts opts = { .size = sizeof(opts) };
	struct selfmon_result *result = make_result(0, regions, 1);

	check(selfmon_format_from_name(formats[selfmon_bench_argument(b)], &opts.format));
	SELFMON_LOOP(b)
		check(selfmon_report_save(result, "/dev/null", &opts));
	selfmon_result_free(result);
}

SELFMON_BENCH_WITH(small, b, SELFMON_STEPS(0, FORMATS - 1, 1))
{
	write_regions(b, 10);
}

SELFMON_BENCH_WITH(large, b, SELFMON_STEPS(0, FORMATS - 1, 1))
{
	write_regions(b, 1000);
}

static void time_writers(void)
{
	const struct selfmon_bench_opts opts = { .size = sizeof(opts), .events = "task-clock" };
	struct selfmon_result *times;

	check(selfmon_bench_run(&times, &opts));
	printf("\n%-12s %12s %14s\n", "Writer", "10 regions", "1,000 regions");
	for (int i = 0; i < FORMATS; i++)
		printf("%-12s %9.2f ms %11.1f ms\n", formats[i],
		       selfmon_bench_median(times, times->benchmarks[i].name, "task-clock") / 1e6,
		       selfmon_bench_median(times, times->benchmarks[FORMATS + i].name,
					    "task-clock") /
			       1e6);
	selfmon_result_free(times);
}

static void time_merges(int threads, size_t fewest)
{
	struct stat file = { 0 };

	for (int i = 0; i < DISTINCT; i++) {
		struct selfmon_result *result = make_result(i, REGIONS, threads);

		snprintf(names[i], sizeof(*names), "%s/%d.json", directory, i);
		check(selfmon_report_save(result, names[i], NULL));
		selfmon_result_free(result);
	}
	stat(names[0], &file);
	printf("\nMerging files of %d regions, %d events and %d thread(s), %ld KiB each\n", REGIONS,
	       EVENTS, threads, (long)file.st_size / 1024);
	printf("%6s %10s %10s %14s %10s\n", "Files", "Elapsed", "CPU", "CPU per file", "Peak");
	for (size_t count = fewest; count <= FILES; count *= 10)
		time_merge(count);
	for (int i = 0; i < DISTINCT; i++)
		unlink(names[i]);
}

int main(void)
{
	if (!mkdtemp(directory)) {
		perror(directory);
		return 1;
	}
	time_merges(1, 10);
	time_merges(4, FILES);
	rmdir(directory);
	time_writers();
	return 0;
}
