/* SPDX-License-Identifier: MIT */
/* What the benchmarks of one run share. */
#ifndef SMI_RUN_H
#define SMI_RUN_H

#include <regex.h>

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
	regex_t *filter;
	bool pinned;   /* the run pins its threads */
	bool is_bound; /* the calling thread is pinned just now */
	struct smi_layout layout;
	struct smi_meter meter;
	struct smi_evictor evictor;
	uint64_t shown_ns; /* when progress was last shown; or 0 */
};

/* Checks the options. home is as for smi_topology_open(). Always close the run. */
int smi_run_open(struct smi_run *run, const struct selfmon_bench_opts *opts, double default_seconds,
		 int home);

/* Finds the benchmarks of this program that the filter leaves. */
int smi_run_find_cases(struct smi_run *run);
bool smi_run_wants(const struct smi_run *run, const char *name);

/* Pins the thread and opens its counters. It may also describe the machine in the result. */
int smi_run_start(struct smi_run *run, bool describes);

/* Pins the thread, or lets it use all the CPUs of the run. An unpinned run stays as it is. */
void smi_run_pin(struct smi_run *run, bool pins);

/* Hands over the result if error is 0 and out is not NULL, and releases all else. */
int smi_run_close(struct smi_run *run, int error, struct selfmon_result **out);

/* Shows what is running, if that was asked for. */
void smi_run_progress(struct smi_run *run, const char *name, double share_done);

#endif
