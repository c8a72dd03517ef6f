/* SPDX-License-Identifier: MIT */
/* The time that selfmon top takes for one refresh of a large process, which is this one. */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <selfmon/selfmon.h>

enum {
	THREADS = 16,
	REGIONS = 1000,
	FIRST_ROUNDS = 100,
	REFRESHES = 20
};

static pthread_barrier_t gate;

static void *work(void *unused)
{
	char name[16];

	for (int round = 0;; round++) {
		for (int i = 0; i < REGIONS; i++) {
			snprintf(name, sizeof(name), "region %d", i);
			SELFMON_REGION(name);
			for (volatile int k = 0; k < i * (round % FIRST_ROUNDS) % 200; k++)
				continue;
		}
		if (round == FIRST_ROUNDS)
			pthread_barrier_wait(&gate);
		if (round > FIRST_ROUNDS)
			usleep(50000);
	}
	return unused;
}

/* Returns the CPU time of the command in milliseconds, or a negative number. */
static double run_top(const char *selfmon, int count)
{
	char command[4200], *arguments[] = { (char[]){ "sh" }, (char[]){ "-c" }, command, NULL };
	struct rusage usage;
	int status;
	pid_t child;

	snprintf(command, sizeof(command), "exec %s top -d 0.1 -n %d %d >/dev/null", selfmon, count,
		 (int)getpid());
	if (posix_spawnp(&child, "sh", NULL, NULL, arguments, environ) ||
	    wait4(child, &status, 0, &usage) < 0 || status)
		return -1;
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

int main(int argc, char **argv)
{
	double one, many;
	pthread_t thread;

	pthread_barrier_init(&gate, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		if (argc != 2 || pthread_create(&thread, NULL, work, NULL))
			_exit(1);
	pthread_barrier_wait(&gate);
	one = run_top(argv[1], 1);
	many = one < 0 ? -1 : run_top(argv[1], 1 + REFRESHES);
	if (many < 0)
		puts("top cannot read a process here");
	else
		printf("One refresh of top, %d regions on %d threads: %.0f ms of CPU time\n",
		       REGIONS, THREADS, (many - one) / REFRESHES);
	fflush(stdout);
	_exit(0);
}
