/* SPDX-License-Identifier: MIT */
/*
 * Deciding an event's kind and modes, and removing exclusions that would make it count a false
 * zero.
 */
#include <string.h>

#include "event/draft.h"

enum {
	/*
	 * Intel's pseudo-encodings: event 0, with the unit mask choosing a fixed counter or a
	 * metric.
	 */
	INTEL_SLOTS = 0x0400,
	INTEL_FIRST_METRIC = 0x8000,
	INTEL_METRIC_BITS = 0x0f00
};

void smi_draft_add(struct smi_draft *draft, const struct perf_event_attr *attr, unsigned core)
{
	draft->attrs[draft->count] = *attr;
	draft->core_types[draft->count++] = core;
}

static enum selfmon_event_kind software_kind(uint64_t config)
{
	switch (config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return SELFMON_EVENT_CLOCK;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return SELFMON_EVENT_SWITCHES;
	case PERF_COUNT_SW_CPU_MIGRATIONS:
		return SELFMON_EVENT_MIGRATIONS;
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
	case PERF_COUNT_SW_ALIGNMENT_FAULTS:
	case PERF_COUNT_SW_EMULATION_FAULTS:
		return SELFMON_EVENT_FAULTS;
	default:
		return SELFMON_EVENT_OTHER;
	}
}

/*
 * Returns 1 or 0, or a negative errno for a shortage. On a PMU without slots, the same numbers are
 * ordinary events.
 */
static int is_topdown(const struct smi_cores *cores, const struct perf_event_attr *attr)
{
	uint64_t code = attr->config & 0xffff;
	int core = smi_cores_find(cores, attr->type);

	if (core < 0 ||
	    (code != INTEL_SLOTS && (code & ~(uint64_t)INTEL_METRIC_BITS) != INTEL_FIRST_METRIC))
		return 0;
	return smi_pmu_has(&cores->pmus[core], "events/slots");
}

/* Only the big cores have slots, so the events that are divided by slots are counted only there. */
static int classify_core_event(const struct smi_cores *cores, struct smi_draft *draft)
{
	for (unsigned i = 0; i < draft->count; i++) {
		int topdown = is_topdown(cores, &draft->attrs[i]);

		if (topdown < 0)
			return topdown;
		if (topdown) {
			draft->attrs[0] = draft->attrs[i];
			draft->core_types[0] = draft->core_types[i];
			draft->count = 1;
			return SELFMON_EVENT_TOPDOWN;
		}
	}
	return SELFMON_EVENT_CORE;
}

/*
 * Returns the kind, or a negative errno for a shortage. It sets *cores only for an event that a
 * core PMU may count.
 */
static int classify(struct smi_draft *draft, const struct smi_cores **cores)
{
	const struct perf_event_attr *attr = draft->attrs;
	int error;

	if (attr->type == PERF_TYPE_SOFTWARE)
		return (int)software_kind(attr->config);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return draft->adds_one ? SELFMON_EVENT_TRACEPOINT : SELFMON_EVENT_OTHER;
	error = smi_cores_get(cores);
	if (error)
		return error;
	if (smi_is_generic_hardware(attr) || attr->type == PERF_TYPE_RAW ||
	    smi_cores_find(*cores, attr->type) >= 0)
		return classify_core_event(*cores, draft);
	return SELFMON_EVENT_OTHER;
}

static bool happens_in_kernel(const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_SOFTWARE)
		return attr->type == PERF_TYPE_TRACEPOINT;
	return attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	       attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
	       attr->config == PERF_COUNT_SW_CGROUP_SWITCHES;
}

static void exclude_only_kernel(struct perf_event_attr *attr, bool exclude)
{
	attr->exclude_user = 0;
	attr->exclude_kernel = attr->exclude_hv = exclude;
}

/* Corrects the exclusions of an attribute, and returns the modes that its count covers. */
static unsigned settle_modes(struct perf_event_attr *attr, enum selfmon_event_kind kind,
			     const struct smi_draft *draft, unsigned flags)
{
	if (happens_in_kernel(attr)) {
		/*
		 * A tracepoint that fires for user mode loses nothing by the exclusion, and then
		 * needs no privilege.
		 */
		exclude_only_kernel(attr, draft->fires_for_user);
		return SMI_BOTH_MODES;
	}
	if (kind == SELFMON_EVENT_CLOCK && !(flags & SELFMON_PARSE_SAMPLING)) {
		/*
		 * A clock's count ignores exclusions, so it gets the ones that need no privilege.
		 */
		if (!(flags & SELFMON_PARSE_KERNEL))
			exclude_only_kernel(attr, true);
		return SMI_BOTH_MODES;
	}
	if (kind == SELFMON_EVENT_OTHER && attr->type >= PERF_TYPE_MAX) {
		/* msr and its like cannot tell modes apart, and reject every exclusion. */
		exclude_only_kernel(attr, false);
		attr->exclude_idle = attr->exclude_host = attr->exclude_guest = 0;
	}
	return (attr->exclude_user ? 0U : SELFMON_MODE_USER) |
	       (attr->exclude_kernel ? 0U : SELFMON_MODE_KERNEL);
}

int smi_draft_finish(const struct smi_spec *spec, struct smi_draft *draft, bool modes_written)
{
	const struct smi_cores *cores = NULL;
	int kind = classify(draft, &cores);
	struct selfmon_event event = {
		.name = draft->name   ? draft->name
			: spec->label ? spec->label
				      : spec->text,
		.unit = kind == SELFMON_EVENT_CLOCK ? "ns" : draft->unit,
		.scale = draft->scale > 0 ? draft->scale : 1,
		.kind = (enum selfmon_event_kind)kind,
		.modes_written = modes_written,
		.guest_written = spec->modifiers.guest || spec->modifiers.host,
		.group = spec->group,
		.attr_count = draft->count,
		.attrs = draft->attrs,
		.reason = "",
	};

	if (kind < 0)
		return smi_spec_fail_to_read(spec, kind);
	for (unsigned i = 0; i < draft->count; i++) {
		draft->attrs[i].size = sizeof(*draft->attrs);
		event.core_types[i] = draft->core_types[i];
		event.modes = settle_modes(&draft->attrs[i], event.kind, draft, spec->flags);
		/* Apple's PMUs cannot count in a guest, and insist on being told not to. */
		if (kind == SELFMON_EVENT_CORE && cores &&
		    !strncmp(cores->pmus[0].name, "apple_", 6))
			draft->attrs[i].exclude_guest = !spec->modifiers.guest;
	}
	return smi_event_list_append(spec->list, &event);
}

int smi_emit(const struct smi_spec *spec, struct smi_draft *draft)
{
	const struct smi_modifiers *modifiers = &spec->modifiers;

	for (unsigned i = 0; i < draft->count; i++)
		smi_modifiers_apply(modifiers, spec->flags, &draft->attrs[i]);
	return smi_draft_finish(spec, draft,
				modifiers->user || modifiers->kernel || modifiers->hypervisor);
}

int smi_emit_one(const struct smi_spec *spec, const struct perf_event_attr *attr,
		 struct smi_draft *draft)
{
	int error;

	smi_draft_add(draft, attr, 0);
	error = smi_terms_apply(spec, NULL, draft->attrs);
	return error ? error : smi_emit(spec, draft);
}

bool smi_event_topdown_leader(const struct selfmon_event *event, struct perf_event_attr *leader)
{
	const struct perf_event_attr *attr = event->attrs;

	*leader = (struct perf_event_attr){
		.size = sizeof(*leader),
		.type = attr->type,
		.config = INTEL_SLOTS,
		.exclude_user = attr->exclude_user,
		.exclude_kernel = attr->exclude_kernel,
		.exclude_hv = attr->exclude_hv,
		.exclude_host = attr->exclude_host,
		.exclude_guest = attr->exclude_guest,
	};
	return (attr->config & 0xffff) == INTEL_SLOTS;
}
