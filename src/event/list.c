/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "event/draft.h"

/* One allocation: the event, its attributes, and then its strings. */
struct entry {
	struct selfmon_event event;
	struct perf_event_attr attrs[];
};

struct selfmon_event_list {
	size_t size;
	struct entry *entries[SELFMON_MAX_EVENTS];
};

int smi_event_list_new(struct selfmon_event_list **out)
{
	*out = calloc(1, sizeof(**out));
	return *out ? 0 : smi_fail(ENOMEM, "cannot make a list of events: %m");
}

static const char *copy_string(char **space, const char *text)
{
	const char *copy = *space;

	*space = stpcpy(*space, text) + 1;
	return copy;
}

int smi_event_list_append(struct selfmon_event_list *list, const struct selfmon_event *event)
{
	size_t strings = strlen(event->name) + strlen(event->unit) + strlen(event->reason) + 3;
	/* An event without attributes still has a zeroed one, so that attrs can always be read. */
	size_t slots = event->attr_count ? event->attr_count : 1;
	struct entry *entry;
	char *space;

	if (list->size == SELFMON_MAX_EVENTS)
		return smi_fail(E2BIG, "too many events at \"%s\": a list holds at most %d",
				event->name, SELFMON_MAX_EVENTS);
	entry = calloc(1, sizeof(*entry) + slots * sizeof(*entry->attrs) + strings);
	if (!entry)
		return smi_fail(ENOMEM, "cannot store the event \"%s\": %m", event->name);
	entry->event = *event;
	entry->event.attrs = entry->attrs;
	for (unsigned i = 0; i < event->attr_count; i++)
		entry->attrs[i] = event->attrs[i];
	space = (char *)(entry->attrs + slots);
	entry->event.name = copy_string(&space, event->name);
	entry->event.unit = copy_string(&space, event->unit);
	entry->event.reason = copy_string(&space, event->reason);
	entry->event.cause =
		entry->event.reason + (event->cause ? event->cause - event->reason : 0);
	list->entries[list->size++] = entry;
	return 0;
}

size_t selfmon_event_list_size(const struct selfmon_event_list *list)
{
	return list ? list->size : 0;
}

const struct selfmon_event *selfmon_event_list_at(const struct selfmon_event_list *list,
						  size_t index)
{
	return index < selfmon_event_list_size(list) ? &list->entries[index]->event : NULL;
}

void selfmon_event_list_free(struct selfmon_event_list *list)
{
	for (size_t i = 0; i < selfmon_event_list_size(list); i++)
		free(list->entries[i]);
	free(list);
}

int selfmon_event_attr(const struct selfmon_event *event, unsigned index,
		       struct perf_event_attr *attr, size_t size)
{
	if (!event || size < PERF_ATTR_SIZE_VER0 || index >= event->attr_count)
		return smi_fail(EINVAL, "the event has no attribute number %u of %zu bytes", index,
				size);
	if (!smi_copy_struct(attr, size, &event->attrs[index], sizeof(*event->attrs)))
		return smi_fail(E2BIG, "\"%s\" sets a field that your struct perf_event_attr lacks",
				event->name);
	attr->size = (uint32_t)size;
	return 0;
}
