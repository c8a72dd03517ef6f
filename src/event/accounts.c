/* SPDX-License-Identifier: MIT */
#include "event/accounts.h"

#include "base/clock.h"
#include "event/event.h"

/* Every process on Linux has had faults. gVisor does not count them, and would give a false 0. */
static bool faults_are_counted(void)
{
	struct rusage usage;

	return !getrusage(RUSAGE_SELF, &usage) && usage.ru_minflt;
}

static enum smi_account account_of_faults(const struct selfmon_event *event)
{
	if ((event->modes_written && event->modes != SMI_BOTH_MODES) || !faults_are_counted())
		return SMI_NO_ACCOUNT;
	switch (event->attrs->config) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return SMI_FAULTS;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return SMI_MINOR_FAULTS;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return SMI_MAJOR_FAULTS;
	default:
		return SMI_NO_ACCOUNT;
	}
}

enum smi_account smi_account_of(const struct selfmon_event *event)
{
	if (!event->attr_count || smi_writes_records(event->attrs))
		return SMI_NO_ACCOUNT;
	switch (event->kind) {
	case SELFMON_EVENT_CLOCK:
		return SMI_CPU_TIME;
	case SELFMON_EVENT_SWITCHES:
		return SMI_SWITCHES;
	case SELFMON_EVENT_FAULTS:
		return account_of_faults(event);
	default:
		return SMI_NO_ACCOUNT;
	}
}

void smi_accounts_of_usage(const struct rusage *usage, uint64_t totals[SMI_ACCOUNTS])
{
	totals[SMI_CPU_TIME] = smi_timeval_ns(usage->ru_utime) + smi_timeval_ns(usage->ru_stime);
	totals[SMI_SWITCHES] = (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw);
	totals[SMI_MINOR_FAULTS] = (uint64_t)usage->ru_minflt;
	totals[SMI_MAJOR_FAULTS] = (uint64_t)usage->ru_majflt;
	totals[SMI_FAULTS] = totals[SMI_MINOR_FAULTS] + totals[SMI_MAJOR_FAULTS];
}
