/* SPDX-License-Identifier: MIT */
/* Writing a report: on demand, at an interval, and at the end of the process. */
#include "region/output.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/unload.h"
#include "region/store.h"
#include "write/write.h"

enum {
	LOCK_TRIES = 2000 /* a millisecond apart */
};

static pid_t first_pid;
static uint64_t load_ns;
static SMI_TLS bool is_reporting;
static SMI_TLS void (*after_last_report)(void);

/* A program may fork before its first region. */
__attribute__((constructor(101))) static void note_process(void)
{
	first_pid = getpid();
	load_ns = smi_clock_ns(CLOCK_MONOTONIC_RAW);
	smi_signals_allow(load_ns);
}

bool smi_is_forked(void)
{
	return first_pid && getpid() != first_pid;
}

uint64_t smi_output_start_ns(void)
{
	return load_ns && !smi_is_forked() ? load_ns : smi_clock_ns(CLOCK_MONOTONIC_RAW);
}

/* A descriptor that is close-on-exec or read-only has only happened to get stderr's number. */
static bool has_stderr(void)
{
	int fd = fileno(stderr);

	return fd >= 0 && !fcntl(fd, F_GETFD) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static void complain(const char *text)
{
	if (has_stderr())
		smi_complain(text);
}

static int print(const struct selfmon_result *result)
{
	struct selfmon_report_opts opts = { .size = sizeof(opts),
					    .format = SELFMON_FORMAT_TABLE,
					    .per_thread = smi_config.per_thread };

	return has_stderr() ? selfmon_report_write(result, stderr, &opts)
			    : smi_path_save(result, smi_config.directory, "selfmon-%p.txt");
}

/* Writes a report. A failure that repeats at every interval is shown only the first time. */
static int deliver(struct smi_recorders *process, const struct selfmon_result *result,
		   enum smi_occasion occasion)
{
	char reason[1100];
	int error;

	if (!smi_config.output)
		return print(result);
	error = smi_path_save_output(result);
	if (error && !(occasion == SMI_AT_INTERVAL && process->failure_shown)) {
		snprintf(reason, sizeof(reason), "%s", selfmon_last_error());
		complain(reason);
		print(result);
		smi_set_error(-error, "%s", reason);
	}
	process->failure_shown = error;
	return error;
}

static int write_report(struct smi_recorders *process, const char *path, enum smi_occasion occasion)
{
	struct selfmon_result *result;
	int error = smi_snapshot(&result,
				 (path || smi_config.output ? SMI_WITH_WARNINGS : 0) |
					 (occasion == SMI_AT_THE_END ? SMI_COUNT_OPEN_CALLS : 0));

	if (error && occasion != SMI_ON_DEMAND)
		complain(selfmon_last_error());
	else if (!error && path)
		error = smi_path_save(result, NULL, path);
	else if (!error && (occasion == SMI_ON_DEMAND || result->tree.count ||
			    (result->unmatched_count && !smi_is_forked())))
		error = deliver(process, result, occasion);
	selfmon_result_free(result);
	return error;
}

/*
 * A report goes on without the lock if this thread has it. The last does so if any holder is stuck.
 */
static bool lock_output(pthread_mutex_t *lock, enum smi_occasion occasion, bool was_reporting)
{
	if (occasion != SMI_AT_THE_END && !was_reporting)
		return !pthread_mutex_lock(lock);
	for (int tries = 0; tries < (was_reporting ? 1 : LOCK_TRIES); tries++) {
		if (!pthread_mutex_trylock(lock))
			return true;
		usleep(1000);
	}
	return false;
}

/* The lock keeps an older snapshot from replacing a newer one. */
int smi_report(const char *path, enum smi_occasion occasion)
{
	struct smi_recorders *process = smi_recorders(true);
	bool was_reporting = is_reporting, locked;
	int error = 0;

	if (!process)
		return -ENOMEM;
	smi_config_load();
	is_reporting = true;
	locked = lock_output(&process->output_lock, occasion, was_reporting);
	if (path || !process->finished)
		error = write_report(process, path, occasion);
	process->finished |= occasion == SMI_AT_THE_END;
	if (locked)
		pthread_mutex_unlock(&process->output_lock);
	is_reporting = was_reporting;
	return error;
}

SMI_NOINLINE int selfmon_regions_report(const char *path)
{
	struct smi_aside aside;
	int error;

	smi_step_aside(&aside, SMI_ARCH_CALLERS_STACK());
	error = smi_report(path, SMI_ON_DEMAND);
	smi_step_back(&aside);
	return error;
}

static void write_last_report(void)
{
	if (smi_recorders(false)->is_shared)
		smi_leave_last_totals();
	else
		smi_report(NULL, SMI_AT_THE_END);
	after_last_report();
}

void smi_report_at_end(uintptr_t frame, void (*then)(void))
{
	struct smi_aside aside;

	smi_step_aside(&aside, frame);
	smi_write_stop_waiting();
	after_last_report = then;
	if (!smi_run_with_stack(write_last_report))
		write_last_report();
	smi_step_back(&aside);
}

/* It runs after the program's own destructors and atexit handlers, which may have regions. */
SMI_AT_END static void report_at_exit(void)
{
	struct smi_recorders *process = smi_recorders(false);

	smi_signals_yield();
	if (process && !is_reporting)
		smi_reporter_stop();
	if (process && SMI_LOAD(process->pid))
		smi_report_at_end(SMI_ARCH_CALLERS_STACK(), smi_signals_yield);
	if (!smi_is_unloading())
		return;
	smi_recorders_release();
	smi_store_release();
	smi_names_release();
	smi_config_release();
}
