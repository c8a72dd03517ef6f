/* SPDX-License-Identifier: MIT */
/* What the command line of a benchmark program asks for. */
#ifndef SMI_REQUEST_H
#define SMI_REQUEST_H

#include "harness/harness.h"
#include "write/write.h"

enum {
	SMI_EXIT_SLOWER = 1,
	SMI_EXIT_TROUBLE = 2
};

struct smi_suite_request {
	struct selfmon_bench_opts opts;
	struct smi_outputs outputs;
	const char *pair; /* the argument of --compare */
	bool list, markdown, simulate;
	struct smi_bench_hooks hooks;
	FILE *screen; /* for the table */
};

/* Exits after --help, and on a usage error. */
void smi_request_parse(struct smi_suite_request *request, int argc, char **argv);

#endif
