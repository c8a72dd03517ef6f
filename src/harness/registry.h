/* SPDX-License-Identifier: MIT */
/*
 * The registered families, and their cases. A case is a family with one argument and thread count.
 */
#ifndef SMI_REGISTRY_H
#define SMI_REGISTRY_H

#include <selfmon/bench.h>

#include "harness/topology.h"

struct smi_numbers {
	int64_t *values;
	size_t count;
};

struct selfmon_bench_family {
	struct selfmon_bench_family *next;
	selfmon_bench_function *function, *empty, *pausing;
	struct smi_numbers arguments, threads;
	bool working_sets, cold;
	char name[];
};

struct smi_case {
	const struct selfmon_bench_family *family;
	struct selfmon_result_benchmark entry; /* its name, argument, label and threads */
};

/* Lists every benchmark, in memory of the result. Fails if a registration did. */
int smi_registry_expand(struct smi_case **cases, size_t *count, struct selfmon_result *result,
			const struct smi_topology *topology);

/* Forgets every family and failure. For the tests. */
void smi_registry_clear(void);

#endif
