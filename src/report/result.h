/* SPDX-License-Identifier: MIT */
/* Small helpers over the result model. */
#ifndef SMI_RESULT_H
#define SMI_RESULT_H

#include <string.h>

#include <selfmon/metric.h>

#include "base/base.h"

/* 0, or -ENOMEM with the last error set if an allocation for the result has ever failed. */
SMI_SHARED int smi_result_check(const struct selfmon_result *result);

/* Remembers that memory ran out. Returns NULL. */
SMI_SHARED void *smi_result_fail(struct selfmon_result *result);

/*
 * Makes room for wanted elements, as selfmon_result_append() does for one more. Returns the array.
 */
void *smi_result_reserve(struct selfmon_result *result, void *array, size_t used, size_t wanted,
			 size_t size);

/* A copy of an array in the result's memory; NULL if it is empty. */
void *smi_result_clone(struct selfmon_result *result, const void *array, size_t count, size_t size);

static inline const char *smi_or_empty(const char *text)
{
	return text ? text : "";
}

/* A path without its directories. */
static inline const char *smi_base_name(const char *path)
{
	const char *slash = strrchr(smi_or_empty(path), '/');

	return slash && slash[1] ? slash + 1 : smi_or_empty(path);
}

static inline bool smi_has_value(enum selfmon_status status)
{
	return status <= SELFMON_MULTIPLEXED;
}

static inline enum selfmon_status smi_worse(enum selfmon_status a, enum selfmon_status b)
{
	return a > b ? a : b;
}

/* The source of an event whose files had different ones. */
#define SMI_FROM_SEVERAL "several"

/* A result that names no source is from perf events. */
static inline const char *smi_event_source(const struct selfmon_result_event *event)
{
	return event->source ? event->source : SELFMON_FROM_PERF;
}

/* The metric as the CPUs of a result define it; NULL if it has no one meaning on them. */
SMI_SHARED const struct selfmon_metric *smi_metric_in(const struct selfmon_result *result,
						      const struct selfmon_metric *metric);
/* Whether it is one vendor's own definition, which a reader has to be told. */
bool smi_metric_is_vendors(const struct selfmon_metric *metric);

static inline double smi_event_scale(const struct selfmon_result_event *event)
{
	return event->scale > 0 ? event->scale : 1;
}

/* Sums stop just short of SELFMON_NO_VALUE instead of wrapping. */
static inline uint64_t smi_add(uint64_t a, uint64_t b)
{
	return a + b < a || a + b == UINT64_MAX ? UINT64_MAX - 1 : a + b;
}

/* selfmon_measure_total() without rounding; SELFMON_NO_VALUE if there is none. */
static inline uint64_t smi_measure_count(const struct selfmon_result_measure *measure)
{
	if (!smi_has_value(measure->status))
		return SELFMON_NO_VALUE;
	return measure->status == SELFMON_MULTIPLEXED ? measure->estimate : measure->sum;
}

#endif
