/* SPDX-License-Identifier: MIT */
/* A benchmark program for the scripts. SLOWER in the environment makes `work` four times dearer. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <selfmon/bench.h>
#include <selfmon/region.h>

static void work(int64_t steps)
{
	uint64_t value = 3;

	while (steps--) {
		value *= value;
		SELFMON_HIDE(value);
	}
}

static int64_t factor(void)
{
	return getenv("SLOWER") ? 4 : 1;
}

SELFMON_BENCH_WITH(work, b, SELFMON_RANGE(100, 1000, 10))
{
	int64_t steps = selfmon_bench_argument(b) * factor();

	if (getenv("TRACE"))
		fputs("ran\n", stderr);
	selfmon_bench_set_bytes(b, 8);
	SELFMON_LOOP(b)
		work(steps);
}

SELFMON_BENCH(absent, b)
{
	selfmon_bench_skip(b, "no such device");
}

SELFMON_BENCH(broken, b)
{
	selfmon_bench_fail(b, "wrong answer");
}

/* CRASH and FAIL in the environment do what they say. */
SELFMON_BENCH_WITH(frail, b, SELFMON_NAME("a<b, c>"))
{
	if (getenv("CRASH"))
		raise(SIGKILL);
	if (getenv("FAIL"))
		selfmon_bench_fail(b, "as asked");
	SELFMON_LOOP(b)
		work(100);
}

/* A step has to outweigh its region, which costs microseconds where it makes system calls. */
static int run_regions(void)
{
	SELFMON_REGION("job");

	for (int i = 0; i < 200; i++) {
		SELFMON_REGION("step");
		work(100000 * factor());
	}
	return 0;
}

static void shuffled(struct selfmon_bench *b)
{
	SELFMON_LOOP(b)
		work(100);
}

/* Each launch registers these two in the other order, which a directory remembers. */
static bool register_shuffled(const char *directory)
{
	bool swapped = mkdir(directory, 0700) && !rmdir(directory);
	struct selfmon_bench_family *family;

	return !selfmon_bench_register(&family, swapped ? "y" : "x", shuffled, NULL, NULL) &&
	       !selfmon_bench_register(&family, swapped ? "x" : "y", shuffled, NULL, NULL);
}

int main(int argc, char **argv)
{
	const char *shuffle = getenv("SHUFFLE");

	if (shuffle && !register_shuffled(shuffle))
		return 2;
	/* A first phase, which leaves the slower benchmarks to the second. */
	if (getenv("TWICE") && selfmon_bench_main(2, (char *[]){ *argv, (char *)"-fa<b", NULL }))
		return 2;
	return argc == 2 && !strcmp(argv[1], "--regions") ? run_regions()
							  : selfmon_bench_main(argc, argv);
}
