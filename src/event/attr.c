/* SPDX-License-Identifier: MIT */
/* Makes an event of a perf_event_attr, with the name, kind and modes that fit it. */
#include <stdio.h>

#include "base/thread.h"
#include "event/names.h"

static void name_attribute(const struct perf_event_attr *attr, char *name, size_t size)
{
	if (smi_generic_name(attr, name, size))
		return;
	if (attr->type == PERF_TYPE_RAW)
		snprintf(name, size, "r%llx", attr->config);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		snprintf(name, size, "mem:0x%llx", attr->bp_addr);
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		snprintf(name, size, "tracepoint/config=%llu/", attr->config);
	else
		snprintf(name, size, "type=%u,config=0x%llx", attr->type, attr->config);
}

static unsigned core_type_of(const struct perf_event_attr *attr)
{
	const struct smi_cores *cores;
	int core;

	if (attr->type == PERF_TYPE_SOFTWARE || smi_cores_get(&cores))
		return 0;
	core = smi_cores_find(cores, smi_is_generic_hardware(attr)
					     ? (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT)
					     : attr->type);
	return core < 0 ? 0 : (unsigned)core;
}

int smi_event_list_from_attr(struct selfmon_event_list **out, const struct perf_event_attr *attr)
{
	SMI_UNCANCELLED;
	char name[64];
	struct smi_spec spec = { .text = name, .flags = SELFMON_PARSE_KERNEL };
	struct smi_draft draft = { .count = 1 };
	int error;

	*out = NULL;
	if (!attr)
		return smi_fail(EINVAL, "cannot open an event: the attribute is NULL");
	/* The caller's header may be older or newer than ours; a size of 0 is taken to be ours. */
	if (attr->size && attr->size < PERF_ATTR_SIZE_VER0)
		return smi_fail(
			EINVAL,
			"the attribute's size is %u; set it to sizeof(struct perf_event_attr)",
			attr->size);
	if (attr->size > 4096 || !smi_copy_struct(draft.attrs, sizeof(*attr), attr,
						  attr->size ? attr->size : sizeof(*attr)))
		return smi_fail(
			E2BIG,
			"the attribute sets a field that is newer than this build of selfmon");
	draft.core_types[0] = core_type_of(draft.attrs);
	draft.adds_one =
		attr->type == PERF_TYPE_TRACEPOINT && smi_tracepoint_adds_one(attr->config);
	/* The search reads every tracepoint's id, so it is made only where the answer matters. */
	draft.fires_for_user = attr->type == PERF_TYPE_TRACEPOINT && attr->exclude_kernel &&
			       smi_tracepoint_fires_for_user(attr->config);
	name_attribute(draft.attrs, name, sizeof(name));
	error = smi_event_list_new(&spec.list);
	if (!error)
		error = smi_draft_finish(&spec, &draft, true);
	if (error)
		selfmon_event_list_free(spec.list);
	else
		*out = spec.list;
	return error;
}
