/* SPDX-License-Identifier: MIT */
/*
 * An observation is what one run says about a benchmark or a region, and how much another run may
 * differ.
 */
#ifndef SMI_COMPARE_OBSERVE_H
#define SMI_COMPARE_OBSERVE_H

#include <selfmon/metric.h>

#include "compare/compare.h"

#define SMI_CPU_TIME_EVENT "task-clock"

/* A benchmark or a region in one run; neither if the run lacks it. */
struct smi_subject {
	const struct selfmon_result_benchmark *benchmark;
	const struct selfmon_result_region *region;
};

/* An event or a derived metric in one run. */
struct smi_quantity {
	const struct selfmon_result *run;
	int event;                     /* or -1 */
	struct selfmon_metric_use use; /* its metric is NULL for an event */
};

/* All in the quantity's unit, per iteration or call. */
struct smi_observation {
	double value;      /* NaN if there is none */
	double low, high;  /* as far as this run alone can tell */
	double drift;      /* how far another run may lie outside that, where it is not measured */
	double resolution; /* how far the value may be off even if all runs agree */
	double mean;       /* where the value leaves out the slowest calls; else NaN */
	double pace;       /* of the CPU, where that matters and is known; else 0 */
	const char *remark;
};

/* Fails with -ENOENT, and no message, if the run has nothing of this name. */
int smi_quantity_find(struct smi_quantity *quantity, const struct selfmon_result *run,
		      const char *name);
const char *smi_quantity_unit(const struct smi_quantity *quantity);
/* Why the two cannot be compared, or NULL. */
const char *smi_quantity_difference(const struct smi_quantity *a, const struct smi_quantity *b);

/* noise is as in struct selfmon_compare_opts. */
struct smi_observation smi_observe(const struct smi_quantity *quantity,
				   const struct smi_subject *subject, double noise);

#endif
