/* SPDX-License-Identifier: MIT */
/* What a benchmark's function says about itself. It has no pointers, so that it can be sent. */
#ifndef SMI_REMARKS_H
#define SMI_REMARKS_H

#include <selfmon/bench.h>

struct smi_user_counter {
	char name[SELFMON_BENCH_MAX_COUNTER_NAME + 1];
	double value;
	unsigned flags;
};

struct smi_user_counters {
	struct smi_user_counter at[SELFMON_BENCH_MAX_COUNTERS];
	unsigned count;
};

struct smi_remarks {
	double bytes, items;
	struct smi_user_counters counters;
	char label[256];
	char failure[512]; /* "" if it ran */
	bool skipped;
	bool manual; /* it gave its own times */
};

/* Returns the counter of a name, which is added if it is new. Returns NULL if it does not fit. */
struct smi_user_counter *smi_user_counter(struct smi_user_counters *counters, const char *name);

/* Takes the remarks of one more call into the mean of so many, that one included. */
void smi_remarks_average(struct smi_remarks *mean, const struct smi_remarks *call, unsigned calls);

/* Makes remarks that came from another process safe to read. */
void smi_remarks_check(struct smi_remarks *remarks);

/* Puts the remarks into a benchmark. Rates need its wall time, and are left out if that is NaN. */
void smi_remarks_apply(const struct smi_remarks *remarks, struct selfmon_result *result,
		       struct selfmon_result_benchmark *entry, double wall_ns);

#endif
