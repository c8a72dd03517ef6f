/* SPDX-License-Identifier: MIT */
/* Every call of perf_event_open that the libraries make. */
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event/event.h"

static bool avoided;

void smi_avoid_perf(void)
{
	SMI_STORE(avoided, true);
}

/*
 * A filter may refuse this call too. Only a kernel without seccomp says that it does not know it.
 */
bool smi_is_filtered(void)
{
	int mode = prctl(PR_GET_SECCOMP, 0, 0, 0, 0);

	return mode > 0 || (mode < 0 && errno != EINVAL);
}

static int call(const struct perf_event_attr *attr, pid_t tid, int leader, unsigned long flags)
{
	struct perf_event_attr copy = *attr;
	long fd;

	if (SMI_LOAD(avoided))
		return -EPERM;
	copy.size = sizeof(copy);
	fd = syscall(SYS_perf_event_open, &copy, tid, -1, leader, flags);
	return fd < 0 ? -errno : (int)fd;
}

/* The kernel checks the flags before any permission, so only a filter answers other than EINVAL. */
int smi_perf_call_error(void)
{
	const struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_DUMMY };
	int result = call(&dummy, 0, -1, ~0UL);

	if (SMI_LOAD(avoided))
		return ECANCELED;
	return result >= 0 || result == -EINVAL ? 0 : -result;
}

int smi_open_for_thread(const struct perf_event_attr *attr, pid_t tid, int leader)
{
	return call(attr, tid, leader, PERF_FLAG_FD_CLOEXEC);
}

int smi_open_attribute(const struct perf_event_attr *attr, int leader)
{
	return smi_open_for_thread(attr, 0, leader);
}

/*
 * AMD sends precise events to IBS, which refuses to exclude guests or the hypervisor. A KVM host
 * with a mediated PMU refuses events that do not exclude guests. Neither can be seen beforehand.
 */
int smi_open_event(const struct selfmon_event *event, struct perf_event_attr *attr, int leader)
{
	struct perf_event_attr other = *attr;
	int fd = smi_open_attribute(attr, leader), again;

	if (!smi_is_hardware_event(event) || event->guest_written || attr->exclude_host ||
	    (attr->exclude_guest ? !attr->precise_ip || (fd != -EINVAL && fd != -EOPNOTSUPP)
				 : fd != -EOPNOTSUPP))
		return fd;
	other.exclude_guest = !attr->exclude_guest;
	other.exclude_hv &= other.exclude_guest;
	again = smi_open_attribute(&other, leader);
	if (again < 0)
		return fd;
	*attr = other;
	return again;
}
