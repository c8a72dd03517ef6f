/* SPDX-License-Identifier: MIT */
/* Small helpers over the result model. */
#ifndef SMI_RESULT_MODEL_H
#define SMI_RESULT_MODEL_H

#include <selfmon/metric.h>

#include "base/text.h"

/* Returns the arena that holds the result and all that belongs to it. */
SMI_SHARED struct smi_arena *smi_result_arena(const struct selfmon_result *result);

/* Returns 0, or -ENOMEM with the last error set if an allocation for the result has ever failed. */
SMI_SHARED int smi_result_check(const struct selfmon_result *result);

/* Remembers that memory ran out, and returns NULL. */
void *smi_result_fail(struct selfmon_result *result);

/* Adds a note to a list, unless the list has it already. */
SMI_VPRINTF(4)
int smi_notes_add(struct smi_arena *arena, const char ***notes, size_t *count, const char *format,
		  va_list arguments);

/* Puts the entries of a profile in order, heaviest first. */
SMI_SHARED void smi_profile_sort(struct selfmon_result_profile *profile);

/* An event's name as it was written, taken apart. */
struct smi_spelling {
	const char *pmu, *name;    /* neither ends in a zero */
	size_t pmu_length, length; /* the first is 0 if the event is not limited to one PMU */
	unsigned
		filters; /* the modifiers that narrow a count in a way that its modes do not show */
};

struct smi_spelling smi_spelling_of(const char *text);

/* Whether the name is that of a generic event, under any of its spellings. */
bool smi_spelling_is(const struct smi_spelling *spelling, const char *generic);

/* Whether a count with this status has a number. */
static inline bool smi_has_value(enum selfmon_status status)
{
	return status <= SELFMON_MULTIPLEXED;
}

static inline enum selfmon_status smi_worse(enum selfmon_status a, enum selfmon_status b)
{
	return a > b ? a : b;
}

/* A region with fewer calls has no tail. */
#define SMI_TAIL_MIN_CALLS 200

/* The source of an event whose files had different ones. */
#define SMI_FROM_SEVERAL "several"

/* The fact that names another harness than selfmon's. */
#define SMI_HARNESS_FACT "harness"

/* The counter of a benchmark that holds the CPU time of all threads, per iteration. */
#define SMI_PROCESS_TIME_COUNTER "process_cpu_ns"

#define SMI_MAX_REPETITIONS 1000

/* Returns the nanoseconds in "ns", "us", "ms" or "s", and NaN for anything else. */
double smi_time_unit_ns(const char *unit);

/* A result that names no source is from perf events. */
static inline const char *smi_event_source(const struct selfmon_result_event *event)
{
	return event->source ? event->source : SELFMON_FROM_PERF;
}

/* Returns the metric as the CPUs of a result define it, or NULL if they do not agree on it. */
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

/* Does the same for two values of which either may be SELFMON_NO_VALUE, as their sum then is. */
static inline uint64_t smi_add_values(uint64_t a, uint64_t b)
{
	return a == SELFMON_NO_VALUE || b == SELFMON_NO_VALUE ? SELFMON_NO_VALUE : smi_add(a, b);
}

/* Rounds a number to a count, which stops short of SELFMON_NO_VALUE too. NaN gives 0. */
uint64_t smi_nearest_count(double value);

/* Returns the value that stands for a bucket: its middle, kept within the measure's extremes. */
uint64_t smi_bucket_middle(const struct selfmon_result_measure *measure, unsigned index);

/* Returns the wall time among a call's values, or 0. wall is its index, or negative. */
static inline uint64_t smi_time_of(const uint64_t *values, int wall)
{
	return wall < 0 || !values || values[wall] == SELFMON_NO_VALUE ? 0 : values[wall];
}

/* Returns the self figure, scaled as the estimate scales the sum. */
double smi_measure_scaled_self(const struct selfmon_result_measure *measure);

/* Sets the self figure so that the function above gives this value. */
void smi_measure_set_scaled_self(struct selfmon_result_measure *measure, double scaled);

/* Returns what selfmon_measure_total() does, without rounding, or SELFMON_NO_VALUE. */
static inline uint64_t smi_measure_count(const struct selfmon_result_measure *measure)
{
	if (!smi_has_value(measure->status))
		return SELFMON_NO_VALUE;
	return measure->status == SELFMON_EXACT ? measure->sum : measure->estimate;
}

#endif
