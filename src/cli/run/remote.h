/* SPDX-License-Identifier: MIT */
/*
 * Reads the regions of another process while it runs. The functions return 0, or a negative errno
 * with the last error set. That is -ESRCH once the process has ended.
 */
#ifndef SELFMON_CLI_REMOTE_H
#define SELFMON_CLI_REMOTE_H

#include <sys/types.h>

#include <selfmon/result.h>

struct cli_remote;

int cli_remote_open(struct cli_remote **out, pid_t pid);

/*
 * Gives what selfmon_regions_snapshot() would in that process, but with only the summed tree and
 * threads without trees, and with no bands, slowest calls or trace. The result is empty if the
 * process has run no region yet. Release it with selfmon_result_free().
 */
int cli_remote_snapshot(struct cli_remote *remote, struct selfmon_result **out);

void cli_remote_close(struct cli_remote *remote);

#endif
