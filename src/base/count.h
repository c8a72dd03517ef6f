/* SPDX-License-Identifier: MIT */
#ifndef SMI_COUNT_H
#define SMI_COUNT_H

#include "base/base.h"

/* This is selfmon_count_scale() in a form that the read paths can inline. */
static inline void smi_count_scale(struct selfmon_count *count)
{
	double scaled;

	/* Some kernels report more running than enabled time. */
	if (SMI_LIKELY(count->running_ns >= count->enabled_ns)) {
		count->status = SELFMON_EXACT;
		count->estimate = count->value;
	} else if (!count->running_ns) {
		count->status = SELFMON_NOT_COUNTED;
		count->estimate = 0;
	} else {
		scaled = (double)count->value * (double)count->enabled_ns /
			 (double)count->running_ns;
		count->status = SELFMON_MULTIPLEXED;
		count->estimate = scaled < (double)UINT64_MAX ? (uint64_t)scaled : UINT64_MAX;
	}
}

#endif
