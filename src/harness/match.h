/* SPDX-License-Identifier: MIT */
/* Finds the benchmarks that two names stand for, and compares them. */
#ifndef SMI_MATCH_H
#define SMI_MATCH_H

#include "harness/run.h"

struct smi_matches {
	struct smi_match {
		const struct smi_case *cases[2];
	} * at;
	size_t count;
};

/* Takes "A,B". A name may have commas too, so this tries each comma. */
int smi_match_pair(struct smi_run *run, const char *pair, struct smi_matches *matches);

bool smi_matches_have(const struct smi_matches *matches, const struct smi_case *item);

/* Does what selfmon_bench_compare() does, for "A,B", by time or by simulated counts. */
int smi_compare_pair(struct selfmon_comparison **out, struct selfmon_result **result,
		     const char *pair, const struct selfmon_bench_opts *opts, bool simulates);

#endif
