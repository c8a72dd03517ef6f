/* SPDX-License-Identifier: MIT */
/* A generic or raw event counts on one kind of core only, so each kind gets an attribute. */
#include <errno.h>
#include <string.h>

#include "event/names.h"

/*
 * Without the extended type, a generic event has to be opened as the PMU's own. sysfs has an
 * architectural event's alias only where the core implements it. The first that exists is taken.
 */
static const struct {
	const char *generic, *alias;
} arm_aliases[] = {
	{ "cycles", "cpu_cycles" },
	{ "cycles", "cycles" },
	{ "instructions", "inst_retired" },
	{ "instructions", "instructions" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "branches", "br_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

static int use_own_event(const struct smi_spec *spec, const struct smi_pmu *pmu,
			 struct perf_event_attr *attr)
{
	char name[64] = "";
	int result = SMI_UNKNOWN;

	smi_generic_name(attr, name, sizeof(name));
	attr->type = pmu->type;
	attr->config = 0;
	for (size_t i = 0; i < SMI_LENGTH(arm_aliases) && result == SMI_UNKNOWN; i++)
		if (!strcmp(name, arm_aliases[i].generic))
			result = smi_alias_apply(spec, pmu, arm_aliases[i].alias, attr, NULL);
	return result;
}

/* Returns SMI_UNKNOWN if this kind of core is known to lack the event. */
int smi_generic_for_core(const struct smi_spec *spec, const struct smi_cores *cores, unsigned core,
			 struct perf_event_attr *attr)
{
	if (!cores->mixed)
		return 0;
	if (attr->type == PERF_TYPE_RAW)
		attr->type = cores->pmus[core].type;
	else if (cores->extended_type)
		attr->config |= (uint64_t)cores->pmus[core].type << PERF_PMU_TYPE_SHIFT;
	else
		return use_own_event(spec, &cores->pmus[core], attr);
	return 0;
}

int smi_generic_emit(const struct smi_spec *spec, const struct perf_event_attr *attr)
{
	struct smi_draft draft = { 0 };
	const struct smi_cores *cores;
	int result;

	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE &&
	    attr->type != PERF_TYPE_RAW)
		return smi_emit_one(spec, attr, &draft);
	result = smi_cores_get(&cores);
	if (result)
		return smi_spec_fail_to_read(spec, result);
	if (!cores->mixed)
		return smi_emit_one(spec, attr, &draft);
	for (unsigned core = 0; core < cores->count; core++) {
		struct perf_event_attr own = *attr;

		result = smi_terms_apply(spec, NULL, &own);
		if (!result)
			result = smi_generic_for_core(spec, cores, core, &own);
		if (result < 0)
			return result;
		if (!result)
			smi_draft_add(&draft, &own, core);
	}
	if (!draft.count)
		return smi_spec_fail(
			spec, EOPNOTSUPP,
			"no core of this CPU has it; `selfmon list` shows what they have");
	return smi_emit(spec, &draft);
}
