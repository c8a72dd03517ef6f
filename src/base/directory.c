/* SPDX-License-Identifier: MIT */
#include "base/directory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"

/* What getdents64 gives. opendir() is not used, as it calls malloc. */
struct record {
	uint64_t inode, offset;
	unsigned short bytes;
	unsigned char type;
	char name[];
};

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct smi_entry *)a)->name, ((const struct smi_entry *)b)->name);
}

static void add_records(struct smi_entries *entries, const char *records, size_t bytes)
{
	for (size_t at = 0; at < bytes;) {
		const struct record *record = (const void *)(records + at);
		struct smi_entry *entry =
			*record->name == '.'
				? NULL
				: SMI_APPEND(&entries->arena, entries->at, entries->count);

		if (entry)
			*entry = (struct smi_entry){ smi_arena_copy(&entries->arena, record->name),
						     record->type };
		at += record->bytes;
	}
}

int smi_entries_read(struct smi_entries *entries, const char *path, ...)
{
	uint64_t records[512];
	va_list arguments;
	long got;
	int fd;

	*entries = (struct smi_entries){ 0 };
	va_start(arguments, path);
	fd = smi_sysfs_vopen(path, arguments);
	va_end(arguments);
	if (fd < 0)
		return fd;
	while ((got = syscall(SYS_getdents64, fd, records, sizeof(records))) > 0)
		add_records(entries, (const char *)records, (size_t)got);
	got = got < 0 ? -errno : entries->arena.failed ? -ENOMEM : 0;
	close(fd);
	if (got)
		smi_entries_free(entries);
	smi_sort(entries->at, entries->count, sizeof(*entries->at), by_name);
	return (int)got;
}

void smi_entries_free(struct smi_entries *entries)
{
	smi_arena_free(&entries->arena);
	*entries = (struct smi_entries){ 0 };
}

static int find_in_any_case(char *found, const char *name, const char *directory)
{
	struct smi_entries entries;
	int error = smi_entries_read(&entries, "%s", directory);
	size_t i = 0;

	while (i < entries.count && strcasecmp(entries.at[i].name, name) != 0)
		i++;
	if (i < entries.count)
		snprintf(found, NAME_MAX + 1, "%s", entries.at[i].name);
	else if (!error)
		error = -ENOENT;
	smi_entries_free(&entries);
	return error;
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
