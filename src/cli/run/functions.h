/* SPDX-License-Identifier: MIT */
/* The option -f of `selfmon run`, which makes regions of the functions of a command. */
#ifndef SELFMON_CLI_FUNCTIONS_H
#define SELFMON_CLI_FUNCTIONS_H

#include <selfmon/machine.h>

#include "base/hashmap.h"
#include "cli/run/patterns.h"

/* Start it zeroed, and add the patterns. Without any, the functions here do nothing. */
struct cli_functions {
	cli_patterns patterns;
	struct selfmon_machine *family; /* keeps the symbols of files from process to process */
	struct smi_hashmap files, pool;
	SMI_ARRAY(struct cli_refusal) refusals;
	bool was_asked;
};

/*
 * preload.c. Checks that the command can load the preloaded object, and adds that to the
 * environment. Returns 0 or a negative errno.
 */
int cli_functions_preload(const struct cli_functions *functions, const char *command);

/* Answers SMI_WANT_FUNCTIONS. */
void cli_functions_answer(struct cli_functions *functions, int socket, pid_t pid);

/* Says on the standard error what was left alone and why, and which patterns matched nothing. */
void cli_functions_explain(struct cli_functions *functions);

void cli_functions_free(struct cli_functions *functions);

#endif
