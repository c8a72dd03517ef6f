/* SPDX-License-Identifier: MIT */
/* A program with regions, which does each of its arguments in turn. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <selfmon/selfmon.h>

static void work(void)
{
	SELFMON_REGION("work");
}

static void work_nested(void)
{
	SELFMON_REGION("work");
	for (int i = 0; i < 1000; i++)
		work();
}

static void *work_on(void *unused)
{
	for (;;)
		work();
	return unused;
}

static void fork_and_wait(void)
{
	pid_t child = fork();

	if (child) {
		waitpid(child, NULL, 0);
		return;
	}
	SELFMON_BEGIN("child");
	SELFMON_END("child");
	exit(0);
}

static void run_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);

	if (!plugin)
		exit(3);
	dlclose(plugin);
}

/* system() maps a stack for its child, which a command that looks at this process might see. */
static void run_command(const char *command)
{
	pid_t child = fork();
	int status;

	if (!child) {
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || status)
		exit(5);
}

static void run_odd_names(void)
{
	static const char *const names[] = {
		"", "=1", "a\"b\\\n", "\xff", "\\xff", "\x01", "\\x01"
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		SELFMON_END(names[i]);
		SELFMON_REGION(names[i]);
		work();
	}
}

/* Their records take more than the first memory that `selfmon run` gives. */
static void run_many_names(void)
{
	char name[16];

	for (int i = 0; i < 10000; i++) {
		snprintf(name, sizeof(name), "%d", i);
		SELFMON_REGION(name);
	}
}

static void await_file(const char *path)
{
	for (int i = 0; i < 2000 && access(path, F_OK); i++)
		usleep(10000);
}

static void act(const char *action)
{
	pthread_t thread;

	if (!strcmp(action, "work"))
		work();
	else if (!strcmp(action, "nested"))
		work_nested();
	else if (!strcmp(action, "names"))
		run_odd_names();
	else if (!strcmp(action, "fork"))
		fork_and_wait();
	else if (!strcmp(action, "atexit"))
		atexit(work);
	else if (!strcmp(action, "thread"))
		pthread_create(&thread, NULL, work_on, NULL);
	else if (!strcmp(action, "pthread_exit"))
		pthread_exit(NULL);
	else if (!strcmp(action, "open"))
		SELFMON_BEGIN("open");
	else if (!strcmp(action, "nap"))
		usleep(100000);
	else if (!strcmp(action, "many"))
		run_many_names();
	else if (!strcmp(action, "hide"))
		prctl(PR_SET_DUMPABLE, 0);
	else if (!strcmp(action, "clearenv"))
		clearenv();
	else if (!strcmp(action, "_exit"))
		_exit(7);
	else if (!strcmp(action, "abort"))
		abort();
	else if (!strcmp(action, "exec"))
		execl("/proc/self/exe", "subject", "work", NULL);
	else if (!strcmp(action, "kill"))
		raise(SIGKILL);
	else if (!strncmp(action, "await=", 6))
		await_file(action + 6);
	else if (!strncmp(action, "run=", 4))
		run_command(action + 4);
	else if (!strncmp(action, "plugin=", 7))
		run_plugin(action + 7);
	else if (!strncmp(action, "report=", 7) ? selfmon_regions_report(action + 7)
						: chdir(action))
		exit(4);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		act(argv[i]);
	return 0;
}
