/* SPDX-License-Identifier: MIT */
#include "result/derive.h"

#include <math.h>

double smi_measure_low(const struct selfmon_result_measure *measure)
{
	double low = selfmon_measure_total(measure) - measure->margin;

	return low < 0 ? 0 : low;
}

double smi_measure_high(const struct selfmon_result_measure *measure)
{
	return selfmon_measure_total(measure) + measure->margin;
}

static struct smi_value ratio(const struct selfmon_metric_use *use, struct smi_value numerator,
			      struct smi_value denominator)
{
	return (struct smi_value){
		selfmon_metric_value(use->metric, numerator.value, denominator.value),
		smi_worse(numerator.status, denominator.status),
	};
}

struct smi_value smi_region_metric(const struct selfmon_metric_use *use,
				   const struct selfmon_result_region *region)
{
	const struct selfmon_result_measure *above = &region->measures[use->numerator];
	const struct selfmon_result_measure *below = &region->measures[use->denominator];
	double divisor = selfmon_measure_in_noise(below) ? NAN : selfmon_measure_net(below);

	return ratio(use, (struct smi_value){ selfmon_measure_net(above), above->status },
		     (struct smi_value){ divisor, below->status });
}

struct smi_value smi_benchmark_median(const struct selfmon_result_benchmark *benchmark, int event)
{
	const struct selfmon_result_series *series;

	if (event < 0 || !benchmark->series || benchmark->error)
		return (struct smi_value){ NAN, SELFMON_NOT_COUNTED };
	series = &benchmark->series[event];
	return (struct smi_value){ smi_has_value(series->status) ? series->median : NAN,
				   series->status };
}

struct smi_value smi_benchmark_metric(const struct selfmon_metric_use *use,
				      const struct selfmon_result_benchmark *benchmark)
{
	struct smi_value divisor = smi_benchmark_median(benchmark, (int)use->denominator);

	if (benchmark->optimized_away)
		divisor.value = NAN;
	return ratio(use, smi_benchmark_median(benchmark, (int)use->numerator), divisor);
}

const char *smi_benchmark_flag(const struct selfmon_result_benchmark *benchmark)
{
	if (benchmark->error || !benchmark->series)
		return benchmark->skipped ? "skipped" : "failed";
	return benchmark->optimized_away ? "optimized-away" : "";
}

double smi_benchmark_rate(const struct selfmon_result *result,
			  const struct selfmon_result_benchmark *benchmark, double amount)
{
	double ns = smi_benchmark_median(benchmark,
					 selfmon_result_find_event(result, SELFMON_WALL_TIME))
			    .value;

	return amount > 0 && ns > 0 && !benchmark->optimized_away ? amount * 1e9 / ns : NAN;
}

struct smi_value smi_command_count(const struct selfmon_result_command *command, size_t event)
{
	const struct selfmon_count *count = &command->counts[event];
	uint64_t value = count->status == SELFMON_EXACT ? count->value : count->estimate;

	return (struct smi_value){ smi_has_value(count->status) ? (double)value : NAN,
				   count->status };
}

struct smi_value smi_command_metric(const struct selfmon_metric_use *use,
				    const struct selfmon_result_command *command)
{
	return ratio(use, smi_command_count(command, use->numerator),
		     smi_command_count(command, use->denominator));
}

uint64_t smi_command_missed(const struct selfmon_result *result,
			    const struct selfmon_result_command *command)
{
	for (size_t i = 0; i < result->event_count; i++)
		if (smi_has_value(command->counts[i].status) &&
		    !(result->events[i].modes & SELFMON_MODE_KERNEL))
			return command->system_ns;
	return 0;
}

uint64_t smi_profile_missed(const struct selfmon_result_profile *profile)
{
	return profile->modes & SELFMON_MODE_KERNEL ? 0 : profile->system_ns;
}

double smi_profile_share(const struct selfmon_result_profile *profile, uint64_t samples,
			 uint64_t weight)
{
	if (profile->weight)
		return 100 * (double)weight / (double)profile->weight;
	return profile->samples ? 100 * (double)samples / (double)profile->samples : NAN;
}

double smi_time_unit_ns(const char *unit)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double ns = 1;

	for (size_t i = 0; i < SMI_LENGTH(units); i++) {
		if (smi_same_text(unit, units[i]))
			return ns;
		ns *= 1000;
	}
	return NAN;
}
