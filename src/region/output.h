/* SPDX-License-Identifier: MIT */
#ifndef SMI_REGION_OUTPUT_H
#define SMI_REGION_OUTPUT_H

#include <selfmon/result.h>

struct smi_recorders;

/*
 * Returns CLOCK_MONOTONIC_RAW as it was when the library was loaded, or as it is now in a forked
 * child.
 */
uint64_t smi_output_start_ns(void);

/* Starts the thread that reports at an interval, if one is wanted and none runs. */
void smi_output_start_reporter(struct smi_recorders *process);

/* snapshot.c. Call it between smi_step_aside() and smi_step_back(). */
int smi_snapshot(struct selfmon_result **out, bool with_warnings);

#endif
