/* SPDX-License-Identifier: MIT */
/* When and where a report is written: on demand, at an interval, and at exit. */
#include "region/output.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "region/recorder.h"
#include "write/write.h"

static pid_t first_pid;
static uint64_t load_ns;

/* A program may fork before its first region. */
__attribute__((constructor(101))) static void note_process(void)
{
	first_pid = getpid();
	load_ns = smi_clock_ns(CLOCK_MONOTONIC_RAW);
}

static bool is_forked(void)
{
	return first_pid && getpid() != first_pid;
}

uint64_t smi_output_start_ns(void)
{
	return load_ns && !is_forked() ? load_ns : smi_clock_ns(CLOCK_MONOTONIC_RAW);
}

/* Outside MPI a process is rank 0. Any other % stands for itself. Returns whether it had %p. */
static bool expand(struct smi_text *out, const char *pattern, size_t length)
{
	struct utsname system = { 0 };
	int rank = selfmon_result_own_rank();
	bool has_pid = false;

	uname(&system);
	for (size_t i = 0; i < length; i++) {
		int letter = pattern[i] == '%' && i + 1 < length ? pattern[i + 1] : 0;

		if (letter == 'p')
			smi_put_number(out, (uint64_t)getpid());
		else if (letter == 'h')
			smi_put(out, system.nodename);
		else if (letter == 'r')
			smi_putf(out, "%d", rank < 0 ? 0 : rank);
		else
			smi_put_char(out, pattern[i]);
		has_pid |= letter == 'p';
		i += letter && strchr("phr%", letter);
	}
	return has_pid;
}

/* Processes can share a terminal or a pipe, but not a file that is replaced. */
static bool is_shared_stream(const char *path)
{
	struct stat file;

	return !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr") ||
	       !strncmp(path, "/dev/fd/", 8) || (!stat(path, &file) && !S_ISREG(file.st_mode));
}

/* In a forked child, the pid goes before the extension. */
static void make_path(struct smi_text *out, const char *directory, const char *pattern)
{
	const char *slash = strrchr(pattern, '/'), *dot = strrchr(slash ? slash : pattern, '.');
	size_t stem = dot ? (size_t)(dot - pattern) : strlen(pattern);

	if (directory)
		smi_putf(out, "%s/", directory);
	if (!expand(out, pattern, stem) && is_forked() && !is_shared_stream(pattern))
		smi_putf(out, ".%d", (int)getpid());
	expand(out, pattern + stem, strlen(pattern + stem));
}

static int save(const struct selfmon_result *result, const char *directory, const char *pattern)
{
	struct selfmon_report_opts opts = { .size = sizeof(opts),
					    .per_thread = smi_config.per_thread };
	struct smi_text path = { .arena = smi_result_arena(result) };
	int error = selfmon_format_from_path(pattern, &opts.format);

	make_path(&path, directory, pattern);
	if (!error)
		error = smi_result_check(result);
	return error ? error : selfmon_report_save(result, smi_text_take(&path), &opts);
}

static int print(const struct selfmon_result *result)
{
	struct selfmon_report_opts opts = { .size = sizeof(opts),
					    .format = SELFMON_FORMAT_TABLE,
					    .per_thread = smi_config.per_thread };

	return selfmon_report_write(result, stderr, &opts);
}

enum occasion {
	ON_DEMAND,
	AT_INTERVAL,
	AT_EXIT
};

/* Writes a report. A failure that repeats at every interval is shown only the first time. */
static int deliver(struct smi_recorders *process, const struct selfmon_result *result,
		   enum occasion occasion)
{
	char reason[1100];
	int error;

	if (!smi_config.output)
		return print(result);
	error = save(result, smi_config.directory, smi_config.output);
	if (error && !(occasion == AT_INTERVAL && process->failure_shown)) {
		snprintf(reason, sizeof(reason), "%s", selfmon_last_error());
		smi_complain(reason);
		print(result);
		smi_set_error(-error, "%s", reason);
	}
	process->failure_shown = error;
	return error;
}

/* The lock keeps an older snapshot from replacing a newer one. */
static int report(struct smi_recorders *process, const char *path, enum occasion occasion)
{
	struct selfmon_result *result;
	int error;

	smi_config_load();
	pthread_mutex_lock(&process->output_lock);
	error = smi_snapshot(&result, path || smi_config.output);
	if (error && occasion != ON_DEMAND)
		smi_complain(selfmon_last_error());
	else if (!error && path)
		error = save(result, NULL, path);
	else if (!error && (occasion == ON_DEMAND || result->tree.count ||
			    (result->unmatched_count && !is_forked())))
		error = deliver(process, result, occasion);
	pthread_mutex_unlock(&process->output_lock);
	selfmon_result_free(result);
	return error;
}

int selfmon_regions_report(const char *path)
{
	struct smi_recorders *process;
	struct smi_aside aside;
	int error;

	smi_step_aside(&aside);
	process = smi_recorders(true);
	error = process ? report(process, path, ON_DEMAND) : -ENOMEM;
	smi_step_back(&aside);
	return error;
}

static struct timespec after(uint64_t wait_ns)
{
	uint64_t ns = smi_clock_ns(CLOCK_MONOTONIC) + wait_ns;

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

	smi_step_aside(&aside);
	pthread_setname_np(pthread_self(), "selfmon");
	pthread_mutex_lock(&process->lock);
	while (!process->exiting && (needed || process->live_count)) {
		struct timespec deadline = after(smi_config.interval_ns);
		uint64_t attaches;

		while (!process->exiting &&
		       !pthread_cond_timedwait(&process->wake, &process->lock, &deadline))
			continue;
		if (process->exiting)
			break;
		needed = process->live_count;
		attaches = process->attaches;
		pthread_mutex_unlock(&process->lock);
		report(process, NULL, AT_INTERVAL);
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
void smi_output_start_reporter(struct smi_recorders *process)
{
	pthread_t ended, started;
	bool wanted, join;
	int error;

	if (!smi_config.interval_ns)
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

/* Waits for about a second at most. */
static bool comes_free(pthread_mutex_t *lock)
{
	for (int tries = 0; tries < 1000; tries++) {
		if (!pthread_mutex_trylock(lock))
			return !pthread_mutex_unlock(lock);
		usleep(1000);
	}
	return false;
}

/* It runs after the program's own destructors and atexit handlers, which may have regions. */
__attribute__((destructor(101))) static void report_at_exit(void)
{
	struct smi_recorders *process = smi_recorders(false);
	struct smi_aside aside;
	bool join, any;

	if (!process)
		return;
	smi_step_aside(&aside);
	/*
	 * A signal handler may have called exit() while this thread held one of the locks.
	 */
	if (aside.reentered && !(comes_free(&process->lock) && comes_free(&process->output_lock)))
		return;
	pthread_mutex_lock(&process->lock);
	process->exiting = true;
	any = process->first;
	join = process->reporter_joinable && !pthread_equal(process->reporter, pthread_self());
	pthread_cond_signal(&process->wake);
	pthread_mutex_unlock(&process->lock);
	if (join)
		pthread_join(process->reporter, NULL);
	if (any)
		report(process, NULL, AT_EXIT);
}
