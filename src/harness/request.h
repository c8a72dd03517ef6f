/* SPDX-License-Identifier: MIT */
/* What the command line of a benchmark program asks for. */
#ifndef SMI_REQUEST_H
#define SMI_REQUEST_H

#include <selfmon/bench_run.h>

#include "write/write.h"

enum {
	SMI_EXIT_SLOWER = 1,
	SMI_EXIT_TROUBLE = 2
};

struct smi_suite_request {
	struct selfmon_bench_opts opts;
	struct smi_outputs outputs;
	char *names;       /* the argument of --compare, to be freed */
	const char *a, *b; /* the two names in it */
	bool list, markdown;
	FILE *screen; /* for the table */
};

/* Exits after --help, and on a usage error. */
void smi_request_parse(struct smi_suite_request *request, int argc, char **argv);

#endif
