/* SPDX-License-Identifier: MIT */
/* The PMUs that sysfs describes. These functions leave the last error alone. */
#ifndef SMI_EVENT_PMU_H
#define SMI_EVENT_PMU_H

#include <sched.h>

#include <selfmon/event.h>

#include "base/directory.h"

#define SMI_PMUS "/sys/bus/event_source/devices"

struct smi_pmu {
	char name[NAME_MAX + 1];
	uint32_t type;
};

/* The PMUs of the CPU itself, one for each kind of core, in order of type. */
struct smi_cores {
	unsigned count;
	bool listed;        /* sysfs could be read, so a count of 0 means that there is none */
	bool mixed;         /* an attribute has to say which PMU it is for */
	bool extended_type; /* generic events can say it in the top half of config */
	struct smi_pmu pmus[SELFMON_MAX_CORE_TYPES];
	struct {
		cpu_set_t set;
		char list[4096];
	} cpus[SELFMON_MAX_CORE_TYPES];
};

/* Reads sysfs once for each system root. Fails only for a shortage, and then gives no cores. */
int smi_cores_get(const struct smi_cores **cores);

/* The index of the core PMU with this type, or -1. */
int smi_cores_find(const struct smi_cores *cores, uint32_t type);

int smi_pmu_load(struct smi_pmu *pmu, const char *name);

/* Returns 1 if the PMU's directory has this file, 0 if not, or a negative errno for a shortage. */
int smi_pmu_has(const struct smi_pmu *pmu, const char *file);

/* Whether a file in a PMU's directory of events is an event, and not a property of one. */
bool smi_alias_is_event(const char *file);

#endif
