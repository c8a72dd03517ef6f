/* SPDX-License-Identifier: MIT */
/* Turns the kernel's bare errno into the real cause. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/thread.h"
#include "event/event.h"

/* What the kernel most likely meant, once permissions and a missing PMU are ruled out. */
static const char *refusal(const struct selfmon_event *event, int error)
{
	const struct perf_event_attr *attr = event->attrs;

	if (attr->type == PERF_TYPE_BREAKPOINT)
		return "the CPU cannot watch this: the address must be aligned to a length of 1, "
		       "2, 4 or 8, and x86 has no breakpoint for reads alone";
	if (attr->precise_ip && error != ENOENT)
		return "the modifier p needs a sampled event and a PMU that is precise about it; "
		       "leave it out";
	if (error == EINVAL && event->group)
		return "the kernel rejects it, or its {group} needs more counters than there are "
		       "or mixes PMUs; split the group";
	if (error != ENOENT && (attr->exclude_idle || attr->exclude_host || attr->exclude_guest))
		return "the PMU lacks it, or one of the modifiers I, G and H";
	if (smi_is_hardware_event(event))
		return "this CPU's PMU does not have it; `selfmon list` shows what it has";
	return "this kernel does not have it, or cannot count it for one thread; `selfmon list` "
	       "shows what works";
}

static int explain_shortage(const struct selfmon_event *event, int error)
{
	struct selfmon_finding finding;

	if (smi_cause_descriptors(&finding, error))
		return smi_fail_to_count(event->name, error, &finding);
	if (error == ENOSPC && event->attrs->type == PERF_TYPE_BREAKPOINT)
		smi_set_error(error,
			      "all the CPU's debug registers are in use; close another breakpoint");
	else if (error == EBUSY)
		smi_set_error(
			error,
			"another program has the PMU to itself; stop that profiler or tracer");
	else if (error == ENOMEM || error == ENOSPC || error == ESRCH || error == EINTR)
		smi_set_error(error, "%m");
	else
		return 0;
	return smi_fail_in(-error, "cannot count \"%s\"", event->name);
}

int selfmon_event_explain(const struct selfmon_event *event, int error)
{
	SMI_UNCANCELLED;
	struct selfmon_finding finding;
	bool denied = error == EACCES || error == EPERM;
	int result;

	if (!event || error <= 0)
		return smi_fail(EINVAL,
				"selfmon_event_explain needs an event and a positive errno");
	if (!event->attr_count) {
		const char *cause = event->cause ? event->cause : event->reason;

		smi_set_error(error, "%s", cause);
		if (cause > event->reason)
			smi_prefix_error("%.*s", (int)(cause - event->reason) - (int)strlen(": "),
					 event->reason);
		return (int)event->status;
	}
	result = explain_shortage(event, error);
	if (result)
		return result;
	if (smi_cause_blocked_call(&finding) ||
	    (smi_is_hardware_event(event) && smi_cause_no_pmu(&finding)) ||
	    (denied && smi_cause_denial(&finding, !event->attrs->exclude_kernel))) {
		smi_fail_to_count(event->name, error, &finding);
		if (finding.obstacle == SELFMON_OBSTACLE_NO_PERF ||
		    finding.obstacle == SELFMON_OBSTACLE_NO_PMU)
			return SELFMON_UNSUPPORTED;
		return SELFMON_DENIED;
	}
	if (error == ENOENT)
		smi_set_error(error, "%s", refusal(event, error));
	else
		smi_set_error(error, "%m: %s", refusal(event, error));
	smi_prefix_error("cannot count \"%s\"", event->name);
	return SELFMON_UNSUPPORTED;
}

/* Returns 0 or a positive errno. */
static int try_attribute(const struct selfmon_event *event, struct perf_event_attr *attr)
{
	struct perf_event_attr slots;
	int leader = -1, fd;

	if (event->kind == SELFMON_EVENT_TOPDOWN && !smi_event_topdown_leader(event, &slots)) {
		slots.disabled = 1;
		leader = smi_open_event(event, &slots, -1);
		if (leader < 0)
			return -leader;
	}
	attr->disabled = 1;
	fd = smi_open_event(event, attr, leader);
	attr->disabled = 0;
	if (fd >= 0)
		close(fd);
	if (leader >= 0)
		close(leader);
	return fd < 0 ? -fd : 0;
}

int smi_event_fit(struct selfmon_event *event)
{
	SMI_UNCANCELLED;
	int error = ENOENT;
	unsigned kept = 0;

	for (unsigned i = 0; i < event->attr_count; i++) {
		struct perf_event_attr attr = event->attrs[i];

		error = try_attribute(event, &attr);
		if (error && !smi_core_type_lacks(event, i, error))
			return selfmon_event_explain(event, error);
		if (!error) {
			event->core_types[kept] = event->core_types[i];
			event->attrs[kept++] = attr;
		}
	}
	if (!kept)
		return selfmon_event_explain(event, error);
	event->attr_count = kept;
	return 0;
}

int selfmon_event_probe(const struct selfmon_event *event)
{
	struct perf_event_attr attrs[SELFMON_MAX_CORE_TYPES] = { 0 };
	struct selfmon_event copy;

	if (!event)
		return selfmon_event_explain(event, ENOENT);
	copy = *event;
	copy.attrs = attrs;
	for (unsigned i = 0; i < event->attr_count; i++)
		attrs[i] = event->attrs[i];
	return smi_event_fit(&copy);
}
