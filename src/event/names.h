/* SPDX-License-Identifier: MIT */
/*
 * The kinds of name. parse.c cuts a list into specs, resolve.c offers each spec to these functions,
 * and the one that knows the name fills a draft. Each file uses only those that are listed above
 * it.
 */
#ifndef SMI_EVENT_NAMES_H
#define SMI_EVENT_NAMES_H

#include "event/draft.h"

/* generic.c: these set type and config. */
bool smi_generic_find(const char *name, struct perf_event_attr *attr);
bool smi_raw_find(const char *name, struct perf_event_attr *attr);
bool smi_generic_name(const struct perf_event_attr *attr, char *name, size_t size);
int smi_generic_for_each(unsigned sources, selfmon_event_visitor *visit, void *context);

/* alias.c */
int smi_alias_apply(const struct smi_spec *spec, const struct smi_pmu *pmu, const char *name,
		    struct perf_event_attr *attr, struct smi_draft *draft);
bool smi_arm_core_lacks(const struct smi_pmu *pmu, uint64_t config);
int smi_alias_for_each(selfmon_event_visitor *visit, void *context);

/* mixed.c: turns a generic or raw attribute into one for a core PMU, or for all of them. */
int smi_generic_for_core(const struct smi_spec *spec, const struct smi_cores *cores, unsigned core,
			 struct perf_event_attr *attr);
int smi_generic_emit(const struct smi_spec *spec, const struct perf_event_attr *attr);

/* breakpoint.c */
int smi_resolve_breakpoint(struct smi_spec *spec);

/* tracepoint.c */
int smi_tracefs_find(const char **events);
bool smi_tracepoint_adds_one(uint64_t id);
bool smi_tracepoint_fires_for_user(uint64_t id);
int smi_tracepoint_for_each(selfmon_event_visitor *visit, void *context);
int smi_resolve_tracepoint(struct smi_spec *spec);

/* vendor.c, or vendor_none.c in a build without libpfm4 */
int smi_vendor_term(const struct smi_spec *spec, const struct smi_cores *cores, unsigned core,
		    const char *name, struct perf_event_attr *attr);
bool smi_vendor_has_event(const char *name);
/* Returns why there are no vendor names, or NULL. */
const char *smi_vendor_obstacle(void);
int smi_vendor_for_each(selfmon_event_visitor *visit, void *context);
int smi_resolve_vendor(struct smi_spec *spec);

/* named.c */
int smi_resolve_pmu(struct smi_spec *spec);
int smi_resolve_alias(struct smi_spec *spec, const char *name);

/* resolve.c */
int smi_resolve(struct smi_spec *spec);

#endif
