/* SPDX-License-Identifier: MIT */
/* What `stat` and `profile` watch: their command, or a running process while that command runs. */
#ifndef SELFMON_CLI_SUBJECT_H
#define SELFMON_CLI_SUBJECT_H

#include <selfmon/result.h>

#include "cli/watch/child.h"
#include "cli/watch/running.h"

/* Start it zeroed. */
struct cli_subject {
	struct cli_child child;
	struct cli_running running; /* its pid is 0 if the command is watched */
	struct cli_threads threads; /* on which to open the events */
	unsigned attempts;
	bool unsettled; /* threads kept starting while the events were opened */
};

/* With a pid, argv may be NULL. Returns 0 or an exit status. Close the subject in either case. */
int cli_subject_open(struct cli_subject *subject, char **argv, pid_t pid);

/*
 * Call it after opening the events. A thread that started meanwhile may or may not have inherited
 * them; if this returns true, close them and open them again.
 */
bool cli_subject_has_new_threads(struct cli_subject *subject);

/* These do what cli_child_start() and cli_child_wait() do. */
int cli_subject_start(struct cli_subject *subject);
bool cli_subject_wait(struct cli_subject *subject, int milliseconds);

/* Describes the command or the running process, and adds its process to the result. */
struct selfmon_result_command cli_subject_describe(const struct cli_subject *subject,
						   struct selfmon_result *result);

/* Whether the scheduler has an exact count of this kind for the time that was watched. */
bool cli_subject_has_account(const struct cli_subject *subject, enum smi_account account);

/* That count. It covers a command and the children that it has waited for, or a running process. */
uint64_t cli_subject_account(const struct cli_subject *subject, enum smi_account account);

/* Whether it used far more CPU time than that in which events were enabled. */
bool cli_subject_escaped(const struct cli_subject *subject, uint64_t watched_ns);

#define CLI_ESCAPE_REASON                                                                          \
	"the events saw little of the command's CPU time, since the kernel takes them away from "  \
	"a program that gains privileges or cannot be read; run selfmon with those privileges"

/* Call it last, as cli_child_finish(). */
void cli_subject_close(struct cli_subject *subject);

#endif
