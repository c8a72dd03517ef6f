/* SPDX-License-Identifier: MIT */
/* Figures that are not stored, but worked out once for all writers. */
#ifndef SMI_RESULT_DERIVE_H
#define SMI_RESULT_DERIVE_H

#include "result/model.h"

/* A figure with its status. It is NaN where there is none. */
struct smi_value {
	double value;
	enum selfmon_status status;
};

static inline uint64_t smi_measured_calls(const struct selfmon_result_region *region)
{
	return smi_growth(region->skipped_calls, region->calls);
}

/* These return the ends of the 95% interval around a measure's total. */
double smi_measure_low(const struct selfmon_result_measure *measure);
double smi_measure_high(const struct selfmon_result_measure *measure);

/* Metrics come from net figures, and not from a denominator that is within the noise. */
struct smi_value smi_region_metric(const struct selfmon_metric_use *use,
				   const struct selfmon_result_region *region);
struct smi_value smi_benchmark_metric(const struct selfmon_metric_use *use,
				      const struct selfmon_result_benchmark *benchmark);
struct smi_value smi_command_metric(const struct selfmon_metric_use *use,
				    const struct selfmon_result_command *command);

struct smi_value smi_benchmark_median(const struct selfmon_result_benchmark *benchmark, int event);
struct smi_value smi_command_count(const struct selfmon_result_command *command, size_t event);

/* Returns "skipped", "failed", "optimized-away" or "". */
const char *smi_benchmark_flag(const struct selfmon_result_benchmark *benchmark);

/* Turns the bytes or items of an iteration into a rate per second, or NaN if there is none. */
double smi_benchmark_rate(const struct selfmon_result *result,
			  const struct selfmon_result_benchmark *benchmark, double amount);

/* These return the system time that some event of a command, or a profile, did not see. */
uint64_t smi_command_missed(const struct selfmon_result *result,
			    const struct selfmon_result_command *command);
uint64_t smi_profile_missed(const struct selfmon_result_profile *profile);

/* Returns the percentage of a profile that some samples make up. */
double smi_profile_share(const struct selfmon_result_profile *profile, uint64_t samples,
			 uint64_t weight);

#endif
