/* SPDX-License-Identifier: MIT */
/*
 * Finds the file behind a mapping, and its separate debug file. Each candidate must prove itself.
 */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <zlib.h>

#include "base/sysfs.h"
#include "machine/image.h"
#include "machine/kept.h"
#include "machine/parse.h"
#include "machine/process.h"

struct search {
	const struct selfmon_map *map;
	struct stat *info;
	int process; /* its directory in /proc, or negative */
	int fd;
};

static bool is_mapped_file(const struct search *search, int fd, bool any_device)
{
	const struct selfmon_map *map = search->map;

	if (*map->build_id)
		return smi_file_has_build_id(fd, map->path, map->build_id);
	return !map->inode ||
	       (search->info->st_ino == map->inode &&
		(any_device || search->info->st_dev == makedev(map->major, map->minor)));
}

static bool try_path(struct search *search, int directory, const char *prefix, const char *path,
		     bool any_device)
{
	char whole[PATH_MAX + 8];

	snprintf(whole, sizeof(whole), "%s%s", prefix, path);
	search->fd = smi_open_regular(directory, whole, 0, search->info);
	if (search->fd >= 0 && !is_mapped_file(search, search->fd, any_device)) {
		close(search->fd);
		search->fd = -ESTALE;
	}
	return search->fd >= 0;
}

/*
 * On btrfs and overlayfs, stat gives another device than the mapping has. So the inode's number
 * alone must do, except in our own view of another process's path, which may be another disk's.
 */
static bool try_name(struct search *search, const char *path)
{
	return (search->process >= 0 && try_path(search, search->process, "root", path, true)) ||
	       try_path(search, AT_FDCWD, "", path, search->process < 0 || search->fd != -ESTALE);
}

static int try_new_name(char *line, void *context)
{
	struct search *search = context;
	struct selfmon_map now;

	if (!smi_parse_map(line, &now) || now.start < search->map->start)
		return 0;
	smi_process_decode_path(line + (now.path - line), &now);
	if (now.inode == search->map->inode && strcmp(now.path, search->map->path) != 0)
		try_name(search, now.path);
	return 1;
}

/* The ways to a file that has been moved or deleted. The first needs privilege. */
static bool try_process(struct search *search)
{
	char range[40];
	int maps;

	snprintf(range, sizeof(range), "%" PRIx64 "-%" PRIx64, search->map->start,
		 search->map->end);
	if (try_path(search, search->process, "map_files/", range, true) ||
	    try_path(search, search->process, "", "exe", true))
		return true;
	maps = search->map->deleted ? -1 : openat(search->process, "maps", O_RDONLY | O_CLOEXEC);
	if (maps >= 0) {
		smi_read_lines(maps, try_new_name, search);
		close(maps);
	}
	return search->fd >= 0;
}

static bool try_kept(int fd, void *context)
{
	struct search *search = context;

	if (fstat(fd, search->info) || !is_mapped_file(search, fd, true))
		return false;
	search->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return true;
}

int smi_find_mapped_file(pid_t pid, const struct selfmon_map *map, struct stat *info)
{
	struct search search = { map, info, -1, -ENOENT };
	int error;

	if (*map->path == '[')
		return smi_fail(ENOENT, "%s cannot be read from the process's memory", map->path);
	search.process = smi_process_enter_pid(pid, NULL);
	error = try_name(&search, map->path) ? 0 : -search.fd;
	if (error && !smi_kept_find(map->path, try_kept, &search) && error != ENOEXEC &&
	    search.process >= 0 && (map->inode || *map->build_id))
		try_process(&search);
	if (search.process >= 0)
		close(search.process);
	if (search.fd >= 0)
		return search.fd;
	if (error == ESTALE)
		return smi_fail(error, "%s has been replaced since it was mapped", map->path);
	if (error == ENOENT)
		return smi_fail(error, "%s has been deleted or moved since it was mapped",
				map->path);
	if (error == ENOEXEC)
		return smi_fail(error, "%s is not a regular file", map->path);
	return smi_fail(error, "cannot open %s: %m", map->path);
}

struct debug_search {
	const struct smi_image *image;
	struct smi_elf *debug;
	int process;
	const char *build_id;
	GElf_Word crc; /* decides if there is no build ID */
};

static bool has_crc(int fd, GElf_Word wanted)
{
	unsigned char block[8192];
	uLong crc = 0;

	for (ssize_t got, at = 0; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		crc = crc32(crc, block, (uInt)got);
	return crc == wanted;
}

static bool try_debug_path(const struct debug_search *search, int directory, const char *prefix,
			   const char *path)
{
	const struct smi_image *image = search->image;
	char whole[2 * PATH_MAX];
	struct stat info;
	int fd;

	snprintf(whole, sizeof(whole), "%s%s", prefix, path);
	fd = smi_open_regular(directory, whole, 0, &info);
	if (fd < 0 || smi_elf_open(search->debug, fd, path))
		return false;
	if ((info.st_ino != image->identity.st_ino || info.st_dev != image->identity.st_dev) &&
	    (*search->build_id ? smi_elf_has_build_id(search->debug, search->build_id)
			       : has_crc(fd, search->crc)))
		return true;
	smi_elf_close(search->debug);
	return false;
}

/* Looks in the process's view of the files, then in ours. */
__attribute__((format(printf, 2, 3))) static bool try_debug(const struct debug_search *search,
							    const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	return (search->process >= 0 && try_debug_path(search, search->process, "root", path)) ||
	       try_debug_path(search, AT_FDCWD, smi_sysfs_root(), path);
}

static bool try_build_id(const struct debug_search *search)
{
	const char *id = search->build_id;

	return *id && try_debug(search, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
}

bool smi_find_debug_file(const struct smi_image *image, const struct smi_elf *own,
			 struct smi_elf *debug)
{
	struct debug_search search = { image, debug, smi_process_enter_pid(image->pid, NULL),
				       image->build_id, 0 };
	const char *link = dwelf_elf_gnu_debuglink(own->elf, &search.crc);
	const char *path = image->origin.path, *slash = strrchr(path, '/');
	int length = slash ? (int)(slash - path) : 0;
	bool found = try_build_id(&search);

	if (!found && link && slash)
		found = try_debug(&search, "%.*s/%s", length, path, link) ||
			try_debug(&search, "%.*s/.debug/%s", length, path, link) ||
			try_debug(&search, "/usr/lib/debug%.*s/%s", length, path, link);
	if (search.process >= 0)
		close(search.process);
	return found;
}

bool smi_find_shared_debug_file(const struct smi_image *image, struct smi_elf *shared)
{
	const void *bytes;
	const char *name;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(image->dwarf, &name, &bytes);
	char *id = size > 0 ? smi_hex(bytes, (size_t)size) : NULL, link[32], path[PATH_MAX] = "";
	struct debug_search search = { image, shared, -1, id, 0 };
	bool found;

	if (!id)
		return false;
	search.process = smi_process_enter_pid(image->pid, NULL);
	/* A relative name starts from the file that holds it. */
	snprintf(link, sizeof(link), "/proc/self/fd/%d", image->dwarf_file.fd);
	found = try_build_id(&search) ||
		(*name == '/' ? try_debug(&search, "%s", name)
			      : readlink(link, path, sizeof(path) - 1) > 0 &&
					try_debug(&search, "%s/%s", dirname(path), name));
	if (search.process >= 0)
		close(search.process);
	free(id);
	return found;
}
