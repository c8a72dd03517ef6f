/* SPDX-License-Identifier: MIT */
/* Runs `selfmon stat` and `selfmon profile`, and reads back what they wrote. */
#ifndef TESTS_SAMPLE_CLI_H
#define TESTS_SAMPLE_CLI_H

#include "common.h"

enum run_flag {
	RUN_UNPRIVILEGED = 1,
	RUN_CTRL_C = 2,    /* on a terminal, typed when the command has printed "ready" */
	RUN_TERMINATE = 4, /* at that point, SIGTERM to selfmon alone */
	RUN_WITHOUT_PERF =
		8 /* the test must not try an event, and is not skipped for lack of one */
};

struct run {
	int status;       /* as a shell gives it */
	bool interrupted; /* selfmon itself died of SIGINT */
	char output[16384], errors[16384];
	struct selfmon_result
		*result; /* from $JSON, if that was written; lasts until the next run */
};

/*
 * Runs selfmon with arguments for the shell. There, $W and $FP are the workload without and with
 * frame pointers, $PLUGIN is its library, $JSON and $DIR are for outputs, and $EVENT, $PERIOD and
 * $STEPS are those of common.h.
 */
const struct run *run_selfmon(unsigned flags, const char *arguments);

/* The same, asserting an exit status of 0 and a result. */
const struct selfmon_result *run_for_result(unsigned flags, const char *arguments);

/* Skips the test unless a run with RUN_UNPRIVILEGED has user mode and not the kernel. */
void need_paranoid_2(void);

#endif
