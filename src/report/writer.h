/* SPDX-License-Identifier: MIT */
/*
 * What the writers share. They run in the C locale, and their stream's errors are checked for them.
 */
#ifndef SMI_WRITER_H
#define SMI_WRITER_H

#include <selfmon/metric.h>
#include <selfmon/report.h>

#include "report/result.h"

/* How one event of one region is spread over processes, or over the means of hosts. */
struct smi_spread {
	size_t count; /* of those that entered the region; below 2 there is nothing to show */
	double min, mean, max;
	size_t lowest, highest; /* processes */
};

enum smi_spread_kind {
	SMI_BY_PROCESS,
	SMI_BY_HOST,
	SMI_SPREAD_KINDS
};

struct smi_writer {
	const struct selfmon_result *result;
	struct selfmon_report_opts opts;
	void (*write)(struct smi_writer *writer);
	FILE *out;
	int wall; /* the index of wall time, or -1 */
	struct selfmon_metric_use metrics[SELFMON_MAX_METRICS];
	size_t metric_count;
	struct smi_spread *spreads[SMI_SPREAD_KINDS]; /* per region and event, or NULL */
	const void *subject;                          /* of smi_report_write_with() */
	bool no_memory;
};

void smi_write_table(struct smi_writer *writer);
void smi_write_json(struct smi_writer *writer);
void smi_write_csv(struct smi_writer *writer);
void smi_write_prometheus(struct smi_writer *writer);
void smi_write_trace(struct smi_writer *writer);
void smi_write_html(struct smi_writer *writer);
void smi_write_folded(struct smi_writer *writer);

/* Passes an allocation through, and fails the report if it is NULL. */
static inline void *smi_need(struct smi_writer *writer, void *memory)
{
	writer->no_memory |= !memory;
	return memory;
}

/* A figure with its status. It is NaN where there is none. */
struct smi_value {
	double value;
	enum selfmon_status status;
};

/* Metrics come from net figures, and not from a denominator that is within the noise. */
struct smi_value smi_region_metric(const struct selfmon_metric_use *use,
				   const struct selfmon_result_region *region);
struct smi_value smi_benchmark_metric(const struct selfmon_metric_use *use,
				      const struct selfmon_result_benchmark *benchmark);
struct smi_value smi_command_metric(const struct selfmon_metric_use *use,
				    const struct selfmon_result_command *command);

struct smi_value smi_benchmark_median(const struct selfmon_result_benchmark *benchmark, int event);
struct smi_value smi_command_count(const struct selfmon_result_command *command, size_t event);

/* "skipped", "failed", "optimized-away" or "". */
const char *smi_benchmark_flag(const struct selfmon_result_benchmark *benchmark);

/* So many bytes or items in an iteration, per second; NaN for none. */
double smi_benchmark_rate(const struct smi_writer *writer,
			  const struct selfmon_result_benchmark *benchmark, double amount);

/* The system time that some event of a command, or a profile, did not see. */
uint64_t smi_command_missed(const struct selfmon_result *result,
			    const struct selfmon_result_command *command);
uint64_t smi_profile_missed(const struct selfmon_result_profile *profile);

/* The percentage of a profile that some samples make up. */
double smi_profile_share(const struct selfmon_result_profile *profile, uint64_t samples,
			 uint64_t weight);

/* Fills writer->spreads, which the caller frees. */
void smi_find_spreads(struct smi_writer *writer);

/* NULL unless there is something to show. */
const struct smi_spread *smi_spread_of(const struct smi_writer *writer, enum smi_spread_kind kind,
				       size_t region, size_t event);

/* By how many percent the highest exceeds the mean. */
double smi_spread_imbalance(const struct smi_spread *spread);

/* "process" or "host". */
const char *smi_spread_name(enum smi_spread_kind kind);

struct smi_label {
	char text[160];
};

/* "rank 3 on node7" or "pid 12 on node7"; for SMI_BY_HOST just the host. */
struct smi_label smi_process_label(const struct selfmon_result *result, size_t process,
				   enum smi_spread_kind kind);

#endif
