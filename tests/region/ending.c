/* SPDX-License-Identifier: MIT */
/*
 * A program with regions that ends in the way that its argument names. ending.sh checks the report.
 */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/selfmon.h>

static void (*replaced)(int);
static volatile sig_atomic_t handled;
static pthread_barrier_t gate;
static jmp_buf escape;

static void serve(void)
{
	SELFMON_REGION("serve");
	usleep(1000);
}

static void (*handler_of(int number))(int)
{
	struct sigaction action;

	sigaction(number, NULL, &action);
	return action.sa_handler;
}

/* This is long enough for the library to install its handlers. */
static void serve_a_while(void)
{
	serve();
	usleep(210000);
	serve();
}

static void chain(int number)
{
	if (replaced != SIG_DFL)
		replaced(number);
	handled = 1;
}

static void leave(int number)
{
	exit(number); /* NOLINT(bugprone-signal-handler,cert-sig30-c): servers do this */
}

static void *wait_in_region(void *unused)
{
	SELFMON_REGION("worker");
/* musl and the thread sanitizer wait for the stream at exit themselves. */
#if defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
	flockfile(stderr);
#endif
	pthread_barrier_wait(&gate);
	for (;;)
		pause();
	return unused;
}

static void exit_with_calls_open(void)
{
	pthread_t thread;

	SELFMON_REGION("main");
	pthread_barrier_init(&gate, NULL, 2);
	pthread_create(&thread, NULL, wait_in_region, NULL);
	pthread_barrier_wait(&gate);
	selfmon_task_suspend(selfmon_task_begin("suspended"));
	serve();
	SELFMON_REGION("sleep");
	usleep(100000);
	selfmon_regions_report("snapshot.json");
	exit(0);
}

static __attribute__((noinline)) void jump(void)
{
	SELFMON_REGION("left");
	longjmp(escape, 1);
}

static void *exit_here(void *unused)
{
	serve();
	exit(0);
	return unused;
}

static void exit_on_small_stack(void)
{
	long least = sysconf(_SC_THREAD_STACK_MIN);
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, least > 16384 ? (size_t)least : 16384);
	pthread_create(&thread, &attributes, exit_here, NULL);
	pthread_join(thread, NULL);
}

/* stderr becomes a pipe that is full, and that nobody reads. */
static void block_stderr(void)
{
	int ends[2];

	if (pipe2(ends, O_NONBLOCK) || dup2(ends[1], STDERR_FILENO) < 0)
		exit(9);
	while (write(STDERR_FILENO, "full", 4) > 0)
		continue;
	fcntl(STDERR_FILENO, F_SETFL, 0);
}

static void *spin(void *unused)
{
	for (;;) {
		SELFMON_REGION("busy");
	}
	return unused;
}

static void start_busy_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < 64; i++)
		pthread_create(&thread, NULL, spin, NULL);
}

static int end_by_signal(const char *how)
{
	int number = !strcmp(how, "INT") ? SIGINT : !strcmp(how, "HUP") ? SIGHUP : SIGTERM;

	signal(number, !strcmp(how, "ignored")   ? SIG_IGN
		       : !strcmp(how, "handled") ? leave
						 : SIG_DFL);
	if (!strcmp(how, "busy"))
		start_busy_threads();
	if (!strcmp(how, "stuck"))
		block_stderr();
	SELFMON_REGION("main");
	serve_a_while();
	if (!strcmp(how, "has-handler"))
		return handler_of(number) == SIG_DFL;
	if (!strcmp(how, "chained"))
		replaced = signal(number, chain);
	raise(number);
	serve();
	return handled;
}

int main(int argc, char **argv)
{
	const char *how = argv[argc - 1];

	if (!strcmp(how, "open")) {
		exit_with_calls_open();
	} else if (!strcmp(how, "small")) {
		exit_on_small_stack();
	} else if (!strcmp(how, "locked")) {
		serve();
		flockfile(stderr);
		usleep(50000);
	} else if (!strcmp(how, "jump")) {
		if (!setjmp(escape))
			jump();
	} else if (!strcmp(how, "fclose") || !strcmp(how, "reuse")) {
		serve();
		if (*how == 'f' ? fclose(stderr) : close(STDERR_FILENO))
			return 9;
		open("data", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	} else {
		return end_by_signal(how);
	}
	return 0;
}
