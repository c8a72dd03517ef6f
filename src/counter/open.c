/* SPDX-License-Identifier: MIT */
/*
 * Opening a set's perf events, disabled, in groups that fit the PMU. Where perf is forbidden, the
 * scheduler's accounts take their place.
 */
#include <unistd.h>

#include "counter/state.h"
#include "event/event.h"

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct group {
	const struct smi_counter *leader; /* NULL while it is empty */
	unsigned number;
};

struct opener {
	struct smi_state *state;
	const struct selfmon_event *event; /* being opened */
	unsigned groups;
	struct group software, topdown;
	struct group implicit[SELFMON_MAX_CORE_TYPES], braced[SELFMON_MAX_CORE_TYPES];
	unsigned braces; /* the {group} that braced is for */
	bool watchdog;
	/*
	 * A spare event reserves the NMI watchdog's counter in each group that the library makes
	 * up.
	 */
	struct smi_descriptor spare[SELFMON_MAX_CORE_TYPES];
};

/* A fork in another thread may keep the spare open and in its group, so it is disabled too. */
static void release_spare(struct opener *opener, unsigned type)
{
	smi_stop_and_close(&opener->spare[type]);
}

static int open_in(struct opener *opener, const struct group *group, struct perf_event_attr *attr)
{
	opener->state->called_perf = true;
	return smi_open_event(opener->event, attr,
			      group->leader ? group->leader->descriptor.number : -1);
}

/*
 * Samples that were lost since the last drain are in no record. From Linux 6.0, read(2) gives their
 * number.
 */
static int open_with_losses(struct opener *opener, const struct group *group,
			    struct perf_event_attr *attr)
{
	int fd;

	attr->read_format |= PERF_FORMAT_LOST;
	fd = open_in(opener, group, attr);
	if (fd != -EINVAL)
		return fd;
	attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	return open_in(opener, group, attr);
}

/*
 * Only the leader is opened disabled. If a group is enabled any other way, software members can
 * stay at 0.
 */
static int join(struct opener *opener, struct group *group, struct perf_event_attr attr,
		struct smi_counter *counter)
{
	bool leads = !group->leader;
	bool grouped = opener->state->size > 1 || group == &opener->topdown;
	bool sampled = attr.sample_period && attr.sample_period != SMI_ENDLESS_PERIOD;
	struct smi_descriptor descriptor;
	int fd;

	attr.disabled = leads;
	/*
	 * When ARM's driver checks that a group fits, it leaves out a disabled leader unless that
	 * has this bit. An exec closes the descriptor, so the bit does nothing else.
	 */
	attr.enable_on_exec = leads && grouped && group != &opener->software;
	attr.pinned &= leads;
	attr.exclusive &= leads;
	attr.read_format = TIMES | (grouped ? PERF_FORMAT_GROUP | PERF_FORMAT_ID : 0);
	fd = sampled && !grouped ? open_with_losses(opener, group, &attr)
				 : open_in(opener, group, &attr);
	if (fd < 0)
		return fd;
	descriptor = smi_descriptor_of_event(fd);
	/*
	 * Under a seccomp filter that forbids ioctl, the event could be neither enabled nor
	 * recognised.
	 */
	if (!descriptor.identity) {
		close(fd);
		return -EPERM;
	}
	if (leads)
		*group = (struct group){ .leader = counter, .number = opener->groups++ };
	*counter = (struct smi_counter){ .descriptor = descriptor,
					 .leader = group->leader,
					 .id = descriptor.identity,
					 .grouped = grouped,
					 .pinned = attr.pinned };
	if (sampled)
		opener->state->sample_attr = attr;
	return 0;
}

/*
 * The kernel accepts a group that fits an empty PMU, and then never runs it while the watchdog
 * holds a counter. A second copy of one member keeps that counter free until the group is full.
 */
static int join_implicit(struct opener *opener, unsigned type, struct perf_event_attr attr,
			 struct smi_counter *counter)
{
	struct group *group = &opener->implicit[type], fresh = { 0 };
	int result = join(opener, group, attr, counter);

	if (group->leader && (result == -EINVAL || result == -ENOSPC)) {
		result = join(opener, &fresh, attr, counter);
		if (!result) {
			release_spare(opener, type);
			*group = fresh;
		}
	}
	attr.disabled = 0;
	if (!result && opener->watchdog && !opener->spare[type].identity)
		opener->spare[type] = smi_descriptor_of_event(open_in(opener, group, &attr));
	return result;
}

static int open_core_counter(struct opener *opener, const struct selfmon_event *event,
			     unsigned index, struct smi_member *member)
{
	unsigned type = event->core_types[index];
	struct perf_event_attr attr = event->attrs[index];
	struct group alone = { 0 }, *group = &opener->implicit[type];
	int result;

	if (member->plannable)
		smi_arch_request_access(&attr);
	if (event->group)
		group = &opener->braced[type];
	else if (attr.pinned || attr.exclusive || member->sampling)
		group = &alone;
	if (group == &opener->implicit[type])
		result = join_implicit(opener, type, attr, &member->counters[type]);
	else
		result = join(opener, group, attr, &member->counters[type]);
	if (!result && !index)
		member->info.group = group->number;
	return result;
}

/* A core type that lacks the event shows as time not counted. */
static int open_core(struct opener *opener, const struct selfmon_event *event,
		     struct smi_member *member)
{
	unsigned opened = 0;
	int result = 0;

	if (event->group != opener->braces)
		for (unsigned type = 0; type < SELFMON_MAX_CORE_TYPES; type++)
			opener->braced[type] = (struct group){ 0 };
	opener->braces = event->group;
	for (unsigned i = 0; i < event->attr_count; i++) {
		result = open_core_counter(opener, event, i, member);
		/* ARM64 refuses user access to a 64-bit counter that it has to chain. */
		if (result == -EOPNOTSUPP && member->plannable && !opened) {
			member->plannable = false;
			result = open_core_counter(opener, event, i, member);
		}
		if (result && !smi_core_type_lacks(event, i, -result))
			return result;
		opened += !result;
	}
	member->summed = opener->state->mixed && opened == opener->state->core_types;
	return opened ? 0 : result;
}

static int open_topdown(struct opener *opener, const struct selfmon_event *event,
			struct smi_member *member)
{
	struct smi_counter *slots = &opener->state->slots;
	struct perf_event_attr leader;
	bool is_slots = smi_event_topdown_leader(event, &leader);
	int result = !slots->leader ? join(opener, &opener->topdown, leader, slots) : 0;

	member->info.group = opener->topdown.number;
	if (result || !is_slots)
		return result ? result
			      : join(opener, &opener->topdown, event->attrs[0], member->counters);
	member->counters[0] = *slots;
	member->counters[0].descriptor = (struct smi_descriptor){ 0 };
	return 0;
}

static int open_software(struct opener *opener, const struct selfmon_event *event,
			 struct smi_member *member)
{
	struct perf_event_attr attr = event->attrs[0], ring;
	int result = -EINVAL;

	attr.pinned = attr.exclusive = 0;
	if (smi_kind_needs_ring(member->info.kind) && member->plannable) {
		/*
		 * The period is set to 1 when a ring is mapped. Until then the event costs no more
		 * than plain counting.
		 */
		ring = attr;
		ring.sample_period = SMI_ENDLESS_PERIOD;
		ring.watermark = 1;
		ring.wakeup_watermark = UINT32_MAX;
		result = join(opener, &opener->software, ring, member->counters);
		member->plannable = !result;
	}
	if (result)
		result = join(opener, &opener->software, attr, member->counters);
	member->info.group = opener->software.number;
	return result;
}

static int open_by_perf(struct opener *opener, const struct selfmon_event *event,
			struct smi_member *member)
{
	struct group alone = { 0 };
	int result;

	opener->event = event;
	if (!event->attr_count)
		return event->status == SELFMON_DENIED ? -EACCES : -EOPNOTSUPP;
	if (event->kind == SELFMON_EVENT_CORE)
		return open_core(opener, event, member);
	if (event->kind == SELFMON_EVENT_TOPDOWN)
		return open_topdown(opener, event, member);
	if (event->kind != SELFMON_EVENT_OTHER && !member->sampling)
		return open_software(opener, event, member);
	result = join(opener, &alone, event->attrs[0], member->counters);
	member->info.group = alone.number;
	return result;
}

static int open_account(struct opener *opener, size_t index, enum smi_account account)
{
	struct smi_state *state = opener->state;
	struct smi_member *member = &state->members[index];
	int result = smi_accounts_add(&state->accounts, account);

	if (result)
		return result;
	state->account_members |= SMI_BIT(index);
	member->account = account;
	member->software_pmu = false;
	member->info.modes = SMI_BOTH_MODES;
	member->info.source =
		account == SMI_MIGRATIONS ? SELFMON_FROM_PERF : SELFMON_FROM_SCHEDULER;
	member->info.group = opener->software.number;
	member->plannable = !member->info.reason && member->info.kind != SELFMON_EVENT_FAULTS;
	if (member->info.kind == SELFMON_EVENT_FAULTS)
		member->info.reason =
			"the scheduler's count of faults takes a system call; with perf "
			"events a ring would spare it";
	return 0;
}

/*
 * Returns 0 if one of the scheduler's accounts can take the event's place, and else perf's error.
 */
static int fall_back(struct opener *opener, const struct selfmon_event *event, size_t index,
		     bool to_scheduler, int error)
{
	enum smi_account account = to_scheduler ? smi_account_of(event) : SMI_NO_ACCOUNT;
	int result;

	if (error == -EACCES && event->kind == SELFMON_EVENT_MIGRATIONS &&
	    !opener->state->members[index].sampling)
		account = SMI_MIGRATIONS;
	if (!account || !smi_is_refusal(-error))
		return error;
	result = open_account(opener, index, account);
	return !result || result == -EMFILE || result == -ENFILE ? result : error;
}

void smi_member_give_up(struct smi_state *state, size_t index, enum selfmon_status status,
			const char *reason)
{
	struct smi_member *member = &state->members[index];

	state->counted_members &= ~SMI_BIT(index);
	member->plannable = false;
	member->info.status = status;
	member->info.path = SELFMON_PATH_NONE;
	member->info.reason = reason;
}

static int open_member(struct opener *opener, const struct selfmon_event *event, size_t index,
		       const uint64_t *scheduled)
{
	struct smi_state *state = opener->state;
	int result;

	if (scheduled && *scheduled & SMI_BIT(index))
		return open_account(opener, index, smi_account_of(event));
	result = open_by_perf(opener, event, &state->members[index]);
	if (result)
		result = fall_back(opener, event, index, !scheduled, result);
	if (result)
		result = selfmon_event_explain(event, -result);
	if (result <= 0 || !state->opts.keep_failed)
		return smi_errno_of_status(result);
	smi_member_give_up(state, index, (enum selfmon_status)result,
			   smi_state_keep(state, selfmon_last_error()));
	return 0;
}

int smi_open_members(struct smi_state *state, const struct selfmon_event *const *events,
		     const uint64_t *scheduled)
{
	struct opener opener = { .state = state };
	size_t core_events = 0;
	int result = 0;

	for (size_t i = 0; i < state->size; i++)
		core_events += state->members[i].info.kind == SELFMON_EVENT_CORE;
	opener.watchdog = core_events > 1 && smi_nmi_watchdog_is_on();
	for (size_t i = 0; !result && i < state->size; i++)
		result = open_member(&opener, events[i], i, scheduled);
	for (unsigned type = 0; type < SELFMON_MAX_CORE_TYPES; type++)
		release_spare(&opener, type);
	return result;
}
