/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <string.h>

#include "base/arena.h"
#include "event/draft.h"

/* A list lies in its own arena, as a region may parse events in a signal handler. */
struct selfmon_event_list {
	struct smi_arena arena;
	size_t size;
	struct selfmon_event *events[SELFMON_MAX_EVENTS];
};

int smi_event_list_new(struct selfmon_event_list **out)
{
	struct smi_arena arena = { 0 };

	*out = smi_arena_alloc(&arena, 1, sizeof(**out));
	if (!*out)
		return smi_fail(ENOMEM, "cannot make a list of events: %m");
	(*out)->arena = arena;
	return 0;
}

char *smi_event_list_copy(struct selfmon_event_list *list, const char *text)
{
	return smi_arena_clone(&list->arena, text, strlen(text) + 1, 1);
}

int smi_event_list_append(struct selfmon_event_list *list, const struct selfmon_event *event)
{
	struct perf_event_attr *attrs;
	struct selfmon_event *copy;

	if (list->size == SELFMON_MAX_EVENTS)
		return smi_fail(E2BIG, "too many events at \"%s\": a list holds at most %d",
				event->name, SELFMON_MAX_EVENTS);
	copy = smi_arena_clone(&list->arena, event, 1, sizeof(*event));
	/* An event without attributes still has a zeroed one, so that attrs can always be read. */
	attrs = smi_arena_alloc(&list->arena, event->attr_count ? event->attr_count : 1,
				sizeof(*attrs));
	if (copy) {
		copy->name = smi_event_list_copy(list, event->name);
		copy->unit = smi_event_list_copy(list, event->unit);
		copy->reason = smi_event_list_copy(list, event->reason);
	}
	if (!copy || !attrs || list->arena.failed)
		return smi_fail(ENOMEM, "cannot store the event \"%s\": %m", event->name);
	for (unsigned i = 0; i < event->attr_count; i++)
		attrs[i] = event->attrs[i];
	copy->attrs = attrs;
	copy->cause = copy->reason + (event->cause ? event->cause - event->reason : 0);
	list->events[list->size++] = copy;
	return 0;
}

size_t selfmon_event_list_size(const struct selfmon_event_list *list)
{
	return list ? list->size : 0;
}

const struct selfmon_event *selfmon_event_list_at(const struct selfmon_event_list *list,
						  size_t index)
{
	return index < selfmon_event_list_size(list) ? list->events[index] : NULL;
}

void selfmon_event_list_free(struct selfmon_event_list *list)
{
	if (list)
		smi_arena_free(&list->arena);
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
