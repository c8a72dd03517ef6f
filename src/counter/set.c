/* SPDX-License-Identifier: MIT */
/* Creating, opening and closing a set. */
#include <string.h>
#include <sys/mman.h>

#include "base/thread.h"
#include "base/wiped.h"
#include "counter/counter.h"
#include "counter/rseq.h"
#include "counter/state.h"
#include "event/event.h"

enum {
	MAX_REASON = 1024 /* as long as an error can be */
};

static size_t wiped_bytes(void)
{
	return smi_whole_pages(sizeof(struct selfmon_set));
}

struct smi_state *smi_kept_state(const struct selfmon_set *set)
{
	return set->state ? set->state : (struct smi_state *)((uintptr_t)set + wiped_bytes());
}

const char *smi_state_keep(struct smi_state *state, const char *text)
{
	const char *copy = state->text;

	state->text = stpcpy(state->text, text) + 1;
	return copy;
}

/* Returns why an event needs a system call even when it is mapped, or NULL. */
static const char *lasting_obstacle(const struct selfmon_set *set,
				    const struct selfmon_event *event)
{
	const struct smi_state *state = set->state;
	const struct perf_event_attr *attr = event->attrs;
	const char *instruction = SMI_ARCH_INSTRUCTION;

	if (state->opts.syscall_only)
		return "the option syscall_only is set";
	if (!instruction)
		return "selfmon has no backend for this CPU";
	if (event->kind == SELFMON_EVENT_TOPDOWN)
		return "the top-down registers hold fractions, which only the kernel can turn into "
		       "counts";
	if (event->kind == SELFMON_EVENT_OTHER || !event->attr_count)
		return "only the kernel can read this kind of event";
	if (event->kind == SELFMON_EVENT_CORE && attr->precise_ip)
		return "the CPU may reload a precise event's counter behind the kernel's back";
	if (event->kind == SELFMON_EVENT_CORE && smi_arch_under_valgrind())
		return "valgrind cannot run the counter instruction";
	if (event->kind == SELFMON_EVENT_CORE)
		return state->may_be_mixed && !state->rseq_word && !smi_thread_on_one_core_type()
			       ? "with mixed cores, or no /sys to rule them out, a read needs "
				 "rseq, "
				 "which glibc 2.35 registers; or pin the thread to one kind of core"
			       : NULL;
	if (smi_writes_records(attr))
		return "its ring holds samples or other records";
	if (smi_kind_needs_ring(event->kind) && state->opts.plain_faults)
		return "the option plain_faults is set";
	return NULL;
}

static void describe_member(struct selfmon_set *set, const struct selfmon_event *event,
			    struct smi_member *member)
{
	const char *obstacle = lasting_obstacle(set, event);

	member->info.name = smi_state_keep(set->state, event->name);
	member->info.unit = smi_state_keep(set->state, event->unit);
	member->info.scale = event->scale;
	member->info.kind = event->kind;
	member->info.modes = event->modes;
	member->info.path = SELFMON_PATH_SYSCALL;
	member->info.reason = obstacle;
	member->info.source = SELFMON_FROM_PERF;
	member->plannable = !obstacle;
	member->sampling = event->attr_count && event->attrs->sample_period;
	member->software_pmu = event->attr_count && event->attrs->type == PERF_TYPE_SOFTWARE;
}

int smi_set_create(struct selfmon_set **out, const struct selfmon_event *const *events, size_t size,
		   const struct selfmon_opts *opts)
{
	size_t bytes = wiped_bytes() + sizeof(struct smi_state) + size * sizeof(struct smi_member);
	unsigned core_types = 1;
	struct selfmon_set *set;
	struct smi_state *state;

	for (size_t i = 0; i < size; i++) {
		const struct selfmon_event *event = events[i];

		bytes += strlen(event->name) + strlen(event->unit) + 2 +
			 (opts->keep_failed ? MAX_REASON : 0);
		if (event->kind == SELFMON_EVENT_CORE)
			core_types = smi_core_type_count();
	}
	*out = set = smi_map_wiped(bytes, wiped_bytes());
	if (!set)
		return -ENOMEM;
	set->plan.size = size;
	set->plan.fenced = opts->fenced;
	set->state = state = smi_kept_state(set);
	state->bytes = bytes;
	state->size = size;
	state->opts = *opts;
	state->mixed = core_types > 1;
	state->core_types = state->mixed ? core_types : 1;
	state->may_be_mixed = core_types != 1;
	state->counted_members = smi_all_members(size);
	state->text = (char *)&state->members[size];
	state->rseq_word = smi_rseq_word();
	set->plan.rseq_word = state->may_be_mixed ? state->rseq_word : NULL;
	for (size_t i = 0; i < size; i++)
		describe_member(set, events[i], &state->members[i]);
	return smi_owner_attach(set);
}

int smi_set_keep_or_close(struct selfmon_set **set, int result)
{
	if (result) {
		selfmon_set_close(*set);
		*set = NULL;
	}
	return result;
}

int smi_set_open_parsed(struct selfmon_set **out, const struct selfmon_event *const *events,
			size_t size, const struct selfmon_opts *given, const uint64_t *scheduled)
{
	SMI_UNCANCELLED;
	struct selfmon_opts opts;
	int result = smi_copy_options(&opts, sizeof(opts), given);

	*out = NULL;
	smi_clock_prepare();
	if (!result)
		result = smi_set_create(out, events, size, &opts);
	if (!result)
		result = smi_open_members((*out)->state, events, scheduled);
	return smi_set_keep_or_close(out, result);
}

/* A name with a period= or freq= term samples the address and the thread. */
static int parse(struct selfmon_event_list **list, const char *text, unsigned flags)
{
	int result = selfmon_event_list_parse(list, text, flags);
	const struct selfmon_event *event = result ? NULL : selfmon_event_list_at(*list, 0);

	if (!event || selfmon_event_list_size(*list) != 1 || !event->attr_count ||
	    !event->attrs->sample_period)
		return result;
	selfmon_event_list_free(*list);
	*list = NULL;
	result = selfmon_event_list_parse(list, text, flags | SELFMON_PARSE_SAMPLING);
	event = result ? NULL : selfmon_event_list_at(*list, 0);
	for (unsigned i = 0; event && i < event->attr_count; i++)
		event->attrs[i].sample_type |=
			PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			(event->attrs[i].freq ? PERF_SAMPLE_PERIOD : 0) |
			(event->kind == SELFMON_EVENT_FAULTS ? PERF_SAMPLE_ADDR : 0);
	return result;
}

int smi_set_open(struct selfmon_set **out, const char *text, const struct perf_event_attr *attr,
		 const struct selfmon_opts *given)
{
	const struct selfmon_event *events[SELFMON_MAX_EVENTS];
	size_t size;
	struct selfmon_event_list *list = NULL;
	struct selfmon_opts opts;
	int result;

	if (out)
		*out = NULL;
	if (!out || (!text && !attr))
		return smi_fail(EINVAL,
				"an open needs an event and a place for the handle, but got NULL");
	result = smi_copy_options(&opts, sizeof(opts), given);
	if (!result)
		result = attr ? smi_event_list_from_attr(&list, attr)
			      : parse(&list, text, opts.keep_failed ? SELFMON_PARSE_KEEP : 0);
	if (result)
		return result;
	size = selfmon_event_list_size(list);
	for (size_t i = 0; i < size; i++)
		events[i] = selfmon_event_list_at(list, i);
	result = smi_set_open_parsed(out, events, size, given, NULL);
	selfmon_event_list_free(list);
	return result;
}

int smi_set_start(struct selfmon_set **set)
{
	smi_set_move_descriptors(*set);
	return (*set)->state->opts.disabled ? 0
					    : smi_set_keep_or_close(set, selfmon_set_enable(*set));
}

static int map_and_start(struct selfmon_set **set)
{
	smi_map_set(*set);
	return smi_set_start(set);
}

int selfmon_set_open(struct selfmon_set **out, const char *events, const struct selfmon_opts *opts)
{
	int result = smi_set_open(out, events, NULL, opts);

	return result ? result : map_and_start(out);
}

int smi_set_open_events(struct selfmon_set **out, const struct selfmon_event *const *events,
			size_t count, const struct selfmon_opts *opts)
{
	int result = smi_set_open_parsed(out, events, count, opts, NULL);

	return result ? result : map_and_start(out);
}

size_t selfmon_set_size(const struct selfmon_set *set)
{
	return set ? set->plan.size : 0;
}

/* A forked child does not have the pages, and their addresses may be in other use. */
void smi_counter_close(struct smi_counter *counter, bool forked)
{
	if (forked)
		smi_descriptor_close(&counter->descriptor);
	else
		smi_stop_and_close(&counter->descriptor);
	if (counter->page && !forked)
		munmap(counter->page, counter->length);
	*counter = (struct smi_counter){ 0 };
}

void selfmon_set_close(struct selfmon_set *set)
{
	struct smi_state *state;
	bool forked;

	if (!set)
		return;
	state = smi_kept_state(set);
	forked = !set->state;
	if (!forked) {
		smi_owner_detach(set);
		smi_migration_log_close(&state->accounts.log);
	}
	for (size_t i = state->lender ? 0 : state->size; i--;)
		for (unsigned type = 0; type < state->core_types; type++)
			smi_counter_close(&state->members[i].counters[type], forked);
	smi_counter_close(&state->slots, forked);
	smi_counter_close(&state->watch, forked);
	smi_counter_close(&state->keeper, forked);
	smi_unmap_wiped(set, state->bytes);
}
