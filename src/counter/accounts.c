/* SPDX-License-Identifier: MIT */
#include "counter/accounts.h"

#include <pthread.h>

#include "base/clock.h"

#define FAULTS (SMI_BIT(SMI_FAULTS) | SMI_BIT(SMI_MINOR_FAULTS) | SMI_BIT(SMI_MAJOR_FAULTS))
#define IN_USAGE (FAULTS | SMI_BIT(SMI_SWITCHES))

enum {
	/* In a thread's stat file, counted from the field after its name. */
	MINOR_FAULTS_FIELD = 7,
	MAJOR_FAULTS_FIELD = 9
};

int smi_accounts_add(struct smi_accounts *accounts, enum smi_account account)
{
	int result = 0;

	if (!accounts->kinds) {
		pthread_getcpuclockid(pthread_self(), &accounts->clock);
		smi_thread_files_find(&accounts->files);
	}
	if (account == SMI_MIGRATIONS && !(accounts->kinds & SMI_BIT(account)))
		result = smi_migration_log_open(&accounts->log, &accounts->files);
	if (!result)
		accounts->kinds |= SMI_BIT(account);
	return result;
}

/* getrusage() reports only on the calling thread, so other threads have to read /proc. */
static bool read_usage(const struct smi_thread_files *files, uint64_t kinds, struct rusage *usage)
{
	uint64_t slept = 0, preempted = 0, minor = 0, major = 0;

	if (kinds & SMI_BIT(SMI_SWITCHES) &&
	    (!smi_thread_file_number(files, "status", "\nvoluntary_ctxt_switches:", 0, &slept) ||
	     !smi_thread_file_number(files, "status", "\nnonvoluntary_ctxt_switches:", 0,
				     &preempted)))
		return false;
	if (kinds & FAULTS &&
	    (!smi_thread_file_number(files, "stat", ") ", MINOR_FAULTS_FIELD, &minor) ||
	     !smi_thread_file_number(files, "stat", ") ", MAJOR_FAULTS_FIELD, &major)))
		return false;
	usage->ru_nvcsw = (long)slept;
	usage->ru_nivcsw = (long)preempted;
	usage->ru_minflt = (long)minor;
	usage->ru_majflt = (long)major;
	return true;
}

/*
 * Gives the totals since the thread started. CPU time is read last, as the caller reads the wall
 * clock next and the two must be close together.
 */
static uint64_t ask_kernel(struct smi_accounts *accounts, bool own, uint64_t kinds,
			   uint64_t totals[SMI_ACCOUNTS])
{
	struct rusage usage = { 0 };
	uint64_t unknown = 0;

	if (kinds & IN_USAGE && (own ? getrusage(RUSAGE_THREAD, &usage) != 0
				     : !read_usage(&accounts->files, kinds, &usage)))
		unknown |= IN_USAGE;
	smi_accounts_of_usage(&usage, totals);
	if (kinds & SMI_BIT(SMI_MIGRATIONS) &&
	    !smi_migration_log_read(&accounts->log, &accounts->files, &totals[SMI_MIGRATIONS]))
		unknown |= SMI_BIT(SMI_MIGRATIONS);
	if (kinds & SMI_BIT(SMI_CPU_TIME)) {
		struct timespec now = { 0 };

		if (clock_gettime(own ? CLOCK_THREAD_CPUTIME_ID : accounts->clock, &now))
			unknown |= SMI_BIT(SMI_CPU_TIME);
		totals[SMI_CPU_TIME] = smi_timespec_ns(now);
	}
	return unknown & kinds;
}

static bool is_running(const struct smi_accounts *accounts)
{
	return __atomic_load_n(&accounts->running, __ATOMIC_ACQUIRE) &&
	       !__atomic_load_n(&accounts->ended, __ATOMIC_ACQUIRE);
}

uint64_t smi_accounts_read(struct smi_accounts *accounts, bool own, uint64_t kinds,
			   uint64_t totals[SMI_ACCOUNTS])
{
	bool running = is_running(accounts);
	uint64_t unknown = running ? ask_kernel(accounts, own, kinds, totals) : 0;

	/* The thread may have ended meanwhile, and another have taken its number. */
	running = running && is_running(accounts);
	SMI_FOR_EACH_BIT(i, kinds)
		totals[i] = running ? smi_growth(SMI_LOAD(accounts->skipped[i]), totals[i])
				    : SMI_LOAD(accounts->held[i]);
	return (running ? unknown : 0) | SMI_LOAD(accounts->unknown);
}

void smi_accounts_turn(struct smi_accounts *accounts, bool own, bool on)
{
	/* CPU time gives every account its enabled and running time. */
	uint64_t kinds = accounts->kinds | SMI_BIT(SMI_CPU_TIME), totals[SMI_ACCOUNTS], unknown;

	if (!accounts->kinds || SMI_LOAD(accounts->ended) || SMI_LOAD(accounts->running) == on)
		return;
	unknown = ask_kernel(accounts, own, kinds, totals);
	if (SMI_LOAD(accounts->ended))
		return;
	__atomic_fetch_or(&accounts->unknown, unknown, __ATOMIC_RELAXED);
	SMI_FOR_EACH_BIT(i, kinds)
		if (on)
			SMI_STORE(accounts->skipped[i], totals[i] - SMI_LOAD(accounts->held[i]));
		else
			SMI_STORE(accounts->held[i], totals[i] - SMI_LOAD(accounts->skipped[i]));
	__atomic_store_n(&accounts->running, on, __ATOMIC_RELEASE);
}

void smi_accounts_end(struct smi_accounts *accounts)
{
	smi_accounts_turn(accounts, true, false);
	__atomic_store_n(&accounts->ended, true, __ATOMIC_RELEASE);
}
