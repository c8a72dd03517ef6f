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

/* The figures that regions have beside their events. All but the calls are of wall time. */
enum smi_figure {
	SMI_OF_EVENT,
	SMI_CALLS,
	SMI_TOTAL,
	SMI_MEAN,
	SMI_P99,
	SMI_FIGURES
};

extern const char *const smi_figure_names[SMI_FIGURES];

/* An event, a derived metric or such a figure in one run. */
struct smi_quantity {
	const struct selfmon_result *run;
	int event;                     /* or -1 */
	struct selfmon_metric_use use; /* its metric is NULL for an event */
	enum smi_figure figure;
};

/* What an event's figure is taken over. */
enum smi_basis {
	SMI_PER_RUN,
	SMI_PER_CALL,
	SMI_PER_ITERATION,
	SMI_PER_ITEM,
	SMI_PER_BYTE
};

/* All in the quantity's unit. The rest of it matters only where there are too few runs. */
struct smi_observation {
	double value;      /* NaN if there is none */
	double resolution; /* how far the value may be off even if all runs agree */
	const char *remark;

	double low, high;      /* the interval of a median or a percentile; else the value */
	double error, freedom; /* the standard error of a sum of calls, by their spread */
	double drift;          /* how far the machine may move it in another run */
	double waiting;        /* the part of a wall time that was spent off the CPU */
	double preemptible;    /* how much of that other programs can have caused */
	double pace;           /* of the CPU, where that matters and is known; else 0 */
};

/* Fails with -ENOENT, and no message, if the run has nothing of this name. */
int smi_quantity_find(struct smi_quantity *quantity, const struct selfmon_result *run,
		      const char *name);
const char *smi_quantity_unit(const struct smi_quantity *quantity);
/* Why the two cannot be compared, or NULL. */
const char *smi_quantity_difference(const struct smi_quantity *a, const struct smi_quantity *b);

/* Returns how many calls, items or the like a subject has. */
double smi_subject_amount(const struct smi_subject *subject, enum smi_basis basis);

/* noise is as in struct selfmon_compare_opts. */
struct smi_observation smi_observe(const struct smi_quantity *quantity,
				   const struct smi_subject *subject, enum smi_basis basis,
				   double noise);

#endif
