/* SPDX-License-Identifier: MIT */
/* Judges the SOFTWARE_EVENTS at the end of a set, which the real kernel counts. */
#ifndef TESTS_PMU_PLAYED_SOFTWARE_H
#define TESTS_PMU_PLAYED_SOFTWARE_H

#include "tests/pmu/played/inject.h"

/* Call these just before and just after the read that later ones are compared with. */
void software_mark(void);
void software_note(const struct reading *reading, bool counts);

/* Sleeps, and takes a page fault. */
void software_disturb(void);

/* Returns what is wrong, or NULL. A complete reading has to include every disturbance. */
const char *software_judge(const struct reading *reading, bool counts, bool complete);

#endif
