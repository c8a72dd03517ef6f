/* SPDX-License-Identifier: MIT */
/* The arguments and the outputs that `stat` and `profile` have in common. */
#ifndef SELFMON_CLI_WATCH_H
#define SELFMON_CLI_WATCH_H

#include <selfmon/event.h>
#include <selfmon/report.h>

#include "cli/cli.h"

struct cli_watch {
	char **argv;     /* of the command */
	bool has_stacks; /* so that folded stacks can be written */
};

/* A child parser whose input is a zeroed struct cli_watch. Parse with ARGP_IN_ORDER. */
extern const struct argp cli_watch_argp;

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
