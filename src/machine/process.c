/* SPDX-License-Identifier: MIT */
#include "machine/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "base/sysfs.h"

int smi_process_walk(int directory, int (*visit)(int directory, pid_t tid, void *context),
		     void *context)
{
	int fd = openat(directory, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC), result = 0;
	DIR *tasks = fd < 0 ? NULL : fdopendir(fd);

	if (!tasks) {
		result = errno == ENOENT ? -ESRCH : -errno;
		if (fd >= 0)
			close(fd);
		return result;
	}
	for (const struct dirent *entry; !result && (entry = readdir(tasks));)
		if (*entry->d_name != '.')
			result = visit(directory, (pid_t)strtol(entry->d_name, NULL, 10), context);
	closedir(tasks);
	return result;
}

/* The link to the executable goes when a thread lets go of the memory. */
static bool has_memory(int directory, const char *link)
{
	char byte;

	return readlinkat(directory, link, &byte, 1) >= 0 || (errno != ENOENT && errno != ESRCH);
}

static int tid_with_memory(int directory, pid_t tid, void *context)
{
	char link[32];

	(void)context;
	snprintf(link, sizeof(link), "task/%d/exe", tid);
	return has_memory(directory, link) ? tid : 0;
}

int smi_process_enter(int directory, pid_t *tid)
{
	int other = has_memory(directory, "exe")
			    ? 0
			    : smi_process_walk(directory, tid_with_memory, NULL);
	int fd;

	if (other <= 0) {
		fd = fcntl(directory, F_DUPFD_CLOEXEC, 0);
		return fd < 0 ? -errno : fd;
	}
	if (tid)
		*tid = other;
	return smi_sysfs_open("/proc/%d", other);
}

int smi_process_enter_pid(pid_t pid, pid_t *tid)
{
	int directory = pid ? smi_sysfs_open("/proc/%d", pid) : -ESRCH, fd;

	if (directory < 0)
		return directory;
	fd = smi_process_enter(directory, tid);
	close(directory);
	return fd;
}

static ssize_t read_file_at(int directory, const char *name, void *buffer, size_t size,
			    off_t offset)
{
	int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : SMI_RETRY(pread(fd, buffer, size, offset));

	if (got < 0)
		got = -errno;
	if (fd >= 0)
		close(fd);
	return got;
}

void smi_process_text(int directory, const char *name, char *text, size_t size)
{
	smi_read_and_close(openat(directory, name, O_RDONLY | O_CLOEXEC), text, size);
}

ssize_t smi_process_read(pid_t pid, uint64_t address, void *buffer, size_t size)
{
	struct iovec to = { buffer, size }, from = { (void *)(uintptr_t)address, size };
	int directory = smi_process_enter_pid(pid, &pid);
	ssize_t got;

	if (directory < 0)
		return directory;
	/*
	 * process_vm_readv() works in a process that has changed its user, and the mem file works
	 * on execute-only pages.
	 */
	got = *smi_sysfs_root() ? -1 : process_vm_readv(pid, &to, 1, &from, 1, 0);
	if (got <= 0)
		got = read_file_at(directory, "mem", buffer, size, (off_t)address);
	close(directory);
	return got ? got : -ESRCH;
}

/* PROCMAP_QUERY of Linux 6.11, which older headers lack. */
struct query {
	uint64_t size, flags, address;
	uint64_t start, end, permissions, page_size, offset, inode;
	uint32_t major, minor, name_size, build_id_size;
	uint64_t name, build_id;
};

int smi_process_confirm(int maps_fd, uint64_t address, const struct selfmon_map *map)
{
	struct query query = { .size = sizeof(query), .address = address };

	if (ioctl(maps_fd, (smi_ioctl_request)_IOWR('f', 17, struct query), &query))
		return errno == ENOENT ? !map : -errno;
	/* The low permission bits are those of PROT_READ, PROT_WRITE and PROT_EXEC. */
	return map && query.start == map->start && query.end == map->end &&
	       query.offset == map->offset && query.inode == map->inode &&
	       query.major == map->major && query.minor == map->minor &&
	       (query.permissions & 7) == map->protection;
}

void smi_process_decode_path(char *path, struct selfmon_map *map)
{
	static const char deleted[] = " (deleted)", feed[] = "\\012";
	size_t length = strlen(path), suffix = sizeof(deleted) - 1;
	bool marked = length > suffix && !strcmp(path + length - suffix, deleted);
	struct stat info;

	if (!marked && !strstr(path, feed))
		return;
	/* The kernel does not escape its own marks, so a file may really have such a name. */
	if (!stat(path, &info) && info.st_ino == map->inode)
		return;
	if (marked) {
		path[length - suffix] = '\0';
		map->deleted = true;
	}
	for (char *at = path; (at = strstr(at, feed));) {
		*at++ = '\n';
		memmove(at, at + 3, strlen(at + 3) + 1);
	}
}
