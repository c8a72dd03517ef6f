/* SPDX-License-Identifier: MIT */
/*
 * A thread that opens each file as soon as the subject maps it as code. The samples are read in
 * batches and wait for symbols, and by their turn a short program may be gone.
 */
#ifndef SELFMON_CLI_KEEPER_H
#define SELFMON_CLI_KEEPER_H

#include <pthread.h>

#include "cli/watch/evlist.h"

/* Start it zeroed. */
struct cli_keeper {
	struct perf_evlist *evlist; /* NULL if there is no thread */
	pthread_t thread;
	bool stopping;
};

/* A failure is ignored, since the report names the files that were then out of reach. */
void cli_keeper_start(struct cli_keeper *keeper, const struct cli_threads *threads);

/* Asks the thread to end. The files stay open until the keeper is closed. */
void cli_keeper_stop(struct cli_keeper *keeper);
void cli_keeper_close(struct cli_keeper *keeper);

#endif
