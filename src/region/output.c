/* SPDX-License-Identifier: MIT */
/* When and where a report is written: on demand, at an interval, and at exit. */
#include "region/output.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "region/recorder.h"
#include "report/text.h"
#include "report/write.h"
#include "report/writer.h"

#define SECOND UINT64_C(1000000000)

static pid_t first_pid;
static uint64_t load_ns;

uint64_t smi_output_now_ns(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* A program may fork before its first region. */
__attribute__((constructor(101))) static void note_process(void)
{
	first_pid = getpid();
	load_ns = smi_output_now_ns();
}

static bool is_forked(void)
{
	return first_pid && getpid() != first_pid;
}

uint64_t smi_output_start_ns(void)
{
	return load_ns && !is_forked() ? load_ns : smi_output_now_ns();
}

static void write_complaint(struct smi_writer *writer)
{
	fprintf(writer->out, "selfmon: %s\n", (const char *)writer->subject);
}

void smi_output_complain(const char *text)
{
	static const struct selfmon_report_opts opts = { .size = sizeof(opts),
							 .format = SELFMON_FORMAT_TABLE };
	struct smi_target target = { "stderr", stderr, -1 };
	char *clean = smi_text_clean(text, SMI_KEEP_PRINTABLE);
	struct selfmon_result *empty;

	if (clean && !selfmon_result_new(&empty)) {
		smi_report_write_with(empty, &target, &opts, write_complaint, clean);
		selfmon_result_free(empty);
	}
	free(clean);
}

/* Outside MPI a process is rank 0. Any other % stands for itself. Returns whether it had %p. */
static bool expand(FILE *out, const char *pattern, size_t length)
{
	struct utsname system = { 0 };
	int rank = selfmon_result_own_rank();
	bool has_pid = false;

	uname(&system);
	for (size_t i = 0; i < length; i++) {
		int letter = pattern[i] == '%' && i + 1 < length ? pattern[i + 1] : 0;

		if (letter == 'p')
			has_pid = fprintf(out, "%d", (int)getpid());
		else if (letter == 'h')
			fputs(system.nodename, out);
		else if (letter == 'r')
			fprintf(out, "%d", rank < 0 ? 0 : rank);
		else
			fputc(pattern[i], out);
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

/* Free the path. A forked child's has its pid before the extension. */
static char *make_path(const char *directory, const char *pattern)
{
	const char *slash = strrchr(pattern, '/'), *dot = strrchr(slash ? slash : pattern, '.');
	size_t stem = dot ? (size_t)(dot - pattern) : strlen(pattern), size;
	char *path = NULL;
	FILE *out = open_memstream(&path, &size);

	if (!out)
		return NULL;
	if (directory)
		fprintf(out, "%s/", directory);
	if (!expand(out, pattern, stem) && is_forked() && !is_shared_stream(pattern))
		fprintf(out, ".%d", (int)getpid());
	expand(out, pattern + stem, strlen(pattern + stem));
	if (!fclose(out))
		return path;
	free(path);
	return NULL;
}

static int save(const struct selfmon_result *result, const char *directory, const char *pattern)
{
	struct selfmon_report_opts opts = { .size = sizeof(opts),
					    .per_thread = smi_config.per_thread };
	int error = selfmon_format_from_path(pattern, &opts.format);
	char *path = error ? NULL : make_path(directory, pattern);

	if (!error)
		error = path ? selfmon_report_save(result, path, &opts)
			     : smi_fail(ENOMEM, "cannot write %s: %m", pattern);
	free(path);
	return error;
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

/* A failure that lasts is shown at the first interval only. */
static int deliver(struct smi_process *process, const struct selfmon_result *result,
		   enum occasion occasion)
{
	char reason[1100];
	int error;

	if (!smi_config.output)
		return print(result);
	error = save(result, smi_config.directory, smi_config.output);
	if (error && !(occasion == AT_INTERVAL && process->failure_shown)) {
		snprintf(reason, sizeof(reason), "%s", selfmon_last_error());
		smi_output_complain(reason);
		print(result);
		smi_set_error(-error, "%s", reason);
	}
	process->failure_shown = error;
	return error;
}

/* The lock keeps an older snapshot from replacing a newer one. */
static int report(struct smi_process *process, const char *path, enum occasion occasion)
{
	struct selfmon_result *result;
	int error;

	smi_config_load();
	pthread_mutex_lock(&process->output_lock);
	error = smi_snapshot(&result, path || smi_config.output);
	if (error && occasion != ON_DEMAND)
		smi_output_complain(selfmon_last_error());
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
	struct smi_process *process;
	struct smi_aside aside;
	int error;

	smi_step_aside(&aside);
	process = smi_process(true);
	error = process ? report(process, path, ON_DEMAND) : -ENOMEM;
	smi_step_back(&aside);
	return error;
}

static struct timespec after(uint64_t wait_ns)
{
	struct timespec now = { 0 };
	uint64_t ns;

	clock_gettime(CLOCK_MONOTONIC, &now);
	ns = (uint64_t)now.tv_nsec + wait_ns;
	return (struct timespec){ now.tv_sec + (time_t)(ns / SECOND), (long)(ns % SECOND) };
}

/* It ends with the last thread that has regions, so that it keeps no process alive for long. */
static void *run_reporter(void *argument)
{
	struct smi_process *process = argument;
	struct smi_aside aside;
	bool needed = true;

	smi_step_aside(&aside);
	pthread_setname_np(pthread_self(), "selfmon");
	pthread_mutex_lock(&process->lock);
	while (!process->exiting && (needed || process->live_count)) {
		struct timespec deadline = after(smi_config.interval_ns);
		uint64_t attaches;

		while (!process->exiting && !pthread_cond_clockwait(&process->wake, &process->lock,
								    CLOCK_MONOTONIC, &deadline))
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

/* The new thread inherits a mask with every signal blocked that can be sent to the process. */
void smi_output_start_reporter(struct smi_process *process)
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
	error = wanted ? pthread_create(&started, NULL, run_reporter, process) : 0;
	if (wanted) {
		process->reporter_joinable = process->reporter_running = !error;
		process->reporter = error ? ended : started;
	}
	pthread_mutex_unlock(&process->lock);
	if (join)
		pthread_join(ended, NULL);
	if (error)
		smi_output_complain("SELFMON_INTERVAL is ignored: cannot start a thread");
}

static bool comes_free(pthread_mutex_t *lock)
{
	struct timespec deadline = after(SECOND);

	return !pthread_mutex_clocklock(lock, CLOCK_MONOTONIC, &deadline) &&
	       !pthread_mutex_unlock(lock);
}

/* It runs after the program's own destructors and atexit handlers, which may have regions. */
__attribute__((destructor(101))) static void report_at_exit(void)
{
	struct smi_process *process = smi_process(false);
	struct smi_aside aside;
	bool join, any;

	if (!process)
		return;
	smi_step_aside(&aside);
	/*
	 * exit() in a handler that interrupted the library, which may hold a lock that is needed.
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
