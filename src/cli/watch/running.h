/* SPDX-License-Identifier: MIT */
/* The process of `-p`, which was running before selfmon. */
#ifndef SELFMON_CLI_RUNNING_H
#define SELFMON_CLI_RUNNING_H

#include <selfmon/map.h>

#include "base/descriptor.h"
#include "cli/watch/evlist.h"
#include "event/event.h"

/* What the scheduler has counted for a process, its exited threads included. */
struct cli_usage {
	uint64_t accounts[SMI_ACCOUNTS]; /* without the switches, which it keeps only by thread */
	uint64_t user_ticks, system_ticks;
};

/* Start it zeroed. */
struct cli_running {
	pid_t pid;
	struct selfmon_machine *machine;
	struct smi_descriptor directory; /* in /proc; stays with the process if its ID is reused */
	char arguments[4096]; /* each ends in a zero, and an empty one follows the last */
	struct cli_usage first, last;
	uint64_t looked_ns;
	bool ended; /* the last usage is then that of the look before */
};

/* Takes the ID of a process or of any of its threads. Sets the last error on failure. */
int cli_running_open(struct cli_running *running, pid_t pid);

/* Replaces the threads with those that run now. Returns how many are new, or a negative errno. */
int cli_running_list(const struct cli_running *running, struct cli_threads *threads);

/* Brings the last usage up to date, or finds that the process has ended. */
void cli_running_look(struct cli_running *running);

void cli_running_close(struct cli_running *running);

#endif
