/* SPDX-License-Identifier: MIT */
/*
 * The stages of parsing. parse.c cuts a list into specs, resolve.c offers each to the sources of
 * names, the source that knows it fills a draft, and finish.c makes that an event of the list.
 */
#ifndef SMI_EVENT_PARSE_H
#define SMI_EVENT_PARSE_H

#include "base/error.h"
#include "event/event.h"
#include "event/pmu.h"

enum {
	SMI_NAME_SIZE = SELFMON_MAX_EVENT_NAME + 1,
	SMI_MAX_TERMS = 32,
	/*
	 * What a source returns, in place of 0 or a negative errno, for a name that is not its own.
	 */
	SMI_UNKNOWN = 1
};

struct smi_modifiers {
	bool user, kernel, hypervisor, guest, host, not_idle, pinned, exclusive, weak;
	unsigned precise;
};

struct smi_term {
	const char *key;
	const char *value; /* NULL without "=" */
};

struct smi_terms {
	unsigned count;
	struct smi_term at[SMI_MAX_TERMS];
};

/* One event as written: head, or head/terms/modifiers. */
struct smi_spec {
	struct selfmon_event_list *list;
	unsigned flags;
	unsigned group;
	const char *text;
	const char *head;  /* may end in :modifiers, which only its source can tell from a name */
	const char *label; /* the name= term, or NULL */
	bool has_slashes;
	struct smi_terms terms;
	struct smi_modifiers modifiers;
};

struct smi_draft {
	const char *name; /* NULL for the spec's own */
	char unit[32];
	double scale;        /* 0 for none */
	bool adds_one;       /* a tracepoint known to add 1 each time */
	bool fires_for_user; /* a tracepoint that the kernel attributes to user mode */
	unsigned count;
	struct perf_event_attr attrs[SELFMON_MAX_CORE_TYPES];
	unsigned core_types[SELFMON_MAX_CORE_TYPES];
};

/* Fails with a sentence that starts with the event as written. */
#define smi_spec_fail(spec, code, format, ...)                                                     \
	smi_fail(code, "event \"%s\": " format, (spec)->text, ##__VA_ARGS__)

/* list.c. The event, its strings and its attributes are copied. */
int smi_event_list_new(struct selfmon_event_list **out);
int smi_event_list_append(struct selfmon_event_list *list, const struct selfmon_event *event);

/* modifiers.c */
bool smi_is_modifiers(const char *text);
int smi_modifiers_add(struct smi_spec *spec, const char *text);
void smi_modifiers_apply(const struct smi_modifiers *modifiers, unsigned flags,
			 struct perf_event_attr *attr);

/* terms.c. Splitting and trimming work in place. The PMU is NULL for an event without fields. */
char *smi_trim(char *text);
bool smi_parse_number(const char *text, unsigned base, uint64_t *value);
int smi_terms_split(const struct smi_spec *spec, char *text, struct smi_terms *terms);
int smi_term_apply(const struct smi_spec *spec, const struct smi_pmu *pmu,
		   const struct smi_term *term, struct perf_event_attr *attr);
int smi_terms_apply(const struct smi_spec *spec, const struct smi_pmu *pmu,
		    struct perf_event_attr *attr);
int smi_term_is_setting(const struct smi_pmu *pmu, const char *key);

/* generic.c: these set type and config. */
bool smi_generic_find(const char *name, struct perf_event_attr *attr);
bool smi_raw_find(const char *name, struct perf_event_attr *attr);
bool smi_generic_name(const struct perf_event_attr *attr, char *name, size_t size);
int smi_generic_for_each(unsigned sources, selfmon_event_visitor *visit, void *context);

/* mixed.c: turns a generic or raw attribute into one for a core PMU, or for all of them. */
int smi_generic_for_core(const struct smi_spec *spec, const struct smi_cores *cores, unsigned core,
			 struct perf_event_attr *attr);
int smi_generic_emit(const struct smi_spec *spec, const struct perf_event_attr *attr);

/* alias.c */
int smi_alias_apply(const struct smi_spec *spec, const struct smi_pmu *pmu, const char *name,
		    struct perf_event_attr *attr, struct smi_draft *draft);
bool smi_arm_core_lacks(const struct smi_pmu *pmu, uint64_t config);
bool smi_alias_is_event(const char *file);
int smi_alias_for_each(selfmon_event_visitor *visit, void *context);

/* The sources. */
int smi_resolve(struct smi_spec *spec);
int smi_resolve_pmu(struct smi_spec *spec);
int smi_resolve_alias(struct smi_spec *spec, const char *name);
int smi_resolve_breakpoint(struct smi_spec *spec);
int smi_resolve_tracepoint(struct smi_spec *spec);
int smi_resolve_vendor(struct smi_spec *spec);

/* tracepoint.c */
int smi_tracefs_find(const char **events);
bool smi_tracepoint_adds_one(uint64_t id);
bool smi_tracepoint_fires_for_user(uint64_t id);
int smi_tracepoint_for_each(selfmon_event_visitor *visit, void *context);

/* vendor.c */
int smi_vendor_term(const struct smi_spec *spec, const struct smi_cores *cores, unsigned core,
		    const char *name, struct perf_event_attr *attr);
bool smi_vendor_has_event(const char *name);
bool smi_vendor_knows_cpu(void);
int smi_vendor_for_each(selfmon_event_visitor *visit, void *context);

/* finish.c */
void smi_draft_add(struct smi_draft *draft, const struct perf_event_attr *attr, unsigned core);
int smi_emit(const struct smi_spec *spec, struct smi_draft *draft);
int smi_emit_one(const struct smi_spec *spec, const struct perf_event_attr *attr,
		 struct smi_draft *draft);

/* nearest.c: keeps the closest of the names offered, if it is close enough to be a slip. */
struct smi_nearest {
	const char *wanted;
	size_t distance;
	char hint[SMI_NAME_SIZE + 32]; /* "; did you mean ...?", or "" */
};

void smi_nearest_offer(struct smi_nearest *nearest, const char *name);
void smi_nearest_offer_files(struct smi_nearest *nearest, const char *pmu, const char *directory);
void smi_nearest_offer_events(struct smi_nearest *nearest, unsigned sources);

/* explain.c: failures that name the cause and its fix. */
int smi_spec_fail_to_read(const struct smi_spec *spec, int error);
int smi_spec_fail_without_pmu(const struct smi_spec *spec);
int smi_spec_fail_without_tracefs(const struct smi_spec *spec, int error);
int smi_spec_fail_uncore(const struct smi_spec *spec, const char *pmu);

#endif
