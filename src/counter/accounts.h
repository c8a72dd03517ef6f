/* SPDX-License-Identifier: MIT */
/*
 * An account is a count that the scheduler keeps for every thread, and that needs no permission.
 * Accounts cannot be stopped, so whatever they add while a set is disabled is subtracted.
 */
#ifndef SMI_ACCOUNTS_H
#define SMI_ACCOUNTS_H

#include <time.h>

#include "counter/migrations.h"
#include "event/event.h"

struct smi_accounts {
	uint64_t kinds;   /* a mask of the accounts that the set counts */
	uint64_t unknown; /* a mask of those that an enable or disable could not read */
	bool running, ended;
	clockid_t clock;
	struct smi_thread_files files;
	struct smi_migration_log log;
	uint64_t skipped[SMI_ACCOUNTS]; /* what was added while the set was disabled */
	uint64_t held[SMI_ACCOUNTS];    /* the totals at the last disable */
};

/* Adds an account of the calling thread. Returns 0 or a negative errno, and sets no last error. */
int smi_accounts_add(struct smi_accounts *accounts, enum smi_account account);

/*
 * The rest is async-signal-safe, and may change errno. own says that the calling thread is the one
 * that is counted.
 *
 * Gives the totals of a mask of accounts, and returns the mask of those that are not known.
 */
uint64_t smi_accounts_read(struct smi_accounts *accounts, bool own, uint64_t kinds,
			   uint64_t totals[SMI_ACCOUNTS]);
void smi_accounts_turn(struct smi_accounts *accounts, bool own, bool on);

/* Saves the final totals when the thread exits, after which the kernel no longer has them. */
void smi_accounts_end(struct smi_accounts *accounts);

#endif
