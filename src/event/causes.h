/* SPDX-License-Identifier: MIT */
/* Each cause of failure is recognised and worded once, for errors and for the diagnosis alike. */
#ifndef SMI_EVENT_CAUSES_H
#define SMI_EVENT_CAUSES_H

#include <selfmon/diagnosis.h>
#include <selfmon/event.h>

#include "base/base.h"

/* Fills in a finding, where the format is that of the problem. Returns true. */
SMI_PRINTF(4)
bool smi_found(struct selfmon_finding *finding, enum selfmon_obstacle obstacle, const char *fix,
	       const char *format, ...);

/* Fails with a sentence that names an event and the finding. code is a positive errno value. */
int smi_fail_to_count(const char *name, int code, const struct selfmon_finding *finding);

/* Each of these returns whether it is the cause, and then fills in the finding. */
bool smi_cause_blocked_call(struct selfmon_finding *finding);
bool smi_cause_denial(struct selfmon_finding *finding, bool includes_kernel);
bool smi_cause_descriptors(struct selfmon_finding *finding, int error);
bool smi_cause_locked_memory(struct selfmon_finding *finding);
bool smi_cause_no_pmu(struct selfmon_finding *finding);
bool smi_cause_user_access(struct selfmon_finding *finding);
bool smi_cause_tracefs(struct selfmon_finding *finding, int error);

/* Judges what `instructions` counted over a loop of at least this many. */
bool smi_cause_dead_pmu(struct selfmon_finding *finding, uint64_t counted, uint64_t executed);

#endif
