/* SPDX-License-Identifier: MIT */
/* A draft holds the attributes that a name stands for, until they become an event of a list. */
#ifndef SMI_EVENT_DRAFT_H
#define SMI_EVENT_DRAFT_H

#include "event/spec.h"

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

static inline bool smi_is_generic_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* list.c. The event, its strings and its attributes are copied. */
int smi_event_list_new(struct selfmon_event_list **out);
/* Returns a copy that lasts as long as the list, or NULL. */
char *smi_event_list_copy(struct selfmon_event_list *list, const char *text);
int smi_event_list_append(struct selfmon_event_list *list, const struct selfmon_event *event);

/* finish.c */
void smi_draft_add(struct smi_draft *draft, const struct perf_event_attr *attr, unsigned core);

/* Adds the draft to the spec's list as it is. */
int smi_draft_finish(const struct smi_spec *spec, struct smi_draft *draft, bool modes_written);

/* Applies the spec's modifiers first. */
int smi_emit(const struct smi_spec *spec, struct smi_draft *draft);

/* Does that for an event with one attribute, and with no terms but the common ones. */
int smi_emit_one(const struct smi_spec *spec, const struct perf_event_attr *attr,
		 struct smi_draft *draft);

#endif
