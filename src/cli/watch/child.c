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
	SIGNALLED = 128,
	/*
	 * The events stop before a process has finished exiting, which can be half of a short one's
	 * time.
	 */
	UNWATCHED_FACTOR = 5,
	UNWATCHED_SLACK_NS = 50 * 1000 * 1000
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

int cli_child_fork(struct cli_child *child, char **argv)
{
	static const int signals[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP };
	struct sigaction on_child, noting = { .sa_sigaction = note_exit,
					      .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	int ends[2], error;

	*child = (struct cli_child){ .argv = argv };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_to_run(child, errno, CLI_FAILURE);
	sigemptyset(&child->awaited);
	for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
		sigaddset(&child->awaited, signals[i]);
	sigprocmask(SIG_BLOCK, &child->awaited, &child->old_mask);
	sigaction(SIGCHLD, &noting, &on_child);
	child->pid = fork();
	error = errno;
	close(ends[child->pid != 0]);
	if (!child->pid)
		wait_and_exec(child, ends[1], &on_child);
	child->socket = ends[0];
	allow_many_descriptors();
	/* A message to a closed pipe must not kill selfmon before it has written the report. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return child->pid < 0 ? fail_to_run(child, error, CLI_FAILURE) : 0;
}

int cli_child_start(struct cli_child *child)
{
	int error = 0;

	child->start_ns = smi_clock_ns(CLOCK_MONOTONIC);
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
	close(child->socket);
	waitpid(child->pid, &child->wait_status, 0);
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
	typed = info.si_code == SI_KERNEL && number != SIGHUP;
	child->interrupted |= typed && number == SIGINT;
	/* timeout(1) sends its signal twice, and the second must not end the report. */
	if (!typed)
		sigaddset(&child->old_mask, number);
	/* A signal from the keyboard has already reached the whole process group. */
	if (!child->ended && (!typed || getpgid(child->pid) != getpgrp()))
		kill(child->pid, number);
	return true;
}

static bool reap(struct cli_child *child)
{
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
	child->elapsed_ns = (exit_pid == child->pid ? exit_ns : smi_clock_ns(CLOCK_MONOTONIC)) -
			    child->start_ns;
	/* Signals so far were meant for the command; a later one may end selfmon. */
	while (take_signal(child, 0))
		continue;
	sigprocmask(SIG_SETMASK, &child->old_mask, NULL);
	return true;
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

static void put_shell_word(struct smi_text *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		smi_put(out, word);
		return;
	}
	smi_put_char(out, '\'');
	for (; *word; word++)
		if (*word == '\'')
			smi_put(out, "'\\''");
		else
			smi_put_char(out, *word);
	smi_put_char(out, '\'');
}

static const char *command_line(struct selfmon_result *result, char **argv)
{
	struct smi_text line = { .arena = smi_result_arena(result) };

	for (char **word = argv; *word; word++) {
		if (word != argv)
			smi_put_char(&line, ' ');
		put_shell_word(&line, *word);
	}
	return smi_text_take(&line);
}

struct selfmon_result_command cli_child_describe(const struct cli_child *child,
						 struct selfmon_result *result)
{
	struct selfmon_result_command command = {
		.line = command_line(result, child->argv),
		.exit_status = cli_child_status(child),
		.signal = WIFSIGNALED(child->wait_status) ? WTERMSIG(child->wait_status) : 0,
		.elapsed_ns = child->elapsed_ns,
		.user_ns = smi_timeval_ns(child->usage.ru_utime),
		.system_ns = smi_timeval_ns(child->usage.ru_stime),
	};

	if (!selfmon_result_add_self(result, child->elapsed_ns)) {
		result->processes->pid = child->pid;
		result->processes->command = command.line;
	}
	return command;
}

uint64_t cli_child_account(const struct cli_child *child, enum smi_account account)
{
	uint64_t before[SMI_ACCOUNTS], after[SMI_ACCOUNTS];

	smi_accounts_of_usage(&child->before_exec, before);
	smi_accounts_of_usage(&child->usage, after);
	return smi_growth(before[account], after[account]);
}

bool cli_child_escaped(const struct cli_child *child, uint64_t watched_ns)
{
	uint64_t used_ns =
		smi_timeval_ns(child->usage.ru_utime) + smi_timeval_ns(child->usage.ru_stime);

	return watched_ns && used_ns > UNWATCHED_FACTOR * watched_ns + UNWATCHED_SLACK_NS;
}
