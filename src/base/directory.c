/* SPDX-License-Identifier: MIT */
#include "base/directory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

int smi_entries_read(struct smi_entries *entries, const char *path, ...)
{
	char directory[PATH_MAX];
	size_t length = (size_t)snprintf(directory, sizeof(directory), "%s", smi_sysfs_root());
	va_list arguments;
	int count;

	*entries = (struct smi_entries){ 0 };
	if (length >= sizeof(directory))
		return -ENAMETOOLONG;
	va_start(arguments, path);
	vsnprintf(directory + length, sizeof(directory) - length, path, arguments);
	va_end(arguments);
	count = scandir(directory, &entries->at, is_visible, versionsort);
	if (count < 0)
		return -errno;
	entries->count = count;
	return 0;
}

void smi_entries_free(struct smi_entries *entries)
{
	while (entries->count)
		free(entries->at[--entries->count]);
	free((void *)entries->at);
	entries->at = NULL;
}

static int find_in_any_case(char *found, const char *name, const char *directory)
{
	DIR *stream = smi_sysfs_opendir("%s", directory);
	const struct dirent *entry;

	if (!stream)
		return -errno;
	while ((entry = readdir(stream)) && strcasecmp(entry->d_name, name) != 0)
		continue;
	if (entry)
		snprintf(found, NAME_MAX + 1, "%s", entry->d_name);
	closedir(stream);
	return entry ? 0 : -ENOENT;
}

int smi_entry_find(char found[NAME_MAX + 1], const char *name, const char *path, ...)
{
	char directory[PATH_MAX];
	va_list arguments;
	int fd;

	if (!*name || *name == '.' || strchr(name, '/') || strlen(name) > NAME_MAX)
		return -ENOENT;
	va_start(arguments, path);
	vsnprintf(directory, sizeof(directory), path, arguments);
	va_end(arguments);
	fd = smi_sysfs_open("%s/%s", directory, name);
	if (fd < 0)
		return fd == -ENOENT ? find_in_any_case(found, name, directory) : fd;
	close(fd);
	snprintf(found, NAME_MAX + 1, "%s", name);
	return 0;
}

bool smi_is_shortage(int error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM;
}
