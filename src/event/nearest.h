/* SPDX-License-Identifier: MIT */
/* Finds the name that a misspelling most likely meant. */
#ifndef SMI_EVENT_NEAREST_H
#define SMI_EVENT_NEAREST_H

#include <selfmon/event.h>

#include "base/base.h"

/*
 * This keeps the closest of the names that are offered, if that is close enough to be a typing
 * error.
 */
struct smi_nearest {
	const char *wanted;
	size_t distance;
	char hint[SELFMON_MAX_EVENT_NAME + 33]; /* "; did you mean ...?", or "" */
};

/* Offers a name, which is judged by another spelling of it. */
void smi_nearest_offer_as(struct smi_nearest *nearest, const char *spelling, const char *name);
SMI_SHARED void smi_nearest_offer(struct smi_nearest *nearest, const char *name);

/* Offers the names in a directory of a PMU. */
void smi_nearest_offer_files(struct smi_nearest *nearest, const char *pmu, const char *directory);

#endif
