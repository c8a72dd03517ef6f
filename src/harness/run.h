/* SPDX-License-Identifier: MIT */
/* What the benchmarks of one run share. */
#ifndef SMI_RUN_H
#define SMI_RUN_H

#include "base/arena.h"
#include "harness/registry.h"
#include "harness/visit.h"

struct smi_run {
	struct selfmon_bench_opts opts;
	uint64_t start_ns;
	struct selfmon_result *result;
	struct smi_arena scratch; /* for all that ends with the run */
	struct smi_topology topology;
	struct smi_case *cases;
	size_t case_count;
	bool pinned;
	struct smi_layout layout;
	struct smi_meter meter;
	struct smi_evictor evictor;
	uint64_t shown_ns; /* when progress was last shown; or 0 */
};

/* Checks the options, and finds the benchmarks that the filter leaves. Always close it. */
int smi_run_open(struct smi_run *run, const struct selfmon_bench_opts *opts,
		 double default_seconds);

/* Pins the thread and opens its counters. */
int smi_run_start(struct smi_run *run);

/* Hands over the result if error is 0 and out is not NULL, and releases all else. */
int smi_run_close(struct smi_run *run, int error, struct selfmon_result **out);

/* Shows what is running, if that was asked for. */
void smi_run_progress(struct smi_run *run, const char *name, double share_done);

#endif
