/* SPDX-License-Identifier: MIT */
/* Each read of the process's CPU clock stalls for longer than the last, as a busy host may. */
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <selfmon/bench.h>

static double thread_seconds(void)
{
	struct timespec now = { 0 };

	syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void spin(double seconds)
{
	double end = thread_seconds() + seconds;

	while (thread_seconds() < end)
		continue;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	static unsigned reads;

	if (clock_id == CLOCK_PROCESS_CPUTIME_ID)
		spin(++reads * 0.002);
	return (int)syscall(SYS_clock_gettime, clock_id, tp);
}

static void *help(void *unused)
{
	spin(0.05);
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
