/* SPDX-License-Identifier: MIT */
/* Files are written under another name and then renamed, so that a reader sees all or nothing. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "write/writer.h"

struct file {
	struct smi_target target;
	struct selfmon_report_opts opts;
	bool exists, in_place;
	struct stat old;
	char final[PATH_MAX], temporary[PATH_MAX];
};

static int fail(const struct file *file, int error)
{
	return smi_fail(error, "cannot write %s: %m", file->target.name);
}

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat known;

	return !fstat(fd, &known) && known.st_dev == file->st_dev && known.st_ino == file->st_ino;
}

static int examine(struct file *file, const char *path, const struct selfmon_report_opts *opts)
{
	int error = smi_report_options(&file->opts, opts, path);

	file->target = (struct smi_target){ *path ? path : "a file with no name", NULL, -1 };
	if (error)
		return error;
	file->in_place = false;
	file->exists = !stat(path, &file->old);
	if (!file->exists) {
		if (errno != ENOENT || !*path)
			return fail(file, errno);
		/* /dev/stdout leads nowhere once that is closed, and must never be replaced. */
		if (!strncmp(path, "/dev/", 5) && !lstat(path, &file->old))
			return fail(file, EBADF);
		snprintf(file->final, sizeof(file->final), "%s", path);
		return 0;
	}
	if (S_ISDIR(file->old.st_mode))
		return fail(file, EISDIR);
	/* Replacing the file behind /dev/stdout would cut off the rest of the program's output. */
	if (is_open_as(&file->old, STDOUT_FILENO))
		file->target.stream = stdout;
	else if (is_open_as(&file->old, STDERR_FILENO))
		file->target.stream = stderr;
	else if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
		return fail(file, errno);
	file->in_place = file->target.stream || !S_ISREG(file->old.st_mode) ||
			 !strncmp(path, "/dev/fd/", 8) || !strncmp(path, "/proc/", 6);
	/* A link stays, and what it points to is replaced. */
	return file->in_place || realpath(path, file->final) ? 0 : fail(file, errno);
}

/* Not mkstemp: the mode is to follow the umask, which no thread can read safely. */
static int create_temporary(struct file *file)
{
	static unsigned serial;
	const char *slash = strrchr(file->final, '/');
	int directory = slash ? (int)(slash + 1 - file->final) : 0;
	mode_t mode = file->exists ? file->old.st_mode & 0777 : 0666;

	do {
		if (snprintf(file->temporary, sizeof(file->temporary), "%.*s.selfmon-%d-%u.tmp",
			     directory, file->final, (int)getpid(),
			     __atomic_fetch_add(&serial, 1, __ATOMIC_RELAXED)) >= PATH_MAX)
			return fail(file, ENAMETOOLONG);
		file->target.fd =
			open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	} while (file->target.fd < 0 && errno == EEXIST);
	if (file->target.fd < 0)
		return fail(file, errno);
	if (file->exists)
		fchmod(file->target.fd, mode);
	return 0;
}

static int write_in_place(struct file *file, const struct selfmon_result *result)
{
	int error;

	if (file->target.stream)
		return smi_report_write(result, &file->target, &file->opts);
	file->target.fd = open(file->target.name, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	if (file->target.fd < 0)
		return fail(file, errno);
	error = smi_report_write(result, &file->target, &file->opts);
	close(file->target.fd);
	return error;
}

static int replace(struct file *file, const struct selfmon_result *result, smi_rename *install)
{
	int error = create_temporary(file);

	if (error)
		return error;
	error = smi_report_write(result, &file->target, &file->opts);
	if (!error && fdatasync(file->target.fd) && errno != EINVAL)
		error = fail(file, errno);
	if (close(file->target.fd) && !error)
		error = fail(file, errno);
	if (!error && install(file->temporary, file->final))
		error = fail(file, errno);
	if (error)
		unlink(file->temporary);
	return error;
}

int smi_report_save(const struct selfmon_result *result, const char *path,
		    const struct selfmon_report_opts *opts, smi_rename *install)
{
	struct file file;
	int error = examine(&file, path, opts);

	if (error)
		return error;
	return file.in_place ? write_in_place(&file, result) : replace(&file, result, install);
}

int selfmon_report_save(const struct selfmon_result *result, const char *path,
			const struct selfmon_report_opts *opts)
{
	return smi_report_save(result, path, opts, rename);
}

int selfmon_report_check_path(const char *path, const struct selfmon_report_opts *opts)
{
	struct file file;
	int error = examine(&file, path, opts);

	if (error || file.in_place)
		return error;
	error = create_temporary(&file);
	if (error)
		return error;
	close(file.target.fd);
	unlink(file.temporary);
	return 0;
}
