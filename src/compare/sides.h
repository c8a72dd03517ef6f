/* SPDX-License-Identifier: MIT */
/* A side is all the old runs of one figure, or all the new ones. */
#ifndef SMI_COMPARE_SIDES_H
#define SMI_COMPARE_SIDES_H

#include "compare/observe.h"

/* With this many runs beyond the first of each side, the runs themselves show how they vary. */
#define SMI_MIN_FREEDOM 3
#define SMI_MAX_RUNS (2 * SELFMON_COMPARE_MAX_RUNS)

/* Start it zeroed. */
struct smi_side {
	size_t count;
	double squares; /* of the deviations from all.value */
	struct smi_observation all;
};

/* Student's t at one confidence, by degrees of freedom. Start it with only the confidence. */
struct smi_student {
	double confidence, known[SMI_MAX_RUNS];
};

void smi_side_add(struct smi_side *side, const struct smi_observation *seen);

/* Returns the share by which the CPU was slower in the second run, or 0 if that is unknown. */
double smi_slower_cpu(const struct smi_observation *from, const struct smi_observation *to);

/* Returns new - old, with its interval. Each side needs a value. */
struct smi_estimate smi_sides_differ(const struct smi_side *old, const struct smi_side *new,
				     struct smi_student *student);

#endif
