/* SPDX-License-Identifier: MIT */
/* One comparison of separate runs. */
#ifndef SMI_COMPARE_JOB_H
#define SMI_COMPARE_JOB_H

#include "base/index.h"
#include "base/text.h"
#include "compare/sides.h"

struct smi_compare_item {
	const char *name;
	struct smi_subject *in_run;
	bool in_side[2];
};

struct smi_compare_metric {
	const char *name;
	struct smi_quantity in_run[SMI_MAX_RUNS];
	bool decides;
	const char *difference; /* why it gets no verdict, or NULL */
};

struct smi_compare_job {
	struct selfmon_compare_opts opts;
	struct selfmon_comparison *comparison;
	struct smi_arena *arena;
	struct smi_text text;                            /* for a message */
	const struct selfmon_result *runs[SMI_MAX_RUNS]; /* the old, then the new */
	size_t old_count, count;
	struct smi_index index;
	struct smi_compare_item *items;
	size_t item_count;
	struct smi_compare_metric *metrics;
	size_t metric_count;
	struct smi_student student;
};

/* rows.c. The first metric is the one that decides. */
int smi_compare_add_rows(struct smi_compare_job *job);

#endif
