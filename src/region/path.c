/* SPDX-License-Identifier: MIT */
/*
 * The name of a report's file. Several processes of a run, or several copies of the library in one,
 * may be given the same name. One of them takes it, and the others put their pid before the
 * extension. A report of an earlier run is replaced.
 *
 * The last six digits of a file's modification time, in nanoseconds, say which run wrote it.
 */
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "region/output.h"
#include "region/store.h"
#include "write/write.h"

enum {
	TAGS = 1000000,
	LOCK_TRIES = 1000 /* a millisecond apart */
};

static struct smi_process_run run;
static struct stat first_seen; /* the file of the plain name, as it was at the first region */
static unsigned tried; /* the number of the name that is being tried, under the output lock */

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

/*
 * Name 0 is the plain one, name 1 is NAME.PID.EXT, and name 2 is NAME.PID.2.EXT. A child has its
 * pid in name 0 too. The text lasts as long as the arena.
 */
static const char *make_path(struct smi_arena *arena, const char *directory, const char *pattern,
			     bool is_child, unsigned number)
{
	const char *slash = strrchr(pattern, '/'), *dot = strrchr(slash ? slash : pattern, '.');
	size_t stem = dot ? (size_t)(dot - pattern) : strlen(pattern);
	struct smi_text out = { .arena = arena };
	bool has_pid;

	if (directory && *pattern != '/')
		smi_putf(&out, "%s/", directory);
	has_pid = expand(&out, pattern, stem);
	if (!has_pid && (number || (is_child && !is_shared_stream(pattern))))
		smi_putf(&out, ".%d", (int)getpid());
	number += number && (has_pid || is_child);
	if (number > 1)
		smi_putf(&out, ".%u", number);
	expand(&out, pattern + stem, strlen(pattern + stem));
	return smi_text_take(&out);
}

static const char *output_path(struct smi_arena *arena, unsigned number)
{
	return make_path(arena, smi_config.directory, smi_config.output,
			 smi_is_forked() || run.has_regions_above, number);
}

static void look_at_output(struct stat *file)
{
	struct smi_arena arena = { 0 };

	if (stat(output_path(&arena, 0), file))
		*file = (struct stat){ 0 };
	smi_arena_free(&arena);
}

void smi_path_prepare(void)
{
	if (!is_shared_stream(smi_config.output))
		run = smi_run_find(strstr(smi_config.output, "%r"));
	look_at_output(&first_seen);
}

static bool is_as_first_seen(const struct stat *file)
{
	return file->st_ino == first_seen.st_ino &&
	       smi_timespec_ns(file->st_mtim) == smi_timespec_ns(first_seen.st_mtim);
}

/* A file that has changed while this process ran is someone else's too, whatever its run. */
static bool is_taken(const char *path)
{
	struct stat file;

	return !stat(path, &file) && file.st_size &&
	       ((uint64_t)file.st_mtim.tv_nsec % TAGS == run.id % TAGS ||
		(!tried && !is_as_first_seen(&file)));
}

/* The time goes back by less than a millisecond. */
static void tag(const char *path)
{
	uint64_t ns = smi_clock_ns(CLOCK_REALTIME);
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

	ns -= (ns - run.id % TAGS) % TAGS;
	times[1] = (struct timespec){ (time_t)(ns / SMI_SECOND), (long)(ns % SMI_SECOND) };
	utimensat(AT_FDCWD, path, times, 0);
}

/* Returns a descriptor or -1. The lock is given up on if some other program keeps it. */
static int lock_directory_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	char directory[PATH_MAX];
	int fd;

	snprintf(directory, sizeof(directory), "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
	fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (int i = 0; i < LOCK_TRIES && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; i++)
		usleep(1000);
	return fd;
}

static int install(const char *from, const char *to)
{
	int directory, error;

	tag(from);
	if (smi_recorders(false)->own_name)
		return rename(from, to);
	directory = lock_directory_of(to);
	error = is_taken(to) ? EEXIST : rename(from, to) ? errno : 0;
	if (directory >= 0) {
		flock(directory, LOCK_UN);
		close(directory);
	}
	errno = error;
	return error ? -1 : 0;
}

static int save(const struct selfmon_result *result, const char *pattern, const char *path,
		smi_rename *install_file)
{
	struct selfmon_report_opts opts = { .size = sizeof(opts),
					    .per_thread = smi_config.per_thread };
	int error = selfmon_format_from_path(pattern, &opts.format);

	if (!error)
		error = smi_result_check(result);
	return error ? error : smi_report_save(result, path, &opts, install_file);
}

/* The program may name the file of SELFMON_OUTPUT itself, which does not make it another's. */
int smi_path_save(const struct selfmon_result *result, const char *directory, const char *pattern)
{
	struct stat before = { 0 };
	int error;

	if (smi_config.output)
		look_at_output(&before);
	error = save(result, pattern,
		     make_path(smi_result_arena(result), directory, pattern, smi_is_forked(), 0),
		     rename);
	if (smi_config.output && is_as_first_seen(&before))
		look_at_output(&first_seen);
	return error;
}

int smi_path_save_output(const struct selfmon_result *result)
{
	struct smi_recorders *process = smi_recorders(false);
	struct smi_arena *arena = smi_result_arena(result);
	const char *path = NULL;
	int error = -EEXIST;

	if (process->own_name)
		return save(result, smi_config.output, output_path(arena, process->own_name - 1),
			    install);
	for (tried = 0; error == -EEXIST; tried++) {
		path = output_path(arena, tried);
		if (!tried || !is_taken(path))
			error = save(result, smi_config.output, path, install);
	}
	if (error)
		return error;
	process->own_name = tried;
	if (tried > 1)
		smi_complain(smi_or_empty(smi_arena_printf(
			arena, "%s holds another report of this run, so this one is %s",
			output_path(arena, 0), path)));
	return 0;
}
