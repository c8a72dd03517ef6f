/* SPDX-License-Identifier: MIT */
/* Derived metrics: ratios of two events, defined once for every output. */
#ifndef SELFMON_METRIC_H
#define SELFMON_METRIC_H

#include <selfmon/result.h>

SELFMON_BEGIN_DECLS

/* There are never more metrics than this. */
#define SELFMON_MAX_METRICS 32

/* The definition of a metric. The library owns these, and may add fields at the end. */
struct selfmon_metric {
	const char *name; /* "ipc", "branch-miss-rate", ... */
	const char *description;
	const char *unit;                    /* "", "GHz" or "%" */
	const char *numerator, *denominator; /* event names */
	double factor;                       /* the value is factor * numerator / denominator */
	int better;                          /* 1 if higher is better, -1 if lower, 0 if neither */
};

/* Returns the metric at an index, or NULL past the last one. */
SELFMON_API const struct selfmon_metric *selfmon_metric_at(size_t index);

/* A metric and the indexes of its operands among the events of a result. */
struct selfmon_metric_use {
	const struct selfmon_metric *metric;
	size_t numerator, denominator;
	uint64_t reserved[2];
};

/*
 * Finds the metrics whose operands the result has, under any spelling, and for the same modes.
 * Each is defined as it is on the result's CPU. Returns how many.
 */
SELFMON_API size_t selfmon_metric_find(const struct selfmon_result *result,
				       struct selfmon_metric_use uses[SELFMON_MAX_METRICS]);

/* Computes a metric. Returns NaN if an operand is NaN, or if the denominator is not positive. */
SELFMON_API double selfmon_metric_value(const struct selfmon_metric *metric, double numerator,
					double denominator);

SELFMON_END_DECLS

#endif
