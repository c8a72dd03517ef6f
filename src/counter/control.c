/* SPDX-License-Identifier: MIT */
/* Enable, disable and reset. Any thread may call them while the owner reads. */
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/thread.h"
#include "counter/state.h"
#include "event/event.h"

void smi_stop_and_close(struct smi_descriptor *descriptor)
{
	SMI_KEEP_ERRNO;
	int fd = smi_descriptor_get(descriptor);

	if (fd >= 0)
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	smi_descriptor_close(descriptor);
}

/*
 * A pinned event that lost its counter returns end of file. Any other event fails this read,
 * because the buffer is too small.
 */
static bool has_failed(const struct smi_counter *counter, int fd)
{
	char byte;

	return counter->pinned && fd >= 0 && !syscall(SYS_read, fd, &byte, 1);
}

/* A request of 0 only checks the descriptor. */
static int switch_leader(const struct smi_counter *counter, smi_ioctl_request request)
{
	int fd = counter->leader == counter ? smi_descriptor_get(&counter->descriptor) : 0;

	if (fd < 0)
		return smi_fail(EBADF, "cannot enable or disable a counter whose descriptor the "
				       "program has closed; close the counter and open another");
	/*
	 * A failed event's times stopped when it did. If it were enabled again, it would look
	 * exact.
	 */
	if (counter->leader != counter || !request || has_failed(counter, fd) ||
	    !ioctl(fd, request, 0))
		return 0;
	return smi_fail(errno, "cannot %s a counter: %m",
			request == PERF_EVENT_IOC_ENABLE ? "enable" : "disable");
}

/*
 * The kinds of core of one group are switched one right after the other, so that their times agree.
 */
static int switch_leaders(const struct smi_state *state, smi_ioctl_request request)
{
	int result = switch_leader(&state->slots, request);

	for (size_t i = 0; i < state->size; i++)
		for (unsigned type = 0; !result && type < state->core_types; type++)
			result = switch_leader(&state->members[i].counters[type], request);
	return result;
}

/*
 * On ARM64 a thread may read the registers only if it had a running event when it was last switched
 * in. The owner may be preempted between its lock check and its read, and that read would fault if
 * the set were stopped meanwhile. So another thread that stops the set first starts a spare event,
 * the keeper.
 */
static int keep_access(struct selfmon_set *set)
{
	struct perf_event_attr cycles = { .size = sizeof(cycles),
					  .exclude_kernel = 1,
					  .exclude_guest = 1 };
	struct smi_state *state = set->state;
	pid_t tid = SMI_LOAD(state->tid);
	int fd;

	smi_arch_request_access(&cycles);
	if (!cycles.config1 || !state->register_members || set->plan.rseq_word || smi_owns(state) ||
	    !tid)
		return 0;
	fd = smi_open_for_thread(&cycles, tid, -1);
	state->keeper.descriptor = smi_descriptor_of_event(fd);
	if (fd >= 0 || fd == -ESRCH)
		return 0;
	return smi_fail(-fd, "cannot open the event that a disable from another thread needs: %m; "
			     "disable the counter in the thread that opened it");
}

/* Fills the plan now, so that the next read is fast and causes no page faults of its own. */
static void warm_up(struct selfmon_set *set)
{
	SMI_UNCANCELLED;
	struct smi_state *state = set->state;
	uint64_t values[SELFMON_MAX_EVENTS];

	if (!smi_owns(state) || !(state->register_members | state->word_members))
		return;
	selfmon_set_read_slow(set, values, state->size);
	if (state->register_members && !state->had_registers && !state->access_was_off)
		state->access_was_off = smi_user_access_obstacle();
}

int selfmon_set_enable(struct selfmon_set *set)
{
	int result = smi_set_check(set);

	if (result || set->state->enabled)
		return result;
	result = switch_leaders(set->state, PERF_EVENT_IOC_ENABLE);
	if (result)
		return result;
	smi_counter_close(&set->state->keeper, false);
	smi_accounts_turn(&set->state->accounts, smi_owns(set->state), true);
	__atomic_store_n(&set->state->enabled, true, __ATOMIC_RELEASE);
	warm_up(set);
	return 0;
}

int selfmon_set_disable(struct selfmon_set *set)
{
	int result = smi_set_check(set);

	if (result || !set->state->enabled)
		return result;
	if ((result = switch_leaders(set->state, 0)) || (result = keep_access(set)))
		return result;
	/*
	 * A software event's page does not show that it was disabled, so the plan is invalidated
	 * first.
	 */
	__atomic_store_n(&set->state->enabled, false, __ATOMIC_RELEASE);
	smi_plan_outdate(set);
	smi_accounts_turn(&set->state->accounts, smi_owns(set->state), false);
	return switch_leaders(set->state, PERF_EVENT_IOC_DISABLE);
}

/* A pinned event that found no counter stays failed until it is reset. */
static void revive_failed(const struct smi_state *state)
{
	for (size_t i = 0; i < state->size; i++) {
		for (unsigned type = 0; type < state->core_types; type++) {
			const struct smi_counter *counter = &state->members[i].counters[type];
			int fd = counter->pinned ? smi_descriptor_get(&counter->descriptor) : -1;

			if (has_failed(counter, fd) && !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) &&
			    !state->enabled)
				ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		}
	}
}

/*
 * This records the current totals as the new zero. The kernel's own reset would leave the page of a
 * running counter wrong by 2^width.
 */
int selfmon_set_reset(struct selfmon_set *set)
{
	struct smi_reading readings[SELFMON_MAX_EVENTS];
	int result = smi_set_check(set);

	if (result)
		return result;
	revive_failed(set->state);
	result = smi_kernel_read(set, smi_all_members(set->plan.size), true, readings);
	if (result)
		return result;
	for (size_t i = 0; i < set->plan.size; i++) {
		if (readings[i].failure && readings[i].lost)
			return smi_fail(EBADF,
					"cannot reset a counter whose descriptor the program "
					"has closed; close the counter and open another");
	}
	for (size_t i = 0; i < set->plan.size; i++) {
		struct smi_member *member = &set->state->members[i];

		if (readings[i].failure)
			continue;
		SMI_STORE(member->zero_value, readings[i].value);
		SMI_STORE(member->zero_gap, smi_growth(readings[i].running, readings[i].enabled));
		SMI_STORE(member->zero_enabled, readings[i].enabled);
	}
	smi_plan_outdate(set);
	warm_up(set);
	return 0;
}
