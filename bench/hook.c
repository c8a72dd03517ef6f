/* SPDX-License-Identifier: MIT */
/*
 * Usage: hook plain|region|uprobe CALLS
 *
 * Prints the nanoseconds that a call of a small function takes, in the fastest of 20 rounds.
 * bench/hook.py runs it alone, under `selfmon run -f` and under uftrace.
 */
#include <link.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <selfmon/region.h>

enum {
	ROUNDS = 20
};

static volatile long sink;

static __attribute__((noinline)) void plain(long n)
{
	sink = n;
	sink = n + 1;
}

static __attribute__((noinline)) void with_region(long n)
{
	SELFMON_REGION("region");

	sink = n;
	sink = n + 1;
}

static int find_offset(struct dl_phdr_info *program, size_t size, void *offset)
{
	(void)size;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		uintptr_t within = (uintptr_t)plain - program->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz)
			*(__u64 *)offset = segment->p_offset + within;
	}
	return 1;
}

/* Counts the calls and the returns of plain() in this process, which takes privilege. */
static int open_uprobes(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.uprobe_path = (uintptr_t) "/proc/self/exe" };
	FILE *file = fopen("/sys/bus/event_source/devices/uprobe/type", "re");
	char text[16] = "";
	bool failed = !file || !fgets(text, sizeof(text), file);

	if (file)
		fclose(file);
	attr.type = (__u32)strtoul(text, NULL, 10);
	dl_iterate_phdr(find_offset, &attr.probe_offset);
	for (; !failed && attr.config < 2; attr.config++)
		failed = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0;
	return failed;
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	void (*volatile function)(long) = plain;
	double best = 1e18;
	long calls;

	if (argc != 3 || (!strcmp(argv[1], "uprobe") && open_uprobes()))
		return 1;
	if (!strcmp(argv[1], "region"))
		function = with_region;
	calls = strtol(argv[2], NULL, 10);
	for (int round = 0; round < ROUNDS; round++) {
		double start = now_ns(), each;

		for (long i = 0; i < calls; i++)
			function(i);
		each = (now_ns() - start) / (double)calls;
		best = each < best ? each : best;
	}
	printf("%.1f\n", best);
	return 0;
}
