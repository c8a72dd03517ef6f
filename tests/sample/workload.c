/* SPDX-License-Identifier: MIT */
/* The command of the tests and benchmarks of `stat` and `profile`: workload MODE NUMBER [PATH]. */
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

static uint64_t number;
static char **arguments;

static int split(void)
{
	work_split(number);
	return 0;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/*
 * Works for so many milliseconds, not counting the turns that something interrupted. All that a
 * profiler takes from it makes it longer, while a drift in the CPU's speed does not.
 */
static int steady(void)
{
	uint64_t worked = 0, shortest = UINT32_MAX, before = now_ns();

	while (worked < number * 1000000) {
		uint64_t took;

		work_turn(400);
		took = now_ns() - before;
		before += took;
		shortest = took && took < shortest ? took : shortest;
		worked += took < 2 * shortest ? took : shortest;
	}
	return 0;
}

static int deep(void)
{
	work_deep(200, number);
	return 0;
}

static int await(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) != child || status;
}

static void *touch(void *unused)
{
	work_touch(number);
	return unused;
}

/* Touches three times the number of pages: here, in a thread and in a child. */
static int faults(void)
{
	pid_t child = fork();
	pthread_t thread;

	touch(NULL);
	if (!child)
		_exit(0);
	return pthread_create(&thread, NULL, touch, NULL) || pthread_join(thread, NULL) ||
	       await(child);
}

static void *touch_few(void *unused)
{
	work_touch(20);
	return unused;
}

/* Runs so many short threads, one after another. */
static int swarm(void)
{
	pthread_t thread;

	for (uint64_t i = 0; i < number; i++)
		if (pthread_create(&thread, NULL, touch_few, NULL) || pthread_join(thread, NULL))
			return 1;
	return 0;
}

static int sleeps(void)
{
	for (uint64_t i = 0; i < number; i++)
		usleep(2000);
	return 0;
}

static void *run_light(void *unused)
{
	prctl(PR_SET_NAME, "lighter");
	work_light(number);
	return unused;
}

static int plugin(void)
{
	void *library = dlopen(arguments[3], RTLD_NOW);
	void (*function)(uint64_t) =
		library ? (void (*)(uint64_t))dlsym(library, "work_plugin") : NULL;

	if (!function)
		return 1;
	function(number);
	return dlclose(library);
}

static int exec_plugin(void)
{
	return execl(arguments[0], arguments[0], "plugin", arguments[2], arguments[3],
		     (char *)NULL);
}

/* Equal work in a thread, in a forked child, and after an exec in a library that is unloaded. */
static int family(void)
{
	pid_t child = fork();
	pthread_t thread;

	if (!child) {
		work_heavy(number);
		_exit(0);
	}
	if (await(child) || pthread_create(&thread, NULL, run_light, NULL) ||
	    pthread_join(thread, NULL))
		return 1;
	return exec_plugin();
}

static void move_to_next_cpu(const cpu_set_t *allowed)
{
	size_t cpu = (size_t)sched_getcpu();
	cpu_set_t one;

	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, allowed));
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

/* Each child is forked on one CPU, maps the plugin on the next, and runs it on the one after. */
static int hop(void)
{
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int i = 0; i < 20; i++) {
		pid_t child = fork();

		if (!child) {
			void *library;

			move_to_next_cpu(&allowed);
			library = dlopen(arguments[3], RTLD_NOW);
			move_to_next_cpu(&allowed);
			((void (*)(uint64_t))dlsym(library, "work_plugin"))(number);
			_exit(0);
		}
		if (await(child))
			return 1;
		move_to_next_cpu(&allowed);
	}
	return 0;
}

/* Works on one CPU until the profiler has left it, for so many seconds at most. */
static int crowd(void)
{
	uint64_t end = now_ns() + number * 1000000000;
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	if (CPU_COUNT(&cpus) < 2)
		return 2;
	move_to_next_cpu(&cpus);
	while (now_ns() < end && !sched_getaffinity(getppid(), sizeof(cpus), &cpus)) {
		if (!CPU_ISSET((size_t)sched_getcpu(), &cpus))
			return 0;
		work_turn(10000);
	}
	return 1;
}

/* Exits with the number of perf descriptors that it has inherited. */
static int descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	int count = 0;

	if (!directory)
		return 1;
	for (struct dirent *entry; (entry = readdir(directory));) {
		char target[64] = "";

		if (readlinkat(dirfd(directory), entry->d_name, target, sizeof(target) - 1) > 0)
			count += strstr(target, "perf_event") != NULL;
	}
	closedir(directory);
	return count;
}

/* Works, says so, and waits for a signal. */
static int linger(void)
{
	work_split(number);
	if (puts("ready") < 0 || fflush(stdout))
		return 1;
	sleep(20);
	return 1;
}

static void *touch_when_asked(void *unused)
{
	prctl(PR_SET_NAME, "waiting");
	if (puts("ready") >= 0 && !fflush(stdout) && getchar() != EOF)
		work_touch(number);
	return unused;
}

/*
 * After a byte of input, touches the number of pages in a thread that was there before, and then
 * in a new one. It says so, and ends with its input.
 */
static int serve(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, touch_when_asked, NULL) || pthread_join(thread, NULL) ||
	    pthread_create(&thread, NULL, touch, NULL) || pthread_join(thread, NULL))
		return 1;
	return puts("done") < 0 || fflush(stdout) || getchar() != EOF;
}

/* Makes faults while the profiler is stopped, and so cannot empty its rings. */
static int flood(void)
{
	kill(getppid(), SIGSTOP);
	usleep(20000);
	work_touch(number);
	kill(getppid(), SIGCONT);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} modes[] = { { "split", split },   { "deep", deep },     { "faults", faults },
		      { "sleeps", sleeps }, { "plugin", plugin }, { "family", family },
		      { "hop", hop },       { "linger", linger }, { "descriptors", descriptors },
		      { "flood", flood },   { "swarm", swarm },   { "steady", steady },
		      { "crowd", crowd },   { "serve", serve } };

	if (argc < 3)
		return 2;
	arguments = argv;
	number = strtoull(argv[2], NULL, 10);
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++)
		if (!strcmp(argv[1], modes[i].name))
			_exit(modes[i].run()); /* before a sanitizer can add work of its own */
	return 2;
}
