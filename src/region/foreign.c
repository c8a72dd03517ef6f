/* SPDX-License-Identifier: MIT */
/* Reads what the recorders of another process have in common: its events, names and trace. */
#include "region/foreign.h"

#include <math.h>

#include "region/output.h"
#include "region/store.h"

/* No more than this is copied from a process, whatever its records claim. */
#define BUDGET_BYTES ((size_t)3 << 30)

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

bool smi_visitor_read(struct smi_visitor *visitor, const void *address, void *bytes, size_t size)
{
	const struct smi_foreign *foreign = visitor->visit.foreign;
	bool was_read = size <= visitor->budget &&
			foreign->read(foreign->context, (uintptr_t)address, bytes, size);

	visitor->budget -= was_read ? size : 0;
	visitor->damaged |= !was_read;
	return was_read;
}

const struct smi_name *smi_visitor_name(struct smi_visitor *visitor, const struct smi_name *address)
{
	struct smi_hashed *known =
		smi_hashmap_find(&visitor->names, (uintptr_t)address, NULL, NULL);
	struct smi_name head, *name;

	if (known)
		return known->value;
	if (!smi_visitor_read(visitor, address, &head, sizeof(head)))
		return NULL;
	visitor->damaged |= head.length > SELFMON_REGION_MAX_NAME;
	name = head.length > SELFMON_REGION_MAX_NAME
		       ? NULL
		       : selfmon_result_alloc(visitor->result, 1, sizeof(head) + head.length + 1);
	if (!name || !smi_visitor_read(visitor, (const char *)address + sizeof(head), name->text,
				       head.length))
		return NULL;
	name->id = head.id;
	name->length = head.length;
	smi_hashmap_add(&visitor->names, (uintptr_t)address, name);
	return name;
}

static bool take_config(struct smi_visitor *visitor, struct smi_description *description)
{
	const struct smi_region_config *given = &description->config;
	struct selfmon_event *events =
		smi_arena_alloc(&visitor->arena, SELFMON_MAX_EVENTS, sizeof(*events));

	smi_config = (struct smi_region_config){
		.event_count = given->event_count,
		.slots = given->event_count + 1,
		.scheduled = given->scheduled,
		.left_out = *description->left_out ? description->left_out : NULL,
		.hardware_count = given->hardware_count,
		.trace_calls = visitor->visit.foreign->sums_only ? 0 : given->trace_calls,
		.trace_last = smi_is_set(&given->trace_last),
		.trace_over_ns = given->trace_over_ns,
		.budget = given->budget > 0,
		.is_clock = { true },
	};
	for (size_t i = 0; events && i < given->event_count; i++) {
		struct smi_described_event *described = &description->events[i];

		if (!given->slot_of[i] || given->slot_of[i] > given->event_count)
			return false;
		END_TEXT(described->name);
		END_TEXT(described->unit);
		events[i] = (struct selfmon_event){
			.name = described->name,
			.unit = described->unit,
			.scale = isfinite(described->scale) ? described->scale : 1,
			.modes = described->modes & (SELFMON_MODE_USER | SELFMON_MODE_KERNEL),
			.attr_count = described->attr_count,
		};
		smi_config.events[i] = &events[i];
		smi_config.slot_of[i] = given->slot_of[i];
		smi_config.is_clock[1 + i] = smi_is_set(&given->is_clock[1 + i]);
	}
	return events && given->hardware_count <= given->event_count &&
	       smi_config.trace_calls <= SMI_MAX_TRACE_CALLS;
}

static bool read_description(struct smi_visitor *visitor, const struct smi_description *address)
{
	struct smi_description *description = smi_arena_alloc(
		&visitor->arena, 1,
		sizeof(*description) + SELFMON_MAX_EVENTS * sizeof(*description->events));

	if (!description ||
	    !smi_visitor_read(visitor, address, description, sizeof(*description)) ||
	    description->config.event_count > SELFMON_MAX_EVENTS ||
	    !smi_visitor_read(visitor, address + 1, description->events,
			      description->config.event_count * sizeof(*description->events)))
		return false;
	END_TEXT(description->left_out);
	END_TEXT(description->command);
	visitor->visit.description = description;
	return take_config(visitor, description);
}

static void read_trace(struct smi_visitor *visitor, const struct smi_recorders *given)
{
	size_t count = given->trace ? smi_least(given->trace_taken, smi_config.trace_calls) : 0;
	void *calls = smi_arena_alloc(&visitor->arena, count, smi_call_bytes());

	if (!count || !calls ||
	    !smi_visitor_read(visitor, given->trace, calls, count * smi_call_bytes()))
		return;
	for (size_t i = 0; i < count; i++) {
		struct smi_call *call = smi_call_at(calls, i);

		call->name = call->name ? smi_visitor_name(visitor, call->name) : NULL;
	}
	visitor->visit.process.trace = calls;
	visitor->visit.process.trace_taken = given->trace_taken;
}

static int read_process(struct smi_visitor *visitor)
{
	const struct smi_foreign *foreign = visitor->visit.foreign;
	struct smi_recorders given, *process = &visitor->visit.process;
	bool was_read = smi_visitor_read(visitor, (void *)(uintptr_t)foreign->records, &given,
					 sizeof(given));

	if (was_read && !given.first)
		return smi_fail(ENODATA, "process %d has not run a region", (int)foreign->pid);
	if (!was_read || !read_description(visitor, given.description))
		return smi_fail(EBADMSG, "the records of process %d are damaged",
				(int)foreign->pid);
	pthread_mutex_init(&process->lock, NULL);
	process->start_ns = given.start_ns;
	process->has_hardware = smi_is_set(&given.has_hardware);
	memcpy(process->left_out, given.left_out, sizeof(process->left_out) - 1);
	process->unrecorded = given.unrecorded;
	process->exit_ns = given.exit_ns;
	visitor->next_recorder = (uintptr_t)given.first;
	read_trace(visitor, &given);
	return 0;
}

static bool has_unfinished_calls(const struct selfmon_result *result)
{
	for (size_t i = 0; i < result->tree.count; i++)
		if (result->tree.regions[i].unfinished_calls)
			return true;
	return false;
}

static int visit(struct smi_visitor *visitor)
{
	const struct smi_foreign *foreign = visitor->visit.foreign;
	struct selfmon_result *result = visitor->result;
	int error = read_process(visitor);

	if (!error)
		error = smi_gather(result, &visitor->visit,
				   foreign->end_ns ? SMI_COUNT_OPEN_CALLS : 0);
	if (error)
		return error;
	for (size_t i = 0; foreign->sums_only && i < result->thread_count; i++)
		result->threads[i].tree = (struct selfmon_result_tree){ 0 };
	if (visitor->damaged)
		selfmon_result_add_note(
			result,
			"Some records of process %d could not be read, so calls are missing.",
			(int)foreign->pid);
	if (!visitor->visit.process.exit_ns && result->event_count > 1 &&
	    has_unfinished_calls(result))
		selfmon_result_add_note(
			result, "A process ended without exit(). Its unfinished calls have "
				"all their wall time, but only part of their other events.");
	return visitor->arena.failed ? smi_no_memory() : smi_result_check(result);
}

/* The code that makes a snapshot finds the events in smi_config, so that is lent to the visit. */
int smi_foreign_snapshot(struct selfmon_result **out, const struct smi_foreign *foreign)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct smi_visitor visitor = { .visit = { .foreign = foreign,
						  .next = smi_visitor_next_recorder },
				       .names = { .arena = &visitor.arena },
				       .nodes = { .arena = &visitor.arena },
				       .recorders = { .arena = &visitor.arena },
				       .budget = BUDGET_BYTES };
	int error = selfmon_result_new(&visitor.result);

	if (!error) {
		pthread_mutex_lock(&lock);
		error = visit(&visitor);
		smi_config = (struct smi_region_config){ 0 };
		pthread_mutex_unlock(&lock);
	}
	smi_arena_free(&visitor.arena);
	if (error)
		selfmon_result_free(visitor.result);
	*out = error ? NULL : visitor.result;
	return error;
}
