/* SPDX-License-Identifier: MIT */
/* All that the other folders use of the harness, beyond the public headers. */
#ifndef SMI_HARNESS_H
#define SMI_HARNESS_H

#include "base/base.h"

/*
 * Under a seccomp filter, tries perf_event_open in a child process. If that kills the child, no
 * later open makes the call. It forks, so it is only for benchmark programs and the command.
 */
SMI_SHARED void smi_survive_filter(void);

#endif
