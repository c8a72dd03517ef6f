/* SPDX-License-Identifier: MIT */
/* Building a comparison, whether from paired rounds or from separate runs. */
#ifndef SMI_COMPARE_H
#define SMI_COMPARE_H

#include <math.h>

#include <selfmon/compare.h>

#include "base/arena.h"
#include "compare/stats.h"

/* Replaces 0 by the default and a negative threshold by 0, or fails. */
SMI_SHARED int smi_compare_threshold(double *threshold);

SMI_SHARED int smi_comparison_new(struct selfmon_comparison **out, double threshold);

/* Returns the arena that holds the comparison and all that belongs to it. */
SMI_SHARED struct smi_arena *smi_comparison_arena(const struct selfmon_comparison *comparison);

/* Adds a note, unless the comparison has it already. */
SMI_SHARED SMI_PRINTF(2) void smi_comparison_note(struct selfmon_comparison *comparison,
						  const char *format, ...);

/* Returns difference / base, which is infinite for a difference from zero. */
SMI_SHARED double smi_relative(double difference, double base);

/* Whether two numbers of items or bytes differ by more than rounding. */
static inline bool smi_amounts_differ(double a, double b)
{
	return fabs(a - b) > 1e-6 * fmax(a, b);
}

/* Returns a row without figures. */
static inline struct selfmon_comparison_row smi_comparison_row(const char *name, const char *metric,
							       const char *unit)
{
	return (struct selfmon_comparison_row){ name, metric, unit,
						NAN,  NAN,    NAN,
						NAN,  NAN,    .verdict = SELFMON_UNKNOWN };
}

/*
 * Sets a row's verdict from its change and interval. better is 1 if more is better, and -1 if less
 * is.
 */
SMI_SHARED void smi_comparison_judge(const struct selfmon_comparison *comparison,
				     struct selfmon_comparison_row *row, int better);

/* Adds a copy of the row and its strings. */
SMI_SHARED void smi_comparison_add(struct selfmon_comparison *comparison,
				   const struct selfmon_comparison_row *row);

/* Adds the row of a benchmark that fails only on the new side, which is a regression. */
SMI_SHARED void smi_comparison_add_failure(struct selfmon_comparison *comparison,
					   struct selfmon_comparison_row *row, const char *reason);

/* Hands the comparison over if error is 0 and nothing has failed; else frees it. */
SMI_SHARED int smi_comparison_finish(struct selfmon_comparison *comparison, int error,
				     struct selfmon_comparison **out);

/* Notes how the machines of two runs differ. */
void smi_compare_machines(struct selfmon_comparison *comparison, const struct selfmon_result *first,
			  const struct selfmon_result *other);

#endif
