/* SPDX-License-Identifier: MIT */
#include "base/thread.h"
#include "base/unload.h"

#include <pthread.h>

static pthread_key_t key;
static bool have_key;
static SMI_TLS struct smi_exit_hook *hooks;

static void run_hooks(void *unused)
{
	(void)unused;
	while (hooks) {
		struct smi_exit_hook *hook = hooks;
		void (*run)(void) = hook->run;

		hooks = hook->next;
		hook->run = NULL;
		run();
	}
}

/* It is made early because glibc needs malloc to set any key but the first 32. */
__attribute__((constructor(101))) static void create_key(void)
{
	if (!SMI_LOAD(have_key))
		SMI_STORE(have_key, !pthread_key_create(&key, run_hooks));
}

/* The threads of an unloaded plugin must not call into it when they exit. */
SMI_AT_UNLOAD static void delete_key(void)
{
	if (smi_may_unload() && __atomic_exchange_n(&have_key, false, __ATOMIC_RELAXED))
		pthread_key_delete(key);
}

bool smi_at_thread_exit(struct smi_exit_hook *hook, void (*run)(void))
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (hook->run)
		return true;
	pthread_once(&once, create_key);
	if (!SMI_LOAD(have_key) || pthread_setspecific(key, hook))
		return false;
	*hook = (struct smi_exit_hook){ run, hooks };
	hooks = hook;
	return true;
}

SMI_TLS unsigned smi_uninterrupted;

void smi_block_signals(sigset_t *old_mask)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGSYS };
	sigset_t blocked;

	sigfillset(&blocked);
	for (size_t i = 0; i < SMI_LENGTH(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, old_mask);
	smi_uninterrupted++;
}
