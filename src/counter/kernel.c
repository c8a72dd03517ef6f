/* SPDX-License-Identifier: MIT */
/* Reading by system call, and turning the kernel's totals into a count. */
#include <sys/syscall.h>
#include <unistd.h>

#include "base/count.h"
#include "base/thread.h"
#include "counter/state.h"

enum {
	/* The events of the core types are enabled one by one, so their times differ a little. */
	CORE_TYPE_SKEW_NS = 100000,
	/*
	 * A group can have two members that the set does not show: the leader of top-down events,
	 * and a spare for the watchdog that a fork has kept open.
	 */
	HIDDEN_MEMBERS = 2
};

/* What read(2) gives. Outside a group, the first word is the value and no members follow. */
struct answer {
	uint64_t first, enabled, running;
	struct {
		uint64_t value, id;
	} members[];
};

/* Returns the bytes read, or a negative errno. The raw call is no cancellation point. */
static long read_leader(const struct smi_counter *leader, struct answer *answer, size_t room)
{
	int fd = smi_descriptor_get(&leader->descriptor);
	long bytes = fd < 0 ? -EBADF : syscall(SYS_read, fd, answer, room);

	return bytes == -1 ? -errno : bytes;
}

uint64_t smi_counter_total(const struct smi_counter *counter)
{
	SMI_KEEP_ERRNO;
	uint64_t words[5];

	return counter->grouped || read_leader(counter, (struct answer *)words, sizeof(words)) <= 0
		       ? counter->last_offset
		       : words[0];
}

/* An event stays in its group while any process has it open, so values are matched by ID. */
static const uint64_t *find_value(const struct smi_counter *counter, const struct answer *answer)
{
	for (uint64_t i = 0; counter->grouped && i < answer->first; i++)
		if (answer->members[i].id == counter->id)
			return &answer->members[i].value;
	return counter->grouped ? NULL : &answer->first;
}

static void add_counter(struct smi_reading *reading, const struct smi_counter *counter,
			const struct answer *answer, long bytes)
{
	const uint64_t *value = bytes > 0 ? find_value(counter, answer) : NULL;

	/* A pinned event that lost its counter reads as empty. */
	if (!bytes)
		reading->failure = SELFMON_NOT_COUNTED;
	reading->lost |= bytes && !value;
	if (!value)
		return;
	reading->value += *value;
	reading->running += answer->running;
	if (!reading->enabled || answer->enabled < reading->enabled)
		reading->enabled = answer->enabled;
}

/* Reads each group once. */
static int read_core_type(const struct smi_state *state, uint64_t left, unsigned type,
			  struct smi_reading *readings)
{
	size_t room = sizeof(struct answer) + (state->size + HIDDEN_MEMBERS) * 2 * sizeof(uint64_t);
	struct answer *answer = __builtin_alloca(room);

	while (left) {
		const struct smi_counter *leader =
			state->members[__builtin_ctzll(left)].counters[type].leader;
		long bytes = leader ? read_leader(leader, answer, room) : 0;

		if (bytes < 0 && bytes != -EBADF)
			return smi_fail_static((int)-bytes, "read(2) of a counter failed: does a "
							    "seccomp filter forbid the call?");
		SMI_FOR_EACH_BIT(i, left) {
			const struct smi_counter *counter = &state->members[i].counters[type];

			if (counter->leader != leader)
				continue;
			if (leader)
				add_counter(&readings[i], counter, answer, bytes);
			left &= ~SMI_BIT(i);
		}
	}
	return 0;
}

static void read_accounts(struct smi_state *state, uint64_t members, bool timed,
			  struct smi_reading *readings)
{
	uint64_t kinds = timed ? SMI_BIT(SMI_CPU_TIME) : 0, totals[SMI_ACCOUNTS], unknown;

	SMI_FOR_EACH_BIT(i, members)
		kinds |= SMI_BIT(state->members[i].account);
	unknown = smi_accounts_read(&state->accounts, smi_owns(state), kinds, totals);
	SMI_FOR_EACH_BIT(i, members) {
		enum smi_account account = state->members[i].account;

		readings[i].value = totals[account];
		readings[i].enabled = readings[i].running = timed ? totals[SMI_CPU_TIME] : 0;
		if (unknown & SMI_BIT(account))
			readings[i].failure =
				account == SMI_MIGRATIONS ? SELFMON_DENIED : SELFMON_NOT_COUNTED;
	}
}

/*
 * Keeps a clock from going backwards when its owner has already seen an extrapolated value. The
 * scheduler's clock can fall behind for good, because it leaves out stolen time. That difference is
 * remembered, so that it is not subtracted from some later span.
 */
static void keep_clock_rising(struct selfmon_set *set, struct smi_member *member,
			      struct smi_reading *reading)
{
	uint64_t lead = SMI_LOAD(member->lead), floor;

	if (smi_owns(set->state)) {
		floor = set->plan.refreshing || !member->clock_base
				? member->floor
				: member->clock_base + (set->plan.shown >> SMI_CLOCK_SHIFT);
		lead += smi_growth(reading->value + lead, floor);
		if (member->account)
			SMI_STORE(member->lead, lead);
	}
	reading->value += lead;
}

int smi_kernel_read(struct selfmon_set *set, uint64_t members, bool timed,
		    struct smi_reading *readings)
{
	SMI_KEEP_ERRNO;
	struct smi_state *state = set->state;
	uint64_t accounted = members & state->account_members;
	int result = 0;

	SMI_FOR_EACH_BIT(i, members)
		readings[i] = (struct smi_reading){ .failure = state->members[i].info.status };
	for (unsigned type = 0; !result && type < state->core_types; type++)
		result = read_core_type(state, members & ~accounted, type, readings);
	if (accounted)
		read_accounts(state, accounted, timed, readings);
	SMI_FOR_EACH_BIT(i, members) {
		struct smi_member *member = &state->members[i];

		if (readings[i].lost)
			smi_pages_stand_in(state, member, &readings[i]);
		else if (member->info.kind == SELFMON_EVENT_CLOCK && !readings[i].failure)
			keep_clock_rising(set, member, &readings[i]);
	}
	return result;
}

uint64_t smi_member_gap(const struct smi_member *member, const struct smi_reading *reading)
{
	uint64_t gap = smi_growth(SMI_LOAD(member->zero_gap),
				  smi_growth(reading->running, reading->enabled));
	bool ran = smi_growth(SMI_LOAD(member->zero_enabled), reading->enabled) > gap;

	return member->summed && ran && gap < CORE_TYPE_SKEW_NS ? 0 : gap;
}

void smi_member_count(const struct smi_state *state, size_t index,
		      const struct smi_reading *reading, struct selfmon_count *count)
{
	const struct smi_member *member = &state->members[index];

	*count = (struct selfmon_count){ .status = reading->failure };
	if (reading->failure)
		return;
	count->value = smi_growth(SMI_LOAD(member->zero_value), reading->value);
	count->enabled_ns = smi_growth(SMI_LOAD(member->zero_enabled), reading->enabled);
	count->running_ns = smi_growth(smi_member_gap(member, reading), count->enabled_ns);
	smi_count_scale(count);
}
