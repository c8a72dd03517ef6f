/* SPDX-License-Identifier: MIT */
/* The arguments and the outputs that `stat`, `profile` and `run` have in common. */
#ifndef SELFMON_CLI_WATCH_H
#define SELFMON_CLI_WATCH_H

#include <selfmon/event.h>
#include <selfmon/report.h>

#include "cli/cli.h"

struct cli_watch {
	char **argv;     /* of the command */
	pid_t pid;       /* of -p, or 0; with it, argv may be NULL */
	bool has_stacks; /* so that folded stacks can be written */
	bool has_calls;  /* so that a trace can be written */
};

/* A child parser whose input is a zeroed struct cli_watch. Parse with ARGP_IN_ORDER. */
extern const struct argp cli_watch_argp;

/* The same, with -p. */
extern const struct argp cli_attach_argp;

#define CLI_ATTACH_USAGE "-- COMMAND [ARG...]\n-p PID [-- COMMAND [ARG...]]"

#define CLI_WATCH_STATUS_HELP                                                                      \
	"The exit status is the command's, or 128 plus the signal that ended it; 127 if it "       \
	"was not found, 126 if it could not be run, and 2 for a usage error."

/* The lists of all the -e options, joined. */
struct cli_events {
	char text[SELFMON_MAX_EVENT_TEXT + 1];
	size_t length;
	bool given;
};

/* A child parser whose input is a zeroed struct cli_events. */
extern const struct argp cli_events_argp;

/*
 * Returns SELFMON_PARSE_KERNEL if this process may count in the kernel, and else 0. Call it before
 * an open.
 */
unsigned cli_watch_kernel_flag(void);

/* Prints why a list of events did not parse, and returns the exit status for that error. */
int cli_watch_fail_to_parse(int error);

/* Writes each output. Returns the command's status, or CLI_FAILURE if that is 0 and one failed. */
int cli_watch_report(const struct selfmon_result *result, int status);

#endif
