/* SPDX-License-Identifier: MIT */
#include "machine/jit.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/stat.h"
#include "base/sysfs.h"
#include "machine/elf_file.h"
#include "machine/parse.h"
#include "machine/process.h"

enum {
	SEAM_BYTES = 4096
};

/* Code is replaced as the program runs. The list keeps the file's order, so the last line wins. */
static int add_line(char *line, void *context)
{
	struct smi_named_range code;

	if (!smi_parse_jit(line, &code) || !code.size)
		return 0;
	return smi_symbols_add(context,
			       (struct smi_symbol){ .start = code.start, .size = code.size },
			       code.name, strlen(code.name));
}

int smi_jit_read(struct smi_symbols *symbols, int fd)
{
	if (smi_read_saved_lines(fd, add_line, symbols) == -ENOMEM)
		return smi_no_memory();
	return smi_symbols_finish(symbols);
}

static time_t start_time(int process)
{
	struct smi_process_stat stat;
	struct timespec uptime;

	if (!smi_process_stat(openat(process, "stat", O_RDONLY | O_CLOEXEC), &stat) ||
	    clock_gettime(CLOCK_BOOTTIME, &uptime))
		return 0;
	return time(NULL) - uptime.tv_sec + (time_t)stat.start_time / sysconf(_SC_CLK_TCK);
}

static void learn(struct smi_jit *jit, pid_t pid)
{
	int process = smi_sysfs_open("/proc/%d", pid);
	char text[8192], *line;
	struct stat info;

	jit->known = true;
	jit->own_pid = pid;
	if (process < 0)
		return;
	if (!fstat(process, &info))
		jit->owner = info.st_uid;
	jit->started = start_time(process);
	smi_process_text(process, "status", text, sizeof(text));
	line = strstr(text, "\nNStgid:\t");
	if (line) {
		*strchrnul(line + 1, '\n') = '\0';
		jit->own_pid = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
	}
	close(process);
}

/* Anyone may write to /tmp, and an earlier process with the same number may have left its file. */
static int open_trusted(const struct smi_jit *jit, int directory, const char *path,
			struct stat *info)
{
	int fd = smi_open_regular(directory, path, O_NOFOLLOW, info);

	if (fd < 0 || ((!info->st_uid || info->st_uid == jit->owner || info->st_uid == geteuid()) &&
		       info->st_mtime + 2 >= jit->started))
		return fd;
	close(fd);
	return -EPERM;
}

static int open_file(const struct smi_jit *jit, pid_t pid, struct stat *info)
{
	int process = smi_process_enter_pid(pid, NULL), fd = -ENOENT;
	char path[48];

	if (process >= 0) {
		snprintf(path, sizeof(path), "root/tmp/perf-%d.map", jit->own_pid);
		fd = open_trusted(jit, process, path, info);
		close(process);
	}
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	return fd >= 0 ? fd : open_trusted(jit, AT_FDCWD, path, info);
}

/* Reads the bytes that end at an offset. Returns how many, or 0. */
static size_t read_before(int fd, off_t end, char bytes[SEAM_BYTES])
{
	size_t size = end < SEAM_BYTES ? (size_t)end : SEAM_BYTES;

	return pread(fd, bytes, size, end - (off_t)size) == (ssize_t)size ? size : 0;
}

static uint64_t hash_before(int fd, off_t end)
{
	char bytes[SEAM_BYTES];

	return crc32(0, (const Bytef *)bytes, (uInt)read_before(fd, end, bytes));
}

/* The last line may be half written. */
static off_t find_seam(int fd, off_t end)
{
	char bytes[SEAM_BYTES];
	size_t size = read_before(fd, end, bytes);
	const char *feed = memrchr(bytes, '\n', size);

	return feed ? end - (bytes + size - (feed + 1)) : 0;
}

/* A file may also be written anew, as Java's is. */
static bool has_grown(const struct smi_jit *jit, int fd, const struct stat *info)
{
	return jit->seam && info->st_ino == jit->identity.st_ino &&
	       info->st_size > jit->identity.st_size &&
	       hash_before(fd, jit->seam) == jit->seam_hash;
}

/* The seam moves on once the lines after it have cost as much as a read of the whole file. */
static int load(struct smi_jit *jit, int fd, const struct stat *info)
{
	smi_symbols_free(&jit->later);
	jit->later_bytes += info->st_size - jit->seam;
	if (has_grown(jit, fd, info) && jit->later_bytes < info->st_size &&
	    lseek(fd, jit->seam, SEEK_SET) == jit->seam)
		return smi_jit_read(&jit->later, fd);
	jit->later_bytes = 0;
	jit->seam = find_seam(fd, info->st_size);
	jit->seam_hash = hash_before(fd, jit->seam);
	smi_symbols_free(&jit->earlier);
	return smi_jit_read(&jit->earlier, fd);
}

static const char *pooled_path(pid_t pid, struct smi_hashmap *pool)
{
	char path[48];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	return smi_intern(pool, path);
}

int smi_jit_update(struct smi_jit *jit, pid_t pid, struct smi_hashmap *pool)
{
	uint64_t epoch = smi_recheck_epoch(&jit->recheck);
	uint64_t meter;
	struct stat info;
	int fd, result = 0;

	if (!pid || jit->checked == epoch || !smi_recheck_can_reread(&jit->recheck))
		return 0;
	jit->checked = epoch;
	meter = smi_recheck_meter();
	if (!jit->known)
		learn(jit, pid);
	fd = open_file(jit, pid, &info);
	if (fd >= 0) {
		if (!jit->path)
			jit->path = pooled_path(pid, pool);
		if (!smi_same_version(&info, &jit->identity))
			result = load(jit, fd, &info);
		jit->identity = info;
		close(fd);
	}
	smi_recheck_charge(&jit->recheck, meter);
	return result;
}

void smi_jit_clear(struct smi_jit *jit)
{
	smi_symbols_free(&jit->earlier);
	smi_symbols_free(&jit->later);
	*jit = (struct smi_jit){ 0 };
}
