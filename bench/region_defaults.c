/* SPDX-License-Identifier: MIT */
/*
 * What regions with the default software events cost, with each sign of a context switch: an empty
 * region, and a switch between two threads that run a region for each message of a pipe.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <selfmon/selfmon.h>

#include "base/clock.h"

enum {
	ROUNDS = 15,
	MESSAGES = 1000,
	CALLS = 2000
};

static int there[2], back[2];

static void pass_on(int from, int to, bool with_region)
{
	char byte;

	if (read(from, &byte, 1) != 1)
		abort();
	if (with_region) {
		SELFMON_REGION("message");
	}
	if (write(to, &byte, 1) != 1)
		abort();
}

static void *ping(void *with_region)
{
	for (int i = 0; i < MESSAGES; i++)
		pass_on(back[0], there[1], with_region);
	return NULL;
}

static uint64_t elapsed_ns;

/* The first message is left out, as it waits for both threads to set up. */
static void *pong(void *with_region)
{
	uint64_t start = 0;

	for (int i = 0; i < MESSAGES; i++) {
		pass_on(there[0], back[1], with_region);
		start = i ? start : smi_clock_ns(CLOCK_MONOTONIC);
	}
	elapsed_ns = smi_clock_ns(CLOCK_MONOTONIC) - start;
	return NULL;
}

/* The threads are new each time, so that those without regions have no counters either. */
static double switch_ns(bool with_regions)
{
	pthread_t threads[2];

	pthread_create(&threads[0], NULL, ping, with_regions ? there : NULL);
	pthread_create(&threads[1], NULL, pong, with_regions ? there : NULL);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	return (double)elapsed_ns / (2 * (MESSAGES - 1));
}

static double region_ns(void)
{
	uint64_t start = smi_clock_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < CALLS; i++) {
		SELFMON_REGION("empty");
	}
	return (double)(smi_clock_ns(CLOCK_MONOTONIC) - start) / CALLS;
}

static void keep_least(double *least, double value)
{
	*least = *least > 0 && *least < value ? *least : value;
}

static void measure(const char *title)
{
	double bare = 0, with = 0, region = 0;
	cpu_set_t one = { 0 };

	CPU_SET((size_t)sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one) || pipe(there) || pipe(back) ||
	    write(back[1], "", 1) != 1)
		abort();
	for (int round = 0; round < ROUNDS; round++) {
		keep_least(&bare, switch_ns(false));
		keep_least(&with, switch_ns(true));
		keep_least(&region, region_ns());
	}
	printf("%-28s %9.1f %9.0f %9.0f %7.2f\n", title, region, bare, with, with / bare);
}

static void forbid_perf(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }))
		abort();
}

/* glibc reads its tunables at start-up, so each row is a new program. */
static void run_row(const char *title, bool with_perf, bool with_rseq)
{
	fflush(stdout);
	if (fork()) {
		wait(NULL);
		return;
	}
	if (!with_perf)
		forbid_perf();
	if (!with_rseq)
		setenv("GLIBC_TUNABLES", "glibc.pthread.rseq=0", 1);
	execl("/proc/self/exe", "region-defaults", title, (char *)NULL);
	_exit(1);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		measure(argv[1]);
		/* The report is not wanted. */
		fflush(stdout);
		_exit(0);
	}
	setenv("SELFMON_EVENTS", "task-clock,context-switches", 1);
	printf("\nDefault regions without hardware events, in ns\n%-28s %9s %9s %9s %7s\n", "",
	       "region", "switch", "with one", "ratio");
	run_row("as the machine is", true, true);
	run_row("perf_event_open forbidden", false, true);
	run_row("rseq switched off", true, false);
	run_row("neither", false, false);
	return 0;
}
