/* SPDX-License-Identifier: MIT */
/*
 * Which events regions count, and from which source. Nobody asked for the default events, so they
 * must never endanger or burden the program: they hold no descriptor, take no system call and no
 * trap to read, and stay away from perf_event_open under a seccomp filter.
 */
#include <sys/resource.h>

#include "counter/counter.h"
#include "event/event.h"
#include "region/recorder.h"

#define FILTERED "a seccomp filter might kill the program for opening them"
#define NEEDS_CALL "each read would be a system call"

/*
 * How many descriptors all the threads' sets hold. A forked child inherits both them and this
 * number.
 */
static size_t descriptors_held;

static const char *obstacle_in(struct selfmon_set *set)
{
	enum selfmon_status status = smi_set_opened_info(set, 0)->status;

	if (status)
		return status == SELFMON_DENIED ? "this user may not count them"
						: "this machine does not have them";
	if (smi_register_is_trapped())
		return "the hypervisor traps each read";
	smi_set_drop_descriptors(set, NEEDS_CALL);
	return smi_set_opened_info(set, 0)->status ? NEEDS_CALL : NULL;
}

/* Why a default hardware event is left out, or NULL. */
static const char *obstacle_to(const struct selfmon_event *event)
{
	struct selfmon_set *set;
	const char *obstacle;

	if (smi_is_filtered())
		return FILTERED;
	if (smi_set_open_lean(&set, &event, 1, &smi_config.opts, 0))
		return "they could not be opened";
	obstacle = obstacle_in(set);
	selfmon_set_close(set);
	return obstacle;
}

/*
 * Only page faults are taken from perf where it is allowed, as it counts them without a system call
 * and for user mode alone.
 */
static bool comes_from_scheduler(const struct selfmon_event *event)
{
	return smi_account_of(event) &&
	       (event->kind != SELFMON_EVENT_FAULTS || selfmon_event_probe(event) > 0);
}

static void add_event(const struct selfmon_event *event)
{
	uint64_t bit = SMI_BIT(smi_config.event_count);
	bool is_hardware = event->kind == SELFMON_EVENT_CORE;
	const char *obstacle = NULL;

	if (smi_config.by_default && !smi_account_of(event))
		obstacle = is_hardware ? obstacle_to(event) : "this machine does not have them";
	if (obstacle) {
		smi_config.left_out = obstacle;
		return;
	}
	if (is_hardware && (smi_config.by_default || !selfmon_event_probe(event))) {
		smi_config.hardware_mask |= bit;
		smi_config.hardware_count++;
	}
	smi_config.scheduled |= comes_from_scheduler(event) ? bit : 0;
	smi_config.events[smi_config.event_count++] = event;
}

static void assign_slots(void)
{
	size_t hardware = 1, other = 1 + smi_config.hardware_count;

	smi_config.slots = 1 + smi_config.event_count;
	smi_config.is_clock[0] = true;
	for (size_t i = 0; i < smi_config.event_count; i++) {
		size_t slot = smi_config.hardware_mask & SMI_BIT(i) ? hardware++ : other++;

		smi_config.slot_of[i] = (unsigned char)slot;
		smi_config.is_clock[slot] = smi_config.events[i]->kind == SELFMON_EVENT_CLOCK;
	}
}

void smi_events_choose(const struct selfmon_event_list *list, bool by_default)
{
	smi_config.by_default = by_default;
	for (size_t i = 0; i < selfmon_event_list_size(list); i++)
		add_event(selfmon_event_list_at(list, i));
	assign_slots();
}

/* Events that were asked for by name may hold up to half of the program's descriptors. */
static void hold_descriptors(struct selfmon_set *set)
{
	size_t count = smi_set_descriptor_count(set);
	size_t all = __atomic_add_fetch(&descriptors_held, count, __ATOMIC_RELAXED);
	struct rlimit files = { RLIM_INFINITY, RLIM_INFINITY };

	if (!count)
		return;
	getrlimit(RLIMIT_NOFILE, &files);
	if (all == count || all <= files.rlim_cur / 2) {
		smi_set_move_descriptors(set);
		return;
	}
	smi_set_drop_descriptors(set, "some threads do not count it, as their counters would take "
				      "over half of the program's descriptors; raise `ulimit -n`");
	__atomic_fetch_sub(&descriptors_held, count, __ATOMIC_RELAXED);
}

struct selfmon_set *smi_events_open(const char **left_out)
{
	static struct perf_event_attr no_attribute;
	static const struct selfmon_event filtered = {
		.name = "",
		.unit = "",
		.kind = SELFMON_EVENT_OTHER,
		.attrs = &no_attribute,
		.status = SELFMON_DENIED,
		.reason = "some threads do not count it, as they have a seccomp filter",
	};
	const struct selfmon_event *events[SELFMON_MAX_EVENTS];
	size_t optional = smi_config.by_default ? smi_config.hardware_count : 0;
	bool is_filtered = optional && smi_is_filtered();
	struct selfmon_set *set;

	for (size_t i = 0; i < smi_config.event_count; i++)
		events[i] = is_filtered && i < optional ? &filtered : smi_config.events[i];
	if (smi_set_open_lean(&set, events, smi_config.event_count, &smi_config.opts,
			      smi_config.scheduled))
		return NULL;
	if (!smi_config.by_default) {
		hold_descriptors(set);
		return set;
	}
	if (smi_set_descriptor_count(set))
		smi_set_drop_descriptors(set, "some threads do not count it, as " NEEDS_CALL);
	if (optional && smi_set_opened_info(set, 0)->status)
		*left_out = is_filtered ? FILTERED : "no thread could read them directly";
	return set;
}

void smi_events_close(struct selfmon_set *set)
{
	if (set)
		__atomic_fetch_sub(&descriptors_held, smi_set_descriptor_count(set),
				   __ATOMIC_RELAXED);
	selfmon_set_close(set);
}
