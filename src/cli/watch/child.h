/* SPDX-License-Identifier: MIT */
/* The command that `stat`, `profile` and `run` start. */
#ifndef SELFMON_CLI_CHILD_H
#define SELFMON_CLI_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "base/base.h"

struct cli_child {
	char **argv;
	pid_t pid;
	int socket; /* starts it, and brings back the errno of a failed exec */
	sigset_t awaited, old_mask;
	uint64_t start_ns, elapsed_ns;
	bool ended;
	bool interrupted; /* by Ctrl-C */
	int wait_status;
	struct rusage before_exec, usage;
};

/*
 * Forks a child that waits before its exec. Events are opened after this, so the command never
 * inherits their descriptors, which libperf does not close on exec. Returns 0 or an exit status.
 * With a NULL argv there is no child, and what is waited for is a signal such as Ctrl-C.
 */
int cli_child_fork(struct cli_child *child, char **argv);

/* Lets the child exec. Returns 0, or 126 or 127 as a shell does. */
int cli_child_start(struct cli_child *child);

/*
 * Waits up to so long, or without limit if that is negative, and returns whether the command has
 * ended. A signal to selfmon goes to the command, so that there is still a report.
 */
bool cli_child_wait(struct cli_child *child, int milliseconds);

/* Ends the waiting where there is no child, as a signal would have. */
void cli_child_stop_waiting(struct cli_child *child);

/*
 * Call after the report. If Ctrl-C ended the command, it now ends selfmon too: a shell breaks off
 * a loop or a script only for a program that died of the signal.
 */
void cli_child_finish(const struct cli_child *child);

/* Ends a child that was never started. */
void cli_child_abandon(struct cli_child *child);

/* The command's exit status, or 128 plus the signal that ended it. */
int cli_child_status(const struct cli_child *child);

#endif
