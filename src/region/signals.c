/* SPDX-License-Identifier: MIT */
/*
 * Ctrl-C, SIGTERM and SIGHUP leave a report if the program has left them at their default, and then
 * end it as they would have. A timer sends the signal again, in case the report gets stuck.
 */
#include <time.h>

#include "base/clock.h"
#include "base/unload.h"
#include "region/output.h"
#include "region/store.h"

enum {
	/* Start-up code has this long to find the signals at their default. */
	GRACE_NS = 200000000,
	DEADLINE_SECONDS = 4
};

static uint64_t due_ns = UINT64_MAX;
static int fatal_signal;
static SMI_TLS bool is_writing;

void smi_signals_allow(uint64_t load_ns)
{
	SMI_STORE(due_ns, load_ns + GRACE_NS);
}

static void die_of(int number)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, number);
	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	pthread_sigmask(SIG_UNBLOCK, &one, NULL);
	raise(number);
}

static void die(void)
{
	die_of(SMI_LOAD(fatal_signal));
}

/* glibc before 2.34 has the functions for this in a library of their own. */
static void start_timer(int number)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = number };
	struct itimerspec times = { { 0, 100000000 }, { DEADLINE_SECONDS, 0 } };
	int timer;

	if (!syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer))
		syscall(SYS_timer_settime, timer, 0, &times, NULL);
}

/* The thread that writes the report goes back to it. Any other has nothing more to do. */
static void await_report(const struct smi_recorders *process)
{
	uint64_t deadline_ns = SMI_LOAD(process->dying_ns) + DEADLINE_SECONDS * SMI_SECOND;

	while (smi_clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		if (is_writing)
			return;
		usleep(250000);
	}
	die();
}

/*
 * The threads that have regions get the signal too, and wait in its handler. They would have been
 * dead by now, and must not take the CPU from the report.
 */
static void stop_other_threads(struct smi_recorders *process, int number)
{
	SMI_LOCKED(&process->lock);
	for (const struct smi_recorder *recorder = process->first; recorder;
	     recorder = recorder->next)
		if (!recorder->retired && recorder->tid != smi_thread_id())
			syscall(SYS_tgkill, process->pid, recorder->tid, number);
}

/* A child that shares this memory until it calls exec has no report of its own. */
static struct smi_recorders *own_process(void)
{
	struct smi_recorders *process = smi_recorders(false);

	return process && SMI_LOAD(process->pid) == getpid() ? process : NULL;
}

static void handle(int number)
{
	SMI_KEEP_ERRNO;
	struct smi_recorders *process = own_process();
	struct sigaction now;
	uint64_t never = 0;

	/* The program's own handler may call this one, as the one that it has replaced. */
	if (sigaction(number, NULL, &now) || now.sa_handler != handle || getpid() == 1)
		return;
	if (!process) {
		die_of(number);
	} else if (__atomic_compare_exchange_n(&process->dying_ns, &never,
					       smi_clock_ns(CLOCK_MONOTONIC), false,
					       __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
		SMI_STORE(fatal_signal, number);
		is_writing = true;
		start_timer(number);
		stop_other_threads(process, number);
		sigfillset(&now.sa_mask);
		sigdelset(&now.sa_mask, number);
		pthread_sigmask(SIG_SETMASK, &now.sa_mask, NULL);
		smi_report_at_end(SMI_ARCH_CALLERS_STACK(), die);
		die();
	} else {
		await_report(process);
	}
}

void smi_signals_yield(void)
{
	const struct smi_recorders *process = own_process();

	if (process && SMI_LOAD(process->dying_ns))
		await_report(process);
}

/* If the program installs a handler between the two calls, that one is put back. */
static void install(int number)
{
	struct sigaction action = { .sa_handler = handle, .sa_flags = SA_ONSTACK | SA_RESTART },
			 old;

	sigfillset(&action.sa_mask);
	if (!sigaction(number, NULL, &old) && old.sa_handler == SIG_DFL &&
	    !sigaction(number, &action, &old) && old.sa_handler != SIG_DFL)
		sigaction(number, &old, NULL);
}

/* PID 1 ignores these by default. A handler must not lie in code that can be unloaded. */
void smi_signals_consider(uint64_t now_ns)
{
	if (SMI_LIKELY(now_ns < SMI_LOAD(due_ns)) ||
	    __atomic_exchange_n(&due_ns, UINT64_MAX, __ATOMIC_RELAXED) == UINT64_MAX ||
	    smi_config.no_signals || smi_recorders(false)->is_shared || smi_may_unload() ||
	    getpid() == 1)
		return;
	SMI_KEEP_ERRNO;
	install(SIGINT);
	install(SIGTERM);
	install(SIGHUP);
}
