/* SPDX-License-Identifier: MIT */
/* When and where reports are written. */
#ifndef SMI_REGION_OUTPUT_H
#define SMI_REGION_OUTPUT_H

#include <selfmon/result.h>

#include "base/base.h"

enum smi_occasion {
	SMI_ON_DEMAND,
	SMI_AT_INTERVAL,
	SMI_AT_THE_END
};

/* output.c */
/*
 * Returns CLOCK_MONOTONIC_RAW as it was when the library was loaded, or as it is now in a forked
 * child.
 */
uint64_t smi_output_start_ns(void);
bool smi_is_forked(void);
/* Call it between smi_step_aside() and smi_step_back(). path may be NULL. */
int smi_report(const char *path, enum smi_occasion occasion);
/* Writes the report at the end of the process, on a stack of its own, and then runs a function. */
void smi_report_at_end(uintptr_t frame, void (*then)(void));

/* snapshot.c. Call it between smi_step_aside() and smi_step_back(). */
enum smi_snapshot_flag {
	SMI_WITH_WARNINGS = 1,
	SMI_COUNT_OPEN_CALLS = 2
};
int smi_snapshot(struct selfmon_result **out, unsigned flags);
/* Reads the counters of all threads, so that another process can count their open calls. */
void smi_leave_last_totals(void);

/* path.c */
/* Looks at the file that SELFMON_OUTPUT names, and at the run that this process belongs to. */
void smi_path_prepare(void);
/* Saves a report under a pattern of the program's own. A relative one starts from directory. */
int smi_path_save(const struct selfmon_result *result, const char *directory, const char *pattern);
/* Saves it as SELFMON_OUTPUT says, but never over the report of another process of the run. */
int smi_path_save_output(const struct selfmon_result *result);

/* run.c. A run is a process that was given SELFMON_OUTPUT, and all that inherit it from there. */
struct smi_process_run {
	uint64_t id;
	bool has_regions_above; /* an ancestor in the run would write a report of the same name */
};
struct smi_process_run smi_run_find(bool name_has_rank);

/* reporter.c */
/* Starts the thread that reports at an interval, if one is wanted and none runs. */
void smi_reporter_start(void);
void smi_reporter_stop(void);

/* signals.c */
/* Sets the time from which regions may install their handlers. */
void smi_signals_allow(uint64_t load_ns);
/* Does not return if a signal is ending the process. */
void smi_signals_yield(void);

#endif
