/* SPDX-License-Identifier: MIT */
/* The owner of a set is the thread that opened it. Only the owner may use the set's plan. */
#include <pthread.h>

#include "base/thread.h"
#include "base/unload.h"
#include "base/wiped.h"
#include "counter/state.h"

enum {
	NO_TOKEN = 1
};

SMI_TLS uint64_t smi_thread_token = NO_TOKEN;

/* The list of open sets. Any kind of fork leaves it zeroed, which means empty and unlocked. */
static struct registry {
	pthread_mutex_t lock;
	struct selfmon_set *first;
} * registry;

/*
 * A new thread can reuse a dead thread's pointer before the kernel has taken the dead thread's
 * counters off the PMU. So this exit hook disables inline reads.
 */
static void disown_sets(void)
{
	SMI_LOCKED(&registry->lock);
	for (struct selfmon_set *set = registry->first; set; set = set->state->next) {
		if (!smi_owns(set->state))
			continue;
		smi_plan_outdate(set);
		smi_accounts_end(&set->state->accounts);
		SMI_STORE(set->state->tid, 0);
	}
	smi_thread_token = NO_TOKEN;
}

int smi_owner_attach(struct selfmon_set *set)
{
	static SMI_TLS struct smi_exit_hook hook;
	static uint64_t last_token = NO_TOKEN;
	struct smi_state *state = set->state;

	if (!smi_map_wiped_once((void **)&registry, sizeof(*registry)))
		return -ENOMEM;
	/* Without an exit hook the set gets no owner, and is always read by system call. */
	if (!smi_at_thread_exit(&hook, disown_sets))
		return 0;
	if (smi_thread_token == NO_TOKEN)
		smi_thread_token = __atomic_add_fetch(&last_token, 1, __ATOMIC_RELAXED);
	state->owner = smi_thread_token;
	state->tid = smi_thread_id();
	SMI_LOCKED(&registry->lock);
	state->link = &registry->first;
	state->next = registry->first;
	if (state->next)
		state->next->state->link = &state->next;
	registry->first = set;
	return 0;
}

void smi_owner_detach(struct selfmon_set *set)
{
	struct smi_state *state = set->state;

	if (!state->owner)
		return;
	SMI_LOCKED(&registry->lock);
	*state->link = state->next;
	if (state->next)
		state->next->state->link = state->link;
}

SMI_AT_UNLOAD static void unmap_registry(void)
{
	if (registry && smi_is_unloading())
		smi_unmap_wiped(registry, sizeof(*registry));
}
