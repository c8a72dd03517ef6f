/* SPDX-License-Identifier: MIT */
/* The rows of a comparison in the result model. See <selfmon/result.h> and <selfmon/compare.h>. */
#ifndef SELFMON_RESULT_CHANGE_H
#define SELFMON_RESULT_CHANGE_H

#include <stdbool.h>

#include <selfmon/status.h>

SELFMON_BEGIN_DECLS

/* How the new side compares with the old one. */
enum selfmon_verdict {
	SELFMON_SAME, /* no difference as large as the threshold was shown */
	SELFMON_BETTER,
	SELFMON_WORSE,
	SELFMON_UNKNOWN, /* a side has no value, or the values do not mean the same */
	SELFMON_ADDED,
	SELFMON_REMOVED
};

/* Returns "same", "better", "worse", "unknown", "added" or "removed". */
SELFMON_API const char *selfmon_verdict_name(enum selfmon_verdict verdict);

/* One event or derived metric of one benchmark or region. A figure that is missing is NaN. */
struct selfmon_comparison_row {
	const char *name;
	const char *metric;
	const char *unit;
	double old_value, new_value;
	double change;    /* 0.02 is 2% more; infinite if the old value is 0 */
	double low, high; /* the interval of the change */
	enum selfmon_verdict verdict;
	bool decides;       /* a verdict of worse in this row counts as a regression */
	const char *remark; /* may be NULL */
	/* What the values are for: "run", "call", "iteration", "item" or "byte". NULL for a ratio.
	 */
	const char *per;
	uint64_t reserved[7];
};

SELFMON_END_DECLS

#endif
