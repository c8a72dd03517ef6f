/* SPDX-License-Identifier: MIT */
/* The command that `stat` and `profile` watch. */
#ifndef SELFMON_CLI_CHILD_H
#define SELFMON_CLI_CHILD_H

#include <signal.h>
#include <sys/resource.h>

#include <selfmon/result.h>

#include "event/event.h"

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
 */
int cli_child_fork(struct cli_child *child, char **argv);

/* Lets the child exec. Returns 0, or 126 or 127 as a shell does. */
int cli_child_start(struct cli_child *child);

/*
 * Waits up to so long, or without limit if that is negative, and returns whether the command has
 * ended. A signal to end selfmon goes to the command, so that there is still a report.
 */
bool cli_child_wait(struct cli_child *child, int milliseconds);

/*
 * Call after the report. If Ctrl-C ended the command, it now ends selfmon too: a shell breaks off
 * a loop or a script only for a program that died of the signal.
 */
void cli_child_finish(const struct cli_child *child);

/* Ends a child that was never started. */
void cli_child_abandon(struct cli_child *child);

/* The command's exit status, or 128 plus the signal that ended it. */
int cli_child_status(const struct cli_child *child);

/* Describes the command, and adds its process to the result. */
struct selfmon_result_command cli_child_describe(const struct cli_child *child,
						 struct selfmon_result *result);

/* What the scheduler has counted for the command and the children that it has waited for. */
uint64_t cli_child_account(const struct cli_child *child, enum smi_account account);

/* Whether the command used far more CPU time than that in which events were enabled. */
bool cli_child_escaped(const struct cli_child *child, uint64_t watched_ns);

#define CLI_ESCAPE_REASON                                                                          \
	"the events saw little of the command's CPU time, since the kernel takes them away from "  \
	"a program that gains privileges or cannot be read; run selfmon with those privileges"

#endif
