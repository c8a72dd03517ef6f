/* SPDX-License-Identifier: MIT */
/* A spec is one event as it was written: its head, its terms and its modifiers. */
#ifndef SMI_EVENT_SPEC_H
#define SMI_EVENT_SPEC_H

#include "base/error.h"
#include "base/number.h"
#include "base/perf.h"
#include "base/text.h"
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

/* Fails with a sentence that starts with the event as it was written. */
#define smi_spec_fail(spec, code, ...)                                                             \
	smi_fail_in(smi_fail(code, __VA_ARGS__), "event \"%s\"", (spec)->text)

/* spec.c: these fail with a sentence that names the cause and its fix. */
int smi_spec_fail_to_read(const struct smi_spec *spec, int error);
int smi_spec_fail_without_pmu(const struct smi_spec *spec);
int smi_spec_fail_without_tracefs(const struct smi_spec *spec, int error);
int smi_spec_fail_uncore(const struct smi_spec *spec, const char *pmu);

/* modifiers.c */
bool smi_is_modifiers(const char *text);
int smi_modifiers_add(struct smi_spec *spec, const char *text);
void smi_modifiers_apply(const struct smi_modifiers *modifiers, unsigned flags,
			 struct perf_event_attr *attr);

/* terms.c. Splitting works in place. The PMU is NULL for an event without fields. */
int smi_terms_split(const struct smi_spec *spec, char *text, struct smi_terms *terms);
int smi_term_apply(const struct smi_spec *spec, const struct smi_pmu *pmu,
		   const struct smi_term *term, struct perf_event_attr *attr);
int smi_terms_apply(const struct smi_spec *spec, const struct smi_pmu *pmu,
		    struct perf_event_attr *attr);
int smi_term_is_setting(const struct smi_pmu *pmu, const char *key);

#endif
