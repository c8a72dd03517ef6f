/* SPDX-License-Identifier: MIT */
/* The thread that writes a report at every SELFMON_INTERVAL. */
#include <time.h>

#include "base/clock.h"
#include "base/unload.h"
#include "region/output.h"
#include "region/store.h"
#include "write/write.h"

static struct timespec after(clockid_t clock, uint64_t wait_ns)
{
	uint64_t ns = smi_clock_ns(clock) + wait_ns;

	return (struct timespec){ (time_t)(ns / SMI_SECOND), (long)(ns % SMI_SECOND) };
}

/*
 * The reporter ends after the last thread that has regions, so that it does not keep the process
 * alive.
 */
static void *run_reporter(void *argument)
{
	struct smi_recorders *process = argument;
	struct smi_aside aside;
	bool needed = true;

	smi_step_aside(&aside, SMI_ARCH_CALLERS_STACK());
	pthread_setname_np(pthread_self(), "selfmon");
	pthread_mutex_lock(&process->lock);
	while (!process->exiting && (needed || process->live_count)) {
		struct timespec deadline = after(CLOCK_MONOTONIC, smi_config.interval_ns);
		uint64_t attaches;

		while (!process->exiting &&
		       !pthread_cond_timedwait(&process->wake, &process->lock, &deadline))
			continue;
		if (process->exiting)
			break;
		needed = process->live_count;
		attaches = process->attaches;
		pthread_mutex_unlock(&process->lock);
		smi_report(NULL, SMI_AT_INTERVAL);
		pthread_mutex_lock(&process->lock);
		needed |= attaches != process->attaches;
	}
	process->reporter_running = false;
	pthread_mutex_unlock(&process->lock);
	smi_step_back(&aside);
	return NULL;
}

static void use_monotonic_clock(pthread_cond_t *condition)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attributes);
	pthread_condattr_destroy(&attributes);
}

/* The new thread inherits a mask with every signal blocked that can be sent to the process. */
void smi_reporter_start(void)
{
	struct smi_recorders *process = smi_recorders(false);
	pthread_t ended, started;
	bool wanted, join;
	int error;

	if (!smi_config.interval_ns || process->is_shared)
		return;
	pthread_mutex_lock(&process->lock);
	process->attaches++;
	wanted = !process->reporter_running && !process->exiting;
	join = wanted && process->reporter_joinable;
	ended = process->reporter;
	if (wanted)
		use_monotonic_clock(&process->wake);
	error = wanted ? pthread_create(&started, NULL, run_reporter, process) : 0;
	if (wanted) {
		process->reporter_joinable = process->reporter_running = !error;
		process->reporter = error ? ended : started;
	}
	pthread_mutex_unlock(&process->lock);
	if (join)
		pthread_join(ended, NULL);
	if (error)
		smi_complain("SELFMON_INTERVAL is ignored: cannot start a thread");
}

/* Returns whether there is a reporter to wait for. */
static bool ask_to_stop(struct smi_recorders *process)
{
	SMI_LOCKED(&process->lock);
	process->exiting = true;
	pthread_cond_signal(&process->wake);
	return process->reporter_joinable && !pthread_equal(process->reporter, pthread_self());
}

/* The reporter may be waiting for a stream that this thread has locked. */
void smi_reporter_stop(void)
{
	struct smi_recorders *process = smi_recorders(false);
	struct timespec deadline = after(CLOCK_REALTIME, SMI_SECOND);

	if (!ask_to_stop(process))
		return;
	if (smi_is_unloading())
		pthread_join(process->reporter, NULL);
	else
		pthread_timedjoin_np(process->reporter, NULL, &deadline);
}
