/* SPDX-License-Identifier: MIT */
/*
 * Which events the kernel also counts without perf, in the accounts that it keeps of every thread.
 */
#ifndef SMI_EVENT_ACCOUNTS_H
#define SMI_EVENT_ACCOUNTS_H

#include <sys/resource.h>

#include <selfmon/event.h>

#include "base/base.h"

enum smi_account {
	SMI_NO_ACCOUNT,
	SMI_CPU_TIME,
	SMI_SWITCHES,
	SMI_FAULTS,
	SMI_MINOR_FAULTS,
	SMI_MAJOR_FAULTS,
	SMI_MIGRATIONS, /* which the counters work out themselves; no event maps to it here */
	SMI_ACCOUNTS
};

/* The scheduler's account that can stand in for an event. It covers user and kernel mode. */
SMI_SHARED enum smi_account smi_account_of(const struct selfmon_event *event);

SMI_SHARED void smi_accounts_of_usage(const struct rusage *usage, uint64_t totals[SMI_ACCOUNTS]);

#endif
