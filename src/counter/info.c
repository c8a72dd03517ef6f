/* SPDX-License-Identifier: MIT */
/* Which path a counter reads by now, and why not a faster one. */
#include "base/thread.h"
#include "counter/counter.h"
#include "counter/state.h"
#include "event/event.h"

const char *selfmon_path_name(enum selfmon_path path)
{
	static const char *const names[] = { "none",   "read(2)", SMI_ARCH_INSTRUCTION,
					     "clock",  "cached",  "ring",
					     "syscall" };

	return (size_t)path < SMI_LENGTH(names) && names[path] ? names[path] : "unknown";
}

static const char *status_reason(const struct smi_state *state, const struct smi_member *member,
				 const struct smi_reading *reading, enum selfmon_status status)
{
	int core_type = smi_current_core_type();
	bool elsewhere = core_type < 0 || !member->counters[core_type].leader;

	if (status == SELFMON_NOT_COUNTED && reading->lost)
		return "the program has closed its descriptor";
	if (status == SELFMON_NOT_COUNTED && member->account)
		return "the scheduler's count could not be read; another thread needs /proc for "
		       "that";
	if (state->mixed && member->info.kind == SELFMON_EVENT_CORE && elsewhere)
		return "it counts on only some kinds of core, and the thread is on another; pin "
		       "the "
		       "thread";
	if (status == SELFMON_DENIED)
		return "too many context switches came between two reads; read more often, or run "
		       "`sysctl kernel.perf_event_paranoid=1`";
	if (status == SELFMON_NOT_COUNTED &&
	    member->counters[core_type < 0 || !state->mixed ? 0 : core_type].pinned)
		return "it is pinned and found no free counter, so the kernel stopped it; count "
		       "fewer "
		       "pinned events (the NMI watchdog is one), and reset it";
	if (status == SELFMON_NOT_COUNTED && smi_nmi_watchdog_is_on())
		return "its group has not fitted on the PMU, where the NMI watchdog holds a "
		       "counter; split the group, or run `sysctl kernel.nmi_watchdog=0`";
	if (state->may_be_mixed && !member->summed)
		return "it may count on only some kinds of core, and the thread ran on another or "
		       "other events took its counter; pin the thread";
	if (status == SELFMON_NOT_COUNTED)
		return "its group has not had the PMU, which other events hold; count fewer "
		       "events, or for longer";
	return "more events are open than the PMU has counters, so they take turns; count fewer at "
	       "a time";
}

/* Returns why a member that has a fast path cannot use it just now, or NULL. */
static const char *passing_obstacle(struct selfmon_set *set, const struct smi_member *member)
{
	const char *setting;

	if (!smi_owns(set->state))
		return "only the thread that opened a counter can read it without the kernel";
	if (!SMI_LOAD(set->state->enabled))
		return "it is disabled";
	if (member->info.path != SELFMON_PATH_REGISTER)
		return NULL;
	if (smi_register_cost() == SMI_COST_DEARER)
		return "the hypervisor traps the counter instruction, which makes read(2) cheaper; "
		       "use bare metal, or a VM with the PMU passed through";
	if (smi_plan_refresh(set, false, true) && set->plan.register_count)
		return NULL;
	setting = smi_user_access_obstacle();
	if (setting)
		return setting;
	if (set->state->access_was_off)
		return "user access was switched off when it was opened; open it again";
	if (!smi_member_page(member)->cap_user_rdpmc)
		return "the kernel does not offer this counter to user space";
	return "it, or another hardware event of its set, is off the PMU just now or on a register "
	       "that selfmon does not know";
}

static const char *syscall_reason(const struct smi_state *state, const struct smi_member *member)
{
	if (member->info.reason)
		return member->info.reason;
	if (state->lender && member->info.kind != SELFMON_EVENT_CORE)
		return "libperf reads it, as only hardware events take the fast path through the "
		       "bridge";
	if (!member->plannable)
		return "the kernel refused to open it in the way that a read in user space needs";
	if (*state->map_failure)
		return state->map_failure;
	if (!state->mapped)
		return "it is not mapped; call selfmon_evsel_mmap()";
	if (member->account)
		return "nothing shows when the thread leaves its CPU: rseq does not here, and perf "
		       "events are not to be had";
	return "faults and tracepoints need a ring; map at least 1 page";
}

static const char *remark(const struct selfmon_set *set, enum selfmon_path path)
{
	if (path == SELFMON_PATH_REGISTER && smi_register_cost() == SMI_COST_TRAPPED)
		return "the hypervisor traps the counter instruction, though read(2) is dearer "
		       "still; use bare metal, or a VM with the PMU passed through";
	if (path == SELFMON_PATH_CLOCK && !set->plan.clock.rate)
		return "the kernel does not trust the CPU's clock, so the time comes from "
		       "clock_gettime()";
	return "";
}

const struct selfmon_info *smi_set_opened_info(const struct selfmon_set *set, size_t index)
{
	return &set->state->members[index].info;
}

int selfmon_set_info(struct selfmon_set *set, size_t index, struct selfmon_info *info)
{
	SMI_UNCANCELLED;
	struct smi_reading readings[SELFMON_MAX_EVENTS];
	const struct smi_member *member;
	struct selfmon_count counts[SELFMON_MAX_EVENTS], *count;
	const char *obstacle;
	int result = smi_set_check(set);

	if (result)
		return result;
	if (index >= set->plan.size)
		return smi_fail(EINVAL, "there is no event %zu in a set of %zu", index,
				set->plan.size);
	member = &set->state->members[index];
	count = &counts[index];
	*info = member->info;
	if (info->status)
		return 0;
	result = smi_kernel_read(set, SMI_BIT(index), true, readings);
	if (result)
		return result;
	smi_member_count(set->state, index, &readings[index], count);
	/* Without a descriptor, the plan may still be able to read it. */
	if (readings[index].lost && (result = selfmon_set_count(set, counts, set->plan.size)))
		return result;
	obstacle = info->path == SELFMON_PATH_SYSCALL ? syscall_reason(set->state, member)
						      : passing_obstacle(set, member);
	info->status = count->status;
	if (obstacle)
		info->path = member->account ? SELFMON_PATH_ASKED : SELFMON_PATH_SYSCALL;
	if (count->status)
		info->reason = status_reason(set->state, member, &readings[index], count->status);
	else
		info->reason = obstacle ? obstacle : remark(set, info->path);
	return 0;
}
