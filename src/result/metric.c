/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "result/model.h"

#define SHARE(name, description, part, whole, better)                                              \
	{                                                                                          \
		name, description, "%", part, whole, 100, better                                   \
	}

static const struct selfmon_metric metrics[] = {
	{ "ipc", "Instructions per cycle", "", "instructions", "cycles", 1, 1 },
	{ "ghz", "Cycles per nanosecond on the CPU", "GHz", "cycles", "task-clock", 1, 0 },
	SHARE("branch-miss-rate", "Branches that were mispredicted", "branch-misses", "branches",
	      -1),
	SHARE("cache-miss-rate", "Cache references that missed; the CPU decides the level",
	      "cache-misses", "cache-references", -1),
	SHARE("l1d-miss-rate", "Loads that missed the L1 data cache", "L1-dcache-load-misses",
	      "L1-dcache-loads", -1),
	SHARE("l1i-miss-rate", "Fetches that missed the L1 instruction cache",
	      "L1-icache-load-misses", "L1-icache-loads", -1),
	SHARE("llc-miss-rate", "Loads that missed the last-level cache", "LLC-load-misses",
	      "LLC-loads", -1),
	SHARE("dtlb-miss-rate", "Loads that missed the data TLB", "dTLB-load-misses", "dTLB-loads",
	      -1),
	SHARE("frontend-stalls", "Cycles in which the front end was stalled",
	      "stalled-cycles-frontend", "cycles", -1),
	SHARE("backend-stalls", "Cycles in which the back end was stalled",
	      "stalled-cycles-backend", "cycles", -1),
	SHARE("retiring", "Issue slots that did useful work", "topdown-retiring", "slots", 1),
	SHARE("bad-speculation", "Issue slots lost to wrong speculation", "topdown-bad-spec",
	      "slots", -1),
	SHARE("frontend-bound", "Issue slots that the front end left empty", "topdown-fe-bound",
	      "slots", -1),
	SHARE("backend-bound", "Issue slots that the back end could not take", "topdown-be-bound",
	      "slots", -1),
};

enum vendor {
	UNKNOWN,
	INTEL,
	AMD,
	ARM,
	SEVERAL
};

#define CACHE_MISS_RATE(description)                                                               \
	SHARE("cache-miss-rate", description, "cache-misses", "cache-references", -1)

/*
 * These replace a metric on CPUs where the kernel gives its events another meaning. An entry
 * without operands means that the metric does not exist there.
 */
static const struct {
	enum vendor vendor;
	struct selfmon_metric metric;
} variants[] = {
	{ INTEL, CACHE_MISS_RATE("References to the last-level cache that missed") },
	{ AMD, CACHE_MISS_RATE("References to the L2 cache that missed") },
	{ ARM, CACHE_MISS_RATE("References to the L1 data cache that missed") },
	/* Zen's dTLB-loads are not loads, but the misses of the first level. */
	{ AMD, { .name = "dtlb-miss-rate" } },
};

_Static_assert(SMI_LENGTH(metrics) <= SELFMON_MAX_METRICS, "callers' arrays must hold them all");

static bool bind(const struct selfmon_result *result, const struct smi_spelling *names,
		 struct selfmon_metric_use *use)
{
	for (size_t n = 0; n < result->event_count; n++) {
		if (!smi_spelling_is(&names[n], use->metric->numerator))
			continue;
		for (size_t d = 0; d < result->event_count; d++) {
			if (result->events[n].modes != result->events[d].modes ||
			    !smi_same_text(result->events[n].cores, result->events[d].cores) ||
			    !smi_spelling_is(&names[d], use->metric->denominator) ||
			    names[n].filters != names[d].filters ||
			    names[n].pmu_length != names[d].pmu_length ||
			    strncasecmp(names[n].pmu, names[d].pmu, names[n].pmu_length) != 0)
				continue;
			use->numerator = n;
			use->denominator = d;
			return true;
		}
	}
	return false;
}

const struct selfmon_metric *selfmon_metric_at(size_t index)
{
	return index < SMI_LENGTH(metrics) ? &metrics[index] : NULL;
}

/* A result that names no vendor may still show it in the CPU's model. */
static enum vendor vendor_of(const struct selfmon_result_process *process)
{
	const char *text = process->vendor ? process->vendor : smi_or_empty(process->cpu);

	if (strstr(text, "Intel"))
		return INTEL;
	if (strstr(text, "AMD") || strstr(text, "Hygon"))
		return AMD;
	return strstr(text, "implementer") ? ARM : UNKNOWN;
}

const struct selfmon_metric *smi_metric_in(const struct selfmon_result *result,
					   const struct selfmon_metric *metric)
{
	enum vendor vendor = result->process_count ? vendor_of(result->processes) : UNKNOWN;

	for (size_t i = 1; i < result->process_count && vendor != SEVERAL; i++)
		vendor = vendor_of(&result->processes[i]) == vendor ? vendor : SEVERAL;
	for (size_t i = 0; i < SMI_LENGTH(variants); i++) {
		const struct selfmon_metric *variant = &variants[i].metric;

		if ((vendor == variants[i].vendor || vendor == SEVERAL) &&
		    !strcmp(variant->name, metric->name))
			return vendor != SEVERAL && variant->numerator ? variant : NULL;
	}
	return metric;
}

bool smi_metric_is_vendors(const struct selfmon_metric *metric)
{
	for (size_t i = 0; i < SMI_LENGTH(variants); i++)
		if (metric == &variants[i].metric)
			return true;
	return false;
}

size_t selfmon_metric_find(const struct selfmon_result *result,
			   struct selfmon_metric_use uses[SELFMON_MAX_METRICS])
{
	struct smi_spelling names[SELFMON_RESULT_MAX_EVENTS];
	size_t count = 0;

	if (result->event_count > SMI_LENGTH(names))
		return 0;
	for (size_t i = 0; i < result->event_count; i++)
		names[i] = smi_spelling_of(smi_or_empty(result->events[i].name));
	for (size_t i = 0; i < SMI_LENGTH(metrics); i++) {
		uses[count].metric = smi_metric_in(result, &metrics[i]);
		count += uses[count].metric && bind(result, names, &uses[count]);
	}
	return count;
}

double selfmon_metric_value(const struct selfmon_metric *metric, double numerator,
			    double denominator)
{
	return denominator > 0 ? metric->factor * numerator / denominator : NAN;
}
