/* SPDX-License-Identifier: MIT */
/* All that the other folders use of loading and merging, beyond <selfmon/report.h>. */
#ifndef SMI_LOAD_H
#define SMI_LOAD_H

#include "load/merge.h"

/* Does what selfmon_report_load() does, but leaves out the trees of threads. */
SMI_SHARED int smi_report_load_sums(struct selfmon_result **out, const char *path);

#endif
