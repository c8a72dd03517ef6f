/* SPDX-License-Identifier: MIT */
#include <fcntl.h>
#include <linux/securebits.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <selfmon/report.h>

#include "base/sysfs.h"
#include "cli.h"

static void __attribute__((noreturn)) become_selfmon(unsigned flags, const char *arguments)
{
	char *script;

	/* Root keeps its files, and the next program starts without capabilities. */
	if (flags & RUN_UNPRIVILEGED)
		prctl(PR_SET_SECUREBITS, SECBIT_NOROOT);
	signal(SIGINT, SIG_DFL);
	setenv("BUILT", built_file(""), 1);
	setenv("DIR", test_directory(), 1);
	if (asprintf(&script,
		     "W=$BUILT/sample-workload FP=$BUILT/sample-workload-fp JSON=$DIR/out.json "
		     "PLUGIN=$BUILT/.libs/sample-plugin.so EVENT=%s PERIOD=%llu STEPS=%llu; IFS=; "
		     "rm -f $JSON; exec $BUILT/selfmon %s 2>$DIR/errors",
		     test_event(), (unsigned long long)test_period(),
		     (unsigned long long)test_steps(), arguments) > 0)
		execl("/bin/sh", "sh", "-c", script, (char *)NULL);
	_exit(99);
}

/* A terminal where one is wanted, and else a pipe. */
static pid_t start(unsigned flags, const char *arguments, int *output)
{
	int ends[2];
	pid_t pid;

	test_directory();
	if (flags & RUN_CTRL_C) {
		pid = forkpty(output, NULL, NULL, NULL);
		if (pid < 0)
			skip_because("there are no pseudo-terminals here");
	} else {
		assert_ok(pipe2(ends, O_CLOEXEC));
		pid = fork();
		if (!pid)
			dup2(ends[1], STDOUT_FILENO);
		close(ends[1]);
		*output = ends[0];
	}
	if (!pid)
		become_selfmon(flags, arguments);
	return pid;
}

static void read_output(struct run *run, int output, pid_t pid, unsigned flags)
{
	size_t used = 0;
	ssize_t got;

	while ((got = read(output, run->output + used, sizeof(run->output) - 1 - used)) > 0) {
		used += (size_t)got;
		if (!strstr(run->output, "ready"))
			continue;
		if (flags & RUN_CTRL_C)
			assert_int_equal(write(output, "\003", 1), 1);
		if (flags & RUN_TERMINATE)
			kill(pid, SIGTERM);
		flags = 0;
	}
}

const struct run *run_selfmon(unsigned flags, const char *arguments)
{
	static struct run run;
	long level = kernel_setting("perf_event_paranoid");
	char path[4096];
	int output, status;
	pid_t pid;

	if (!(flags & RUN_WITHOUT_PERF))
		need_event("cpu-clock");
	selfmon_result_free(run.result);
	memset(&run, 0, sizeof(run));
	set_in_guest("perf_event_paranoid", 2); /* from Debian's 3 */
	pid = start(flags, arguments, &output);
	read_output(&run, output, pid, flags);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	set_in_guest("perf_event_paranoid", level);
	close(output);
	smi_sysfs_read(run.errors, sizeof(run.errors), "%s/errors", test_directory());
	run.interrupted = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
	if (!WIFEXITED(status) && !run.interrupted)
		fail_msg("selfmon died of signal %d: %s", WTERMSIG(status), run.errors);
	run.status = run.interrupted ? 128 + SIGINT : WEXITSTATUS(status);
	snprintf(path, sizeof(path), "%s/out.json", test_directory());
	if (!access(path, F_OK))
		assert_ok(selfmon_report_load(&run.result, path));
	return &run;
}

const struct selfmon_result *run_for_result(unsigned flags, const char *arguments)
{
	const struct run *run = run_selfmon(flags, arguments);

	if (run->status || !run->result)
		fail_msg("selfmon %s: status %d: %s", arguments, run->status, run->errors);
	if (run->result && run->result->profile)
		assert_adds_up(run->result);
	return run->result;
}

void need_paranoid_2(void)
{
	if ((!in_guest(NULL) || geteuid()) && kernel_setting("perf_event_paranoid") != 2)
		skip_because("kernel.perf_event_paranoid is not 2");
}
