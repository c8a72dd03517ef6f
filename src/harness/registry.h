/* SPDX-License-Identifier: MIT */
/*
 * The registered families, and their cases. A case is a family with one row of arguments and one
 * thread count.
 */
#ifndef SMI_REGISTRY_H
#define SMI_REGISTRY_H

#include "harness/harness.h"
#include "harness/topology.h"

struct smi_arguments {
	const int64_t *values;
	size_t count;
};

struct selfmon_bench_family {
	struct selfmon_bench_family *next;
	struct smi_bench_spec spec; /* of a family that is no spec, only what both have */
	bool is_spec;
	struct smi_arguments *rows;
	const char **argument_names;
	unsigned *threads;
	size_t row_count, name_count, thread_count;
	bool working_sets, cold;
};

struct smi_case {
	const struct selfmon_bench_family *family; /* NULL for a case of another process */
	struct smi_arguments arguments;
	struct selfmon_result_benchmark entry; /* its name, argument, label and threads */
};

/* Returns the first family, or NULL with the last error set. It fails if a registration did. */
const struct selfmon_bench_family *smi_registry_families(int *error);

/* Forgets every family and failure. For the tests. */
void smi_registry_clear(void);

/* cases.c. Lists every benchmark, in memory of the result. */
int smi_registry_expand(struct smi_case **cases, size_t *count, struct selfmon_result *result,
			const struct smi_topology *topology);

#endif
