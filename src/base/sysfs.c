/* SPDX-License-Identifier: MIT */
#include "base/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

static const char *root = "";

void selfmon_set_system_root(const char *directory)
{
	root = directory ? directory : "";
}

const char *smi_sysfs_root(void)
{
	return root;
}

int smi_sysfs_vopen(const char *format, va_list arguments)
{
	char path[PATH_MAX];
	size_t length = (size_t)snprintf(path, sizeof(path), "%s", root);
	int fd;

	if (length < sizeof(path))
		length +=
			(size_t)vsnprintf(path + length, sizeof(path) - length, format, arguments);
	if (length >= sizeof(path))
		return -ENAMETOOLONG;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* Opens the path that a variadic function's last named parameter formats. */
#define OPEN_FORMATTED(path)                                                                       \
	__extension__({                                                                            \
		va_list arguments;                                                                 \
		va_start(arguments, path);                                                         \
		int opened = smi_sysfs_vopen(path, arguments);                                     \
		va_end(arguments);                                                                 \
		opened;                                                                            \
	})

int smi_sysfs_open(const char *path, ...)
{
	return OPEN_FORMATTED(path);
}

bool smi_sysfs_exists(const char *path, ...)
{
	int fd = OPEN_FORMATTED(path);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

ssize_t smi_sysfs_read(char *text, size_t size, const char *path, ...)
{
	return smi_read_and_close(OPEN_FORMATTED(path), text, size);
}

int smi_sysfs_read_long(long *value, const char *path, ...)
{
	char text[32], *end;
	ssize_t length = smi_read_and_close(OPEN_FORMATTED(path), text, sizeof(text));
	long parsed = strtol(text, &end, 0);

	if (length < 0)
		return (int)length;
	if (end == text)
		return -EINVAL;
	*value = parsed;
	return 0;
}
