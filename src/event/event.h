/* SPDX-License-Identifier: MIT */
/* All that the other folders use of events, beyond <selfmon/event.h>. */
#ifndef SMI_EVENT_H
#define SMI_EVENT_H

#include <errno.h>
#include <sys/types.h>

#include <selfmon/event.h>

#include "base/base.h"
#include "base/perf.h"
#include "event/accounts.h"
#include "event/causes.h"
#include "event/nearest.h"

#define SMI_BOTH_MODES (SELFMON_MODE_USER | SELFMON_MODE_KERNEL)

/* open.c. Those that open return a descriptor or a negative errno. */
int smi_open_for_thread(const struct perf_event_attr *attr, pid_t tid, int leader);
int smi_open_attribute(const struct perf_event_attr *attr, int leader);
/* Opens an attribute of the event on the calling thread, and changes it as far as the PMU needs. */
int smi_open_event(const struct selfmon_event *event, struct perf_event_attr *attr, int leader);

/* Whether a seccomp filter applies to the calling thread. Any may kill it for perf_event_open. */
SMI_SHARED bool smi_is_filtered(void);
/* 0 if perf_event_open reaches the kernel's perf code; else its errno, or ECANCELED if avoided. */
SMI_SHARED int smi_perf_call_error(void);
/* Makes every later open in this process fail with EPERM, without the system call. */
SMI_SHARED void smi_avoid_perf(void);

static inline bool smi_is_hardware_event(const struct selfmon_event *event)
{
	return event->kind == SELFMON_EVENT_CORE || event->kind == SELFMON_EVENT_TOPDOWN;
}

/* Whether the errno of an open means that perf events are forbidden or missing. */
static inline bool smi_is_refusal(int error)
{
	return error == EACCES || error == EPERM || error == ENOSYS || error == ENODEV ||
	       error == ENOENT || error == EOPNOTSUPP;
}

/* Whether the errno of one attribute says only that its kind of core lacks the event. */
static inline bool smi_core_type_lacks(const struct selfmon_event *event, unsigned index, int error)
{
	return error == ENOENT || error == EOPNOTSUPP ||
	       (error == EINVAL && event->attrs[index].type == PERF_TYPE_HW_CACHE && !event->group);
}

/* Turns what selfmon_event_explain() returns into 0 or a negative errno. */
static inline int smi_errno_of_status(int status)
{
	return status <= 0 ? status : status == SELFMON_DENIED ? -EACCES : -EOPNOTSUPP;
}

/* Whether the event writes samples or other records to its ring. */
static inline bool smi_writes_records(const struct perf_event_attr *attr)
{
	const struct smi_new_attr *newer = (const void *)attr;

	return attr->sample_period || attr->sample_type || attr->mmap || attr->mmap2 ||
	       attr->mmap_data || attr->comm || attr->task || attr->context_switch ||
	       attr->namespaces || newer->ksymbol || newer->bpf_event || newer->cgroup ||
	       newer->text_poke || attr->write_backward;
}

/*
 * Probes the event, and keeps only the attributes that open, with any changes that made them open.
 */
SMI_SHARED int smi_event_fit(struct selfmon_event *event);

/* A list of one event with a copy of this attribute, and the name, kind and modes that fit it. */
SMI_SHARED int smi_event_list_from_attr(struct selfmon_event_list **out,
					const struct perf_event_attr *attr);

/* Sets the slots event that must lead a top-down event. Returns whether the event is slots. */
SMI_SHARED bool smi_event_topdown_leader(const struct selfmon_event *event,
					 struct perf_event_attr *leader);

/* How many kinds of core have a PMU: 0 without one, more than 1 on a mixed machine. */
SMI_SHARED unsigned smi_core_type_count(void);

/* The kind of core that the calling thread is on, or -1 if that is not known. */
int smi_current_core_type(void);

/* The name of a kind of core's PMU, and its CPUs as sysfs lists them. */
SMI_SHARED const char *smi_core_type_name(unsigned type);
SMI_SHARED const char *smi_core_type_cpus(unsigned type);

/* Whether the calling thread's affinity confines it to one kind of core. */
bool smi_thread_on_one_core_type(void);

/* Whether the NMI watchdog is on, and so holds a counter. */
bool smi_nmi_watchdog_is_on(void);

/* A constant sentence if a setting forbids counter reads in user space, with the fix; or NULL. */
const char *smi_user_access_obstacle(void);

#endif
