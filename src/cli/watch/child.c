/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "cli/watch/child.h"

enum {
	CANNOT_RUN = 126,
	NOT_FOUND = 127,
	SIGNALLED = 128
};

/* The time of the latest SIGCHLD, which may come while selfmon is busy with symbols. */
static volatile uint64_t exit_ns;
static volatile sig_atomic_t exit_pid;

static void note_exit(int number __attribute__((unused)), siginfo_t *info,
		      void *context __attribute__((unused)))
{
	exit_ns = smi_clock_ns(CLOCK_MONOTONIC);
	exit_pid = info->si_pid;
}

static void mask_sigchld(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(how, &set, NULL);
}

static void __attribute__((noreturn))
wait_and_exec(const struct cli_child *child, int socket, const struct sigaction *on_child)
{
	struct rusage usage;
	int error;
	char go;

	sigaction(SIGCHLD, on_child, NULL);
	sigprocmask(SIG_SETMASK, &child->old_mask, NULL);
	if (read(socket, &go, 1) != 1)
		_exit(CLI_FAILURE);
	getrusage(RUSAGE_SELF, &usage);
	send(socket, &usage, sizeof(usage), MSG_NOSIGNAL);
	execvp(child->argv[0], child->argv);
	error = errno;
	send(socket, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(error == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

/*
 * One descriptor for each event and CPU can exceed the soft limit. The command keeps its own limit.
 */
static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int fail_to_run(const struct cli_child *child, int error, int status)
{
	fprintf(stderr, "selfmon: cannot run \"%s\": %s\n", child->argv[0], strerror(error));
	return status;
}

static bool asks_to_end(int number)
{
	return number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGHUP;
}

/* Blocks all signals but those of selfmon's own faults and writes, and those of job control. */
static void await_signals(struct cli_child *child)
{
	static const int own[] = { SIGKILL, SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,  SIGTRAP, SIGSYS,
				   SIGPIPE, SIGXFSZ, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT };

	sigfillset(&child->awaited);
	for (size_t i = 0; i < SMI_LENGTH(own); i++)
		sigdelset(&child->awaited, own[i]);
	sigprocmask(SIG_BLOCK, &child->awaited, &child->old_mask);
}

static void prepare_self(struct cli_child *child)
{
	allow_many_descriptors();
	/* A message to a closed pipe must not kill selfmon before it has written the report. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* Nor must a signal that was meant for the command, and came just too late. */
	for (int number = 1; number <= SIGRTMAX; number++)
		if (sigismember(&child->awaited, number) > 0 && number != SIGCHLD &&
		    !asks_to_end(number))
			sigaddset(&child->old_mask, number);
}

int cli_child_fork(struct cli_child *child, char **argv)
{
	struct sigaction on_child, noting = { .sa_sigaction = note_exit,
					      .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	int ends[2], error;

	*child = (struct cli_child){ .argv = argv };
	await_signals(child);
	if (!argv) {
		prepare_self(child);
		return 0;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_to_run(child, errno, CLI_FAILURE);
	sigaction(SIGCHLD, &noting, &on_child);
	child->pid = fork();
	error = errno;
	close(ends[child->pid != 0]);
	if (!child->pid)
		wait_and_exec(child, ends[1], &on_child);
	child->socket = ends[0];
	prepare_self(child);
	return child->pid < 0 ? fail_to_run(child, error, CLI_FAILURE) : 0;
}

int cli_child_start(struct cli_child *child)
{
	int error = 0;

	child->start_ns = smi_clock_ns(CLOCK_MONOTONIC);
	if (!child->argv)
		return 0;
	/* A child that a signal has ended already is found by the next wait. */
	if (send(child->socket, "", 1, MSG_NOSIGNAL) != 1 ||
	    recv(child->socket, &child->before_exec, sizeof(struct rusage), MSG_WAITALL) <= 0 ||
	    recv(child->socket, &error, sizeof(error), MSG_WAITALL) != sizeof(error)) {
		close(child->socket);
		return 0;
	}
	cli_child_abandon(child);
	return fail_to_run(child, error, cli_child_status(child));
}

void cli_child_abandon(struct cli_child *child)
{
	if (!child->argv)
		return;
	close(child->socket);
	waitpid(child->pid, &child->wait_status, 0);
}

static void pass_on(const struct cli_child *child, const siginfo_t *info)
{
	if (info->si_code == SI_QUEUE)
		sigqueue(child->pid, info->si_signo, info->si_value);
	else
		kill(child->pid, info->si_signo);
}

/* Takes one pending signal, or waits for one. Returns whether there was one. */
static bool take_signal(struct cli_child *child, int milliseconds)
{
	struct timespec limit = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
	siginfo_t info;
	int number = sigtimedwait(&child->awaited, &info, milliseconds < 0 ? NULL : &limit);
	bool typed;

	if (number <= 0 || number == SIGCHLD)
		return number > 0;
	typed = info.si_code == SI_KERNEL &&
		(number == SIGINT || number == SIGQUIT || number == SIGWINCH);
	child->interrupted |= typed && number == SIGINT;
	/* timeout(1) sends its signal twice, and the second must not end the report. */
	if (!typed)
		sigaddset(&child->old_mask, number);
	if (!child->argv)
		child->ended |= asks_to_end(number);
	/* A signal from the terminal has already reached the whole process group. */
	else if (!child->ended && (!typed || getpgid(child->pid) != getpgrp()))
		pass_on(child, &info);
	return true;
}

static bool reap(struct cli_child *child)
{
	if (child->argv)
		child->ended = wait4(child->pid, &child->wait_status, WNOHANG, &child->usage) != 0;
	return child->ended;
}

bool cli_child_wait(struct cli_child *child, int milliseconds)
{
	if (child->ended)
		return true;
	mask_sigchld(SIG_BLOCK);
	if (!reap(child) && !(take_signal(child, milliseconds) && reap(child))) {
		mask_sigchld(SIG_UNBLOCK);
		return false;
	}
	cli_child_stop_waiting(child);
	return true;
}

void cli_child_stop_waiting(struct cli_child *child)
{
	bool noted = child->argv && exit_pid == child->pid;

	child->ended = true;
	child->elapsed_ns = (noted ? exit_ns : smi_clock_ns(CLOCK_MONOTONIC)) - child->start_ns;
	/* Signals so far were meant for the command; a later one may end selfmon. */
	while (take_signal(child, 0))
		continue;
	sigprocmask(SIG_SETMASK, &child->old_mask, NULL);
}

void cli_child_finish(const struct cli_child *child)
{
	if (!child->interrupted || !WIFSIGNALED(child->wait_status) ||
	    WTERMSIG(child->wait_status) != SIGINT)
		return;
	fflush(stdout);
	raise(SIGINT);
}

int cli_child_status(const struct cli_child *child)
{
	if (WIFSIGNALED(child->wait_status))
		return SIGNALLED + WTERMSIG(child->wait_status);
	return WEXITSTATUS(child->wait_status);
}
