/* SPDX-License-Identifier: MIT */
/* Each read of the process's CPU clock stalls for longer than the last, as a busy host may. */
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <selfmon/bench.h>

#include "base/clock.h"

static void spin(uint64_t ns)
{
	uint64_t end = smi_clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (smi_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		continue;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	static unsigned reads;

	if (clock_id == CLOCK_PROCESS_CPUTIME_ID)
		spin(++reads * SMI_SECOND / 500);
	return (int)syscall(SYS_clock_gettime, clock_id, tp);
}

static void *help(void *unused)
{
	spin(SMI_SECOND / 20);
	return unused;
}

SELFMON_BENCH(alone, b)
{
	SELFMON_LOOP(b)
		__asm__ volatile("nop\nnop");
}

SELFMON_BENCH(helped, b)
{
	pthread_t thread;

	SELFMON_LOOP(b)
		if (!pthread_create(&thread, NULL, help, NULL))
			pthread_join(thread, NULL);
}

SELFMON_BENCH_MAIN()
