/* SPDX-License-Identifier: MIT */
#include "machine/kept.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "machine/elf_file.h"

enum {
	MOST_KEPT = 256
};

struct kept {
	char *path; /* NULL in a free place */
	int fd;
	dev_t device;
	ino_t inode;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kept files[MOST_KEPT];
static size_t added;

static void release(struct kept *file)
{
	if (file->path)
		close(file->fd);
	free(file->path);
	file->path = NULL;
}

static bool is_kept(const char *path, const struct stat *info)
{
	for (const struct kept *file = files; file < files + MOST_KEPT; file++)
		if (file->path && file->inode == info->st_ino && file->device == info->st_dev &&
		    !strcmp(file->path, path))
			return true;
	return false;
}

void smi_kept_add(pid_t pid, const char *path)
{
	char whole[PATH_MAX + 32];
	struct stat info;
	int fd;

	snprintf(whole, sizeof(whole), "/proc/%d/root%s", pid, path);
	fd = smi_open_regular(AT_FDCWD, whole, 0, &info);
	if (fd < 0)
		fd = smi_open_regular(AT_FDCWD, path, 0, &info);
	if (fd < 0)
		return;
	pthread_mutex_lock(&lock);
	if (!is_kept(path, &info)) {
		struct kept *file = &files[added % MOST_KEPT];

		release(file);
		*file = (struct kept){ strdup(path), fd, info.st_dev, info.st_ino };
		fd = file->path ? -1 : fd;
		SMI_STORE(added, added + 1);
	}
	pthread_mutex_unlock(&lock);
	if (fd >= 0)
		close(fd);
}

bool smi_kept_find(const char *path, bool (*accept)(int fd, void *context), void *context)
{
	bool found = false;

	/* A program that keeps no files never takes the lock, and so may fork at any time. */
	if (!SMI_LOAD(added))
		return false;
	pthread_mutex_lock(&lock);
	for (const struct kept *file = files; !found && file < files + MOST_KEPT; file++)
		found = file->path && !strcmp(file->path, path) && accept(file->fd, context);
	pthread_mutex_unlock(&lock);
	return found;
}

void smi_kept_close(void)
{
	pthread_mutex_lock(&lock);
	for (struct kept *file = files; file < files + MOST_KEPT; file++)
		release(file);
	pthread_mutex_unlock(&lock);
}
