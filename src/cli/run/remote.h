/* SPDX-License-Identifier: MIT */
/* The regions of another process that is running. */
#ifndef SELFMON_CLI_REMOTE_H
#define SELFMON_CLI_REMOTE_H

#include <sys/types.h>

#include <selfmon/result.h>

struct cli_remote;

int cli_remote_open(struct cli_remote **out, pid_t pid);
int cli_remote_snapshot(struct cli_remote *remote, struct selfmon_result **out);
void cli_remote_close(struct cli_remote *remote);

#endif
