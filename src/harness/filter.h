/* SPDX-License-Identifier: MIT */
#ifndef SMI_HARNESS_FILTER_H
#define SMI_HARNESS_FILTER_H

#include "base/base.h"

/*
 * Under a seccomp filter, tries perf_event_open in a child process. If that kills the child, no
 * later open makes the call. It forks, so it is only for benchmark programs and the command.
 */
SMI_SHARED void smi_survive_filter(void);

#endif
