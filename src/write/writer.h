/* SPDX-License-Identifier: MIT */
/*
 * What the writers share. A writer may run at the exit of a program that holds malloc's lock, so it
 * takes memory only from the arena here. It need not check for failures: those of the arena and of
 * the output are checked when it returns. It runs in the C locale.
 */
#ifndef SMI_WRITER_H
#define SMI_WRITER_H

#include <selfmon/report.h>

#include "result/result.h"

/* How one event of one region is spread over processes, the means of hosts, or threads. */
struct smi_spread {
	size_t count; /* of those that entered the region; below 2 there is nothing to show */
	double min, mean, max;
	size_t lowest, highest; /* indexes of processes, or of threads */
};

enum smi_spread_kind {
	SMI_BY_PROCESS,
	SMI_BY_HOST,
	SMI_BY_THREAD,
	SMI_SPREAD_KINDS
};

struct smi_writer {
	const void *subject; /* what smi_write() was given */
	struct selfmon_report_opts opts;
	struct smi_arena arena;
	struct smi_text *out;
	struct smi_text scratch;       /* for smi_clean() */
	struct smi_text sentence;      /* for smi_explain_tail() */
	bool needs_comma, starts_line; /* before the next JSON value */
	struct smi_paths paths;

	/* These are set only for a report. */
	const struct selfmon_result *result;
	int wall; /* the index of wall time, or -1 */
	struct selfmon_metric_use metrics[SELFMON_MAX_METRICS];
	size_t metric_count;
	struct smi_spread *spreads[SMI_SPREAD_KINDS]; /* per region and event, or NULL */
};

typedef void smi_write_function(struct smi_writer *writer);

/* Where the output goes: to a stream, or else to a descriptor. */
struct smi_target {
	const char *name; /* for messages */
	FILE *stream;
	int fd;
};

/*
 * Runs a writer, and flushes its output. A closed pipe gives -EPIPE and no signal. opts may be
 * NULL.
 */
int smi_write(const struct smi_target *target, smi_write_function *write, const void *subject,
	      const struct selfmon_report_opts *opts);

/* Writes "selfmon: " and a text on one line of stderr, in a form that is safe for a terminal. */
SMI_SHARED void smi_complain(const char *text);

/* Copies a caller's options, and takes the format from the path if they leave it open. */
int smi_report_options(struct selfmon_report_opts *opts, const struct selfmon_report_opts *given,
		       const char *path);
int smi_report_write(const struct selfmon_result *result, const struct smi_target *target,
		     const struct selfmon_report_opts *opts);

/* Does what selfmon_report_save() does, with another function in the place of rename(). */
typedef int smi_rename(const char *from, const char *to);
int smi_report_save(const struct selfmon_result *result, const char *path,
		    const struct selfmon_report_opts *opts, smi_rename *install);

/* From now on, no writer waits for a stream that another thread has locked. */
void smi_write_stop_waiting(void);

smi_write_function smi_write_table, smi_write_json, smi_write_csv, smi_write_prometheus,
	smi_write_trace, smi_write_html, smi_write_folded;

/* Returns a name as smi_put_name() writes it. The string lasts until the next call. */
static inline char *smi_clean(struct smi_writer *writer, const char *name, enum smi_keep keep)
{
	smi_put_name(&writer->scratch, name, keep);
	return smi_text_take(&writer->scratch);
}

/* Says in a sentence what accounts for a tail. The string lasts until the next call. */
const char *smi_explain_tail(struct smi_writer *writer, const struct smi_tail *tail);

/* The process that the others of a merged result waited for. Regions are indexes in the sum. */
struct smi_straggler {
	size_t process;
	size_t region; /* where it lost the time; the same as wait if that was outside all regions
			*/
	size_t wait;   /* where the others waited, or SELFMON_NO_PARENT */
	struct smi_spread spread; /* of the self times in region */
};

bool smi_find_straggler(struct smi_writer *writer, struct smi_straggler *found);

/* Names it and its regions in two sentences. The string lasts as long as the writer. */
const char *smi_explain_straggler(struct smi_writer *writer, const struct smi_straggler *found);

void smi_spread_add(struct smi_spread *spread, double value, size_t member);

/* Fills writer->spreads. */
void smi_find_spreads(struct smi_writer *writer);

/* Returns NULL unless there is something to show. */
const struct smi_spread *smi_spread_of(const struct smi_writer *writer, enum smi_spread_kind kind,
				       size_t region, size_t event);

/* Returns by how many percent the highest exceeds the mean. */
double smi_spread_imbalance(const struct smi_spread *spread);

/* Returns "process", "host" or "thread". */
const char *smi_spread_name(enum smi_spread_kind kind);

/* Names the lowest or the highest of a spread. */
struct smi_phrase smi_spread_label(const struct selfmon_result *result, size_t member,
				   enum smi_spread_kind kind);

/* Returns "rank 3 on node7" or "pid 12 on node7", or just the host for SMI_BY_HOST. */
struct smi_phrase smi_label_process(const struct selfmon_result *result, size_t process,
				    enum smi_spread_kind kind);

#endif
