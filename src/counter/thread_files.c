/* SPDX-License-Identifier: MIT */
#include "counter/thread_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "base/thread.h"

enum {
	/* A file is read in pieces that overlap, because a signal handler's stack may be small. */
	PIECE_BYTES = 640,
	OVERLAP_BYTES = 128
};

/* /proc may belong to another PID namespace, so the thread's path comes from /proc/thread-self. */
void smi_thread_files_find(struct smi_thread_files *files)
{
	char thread[48] = "";

	if (readlink("/proc/thread-self", thread, sizeof(thread) - 1) <= 0 ||
	    snprintf(files->directory, sizeof(files->directory), "%s/proc/%s/", smi_sysfs_root(),
		     thread) >= (int)sizeof(files->directory))
		*files->directory = '\0';
}

static bool parse(const char *text, const char *key, unsigned fields, uint64_t *number)
{
	size_t length = strlen(key);
	const char *at = NULL;

	/* musl's strstr() takes 2 KiB of stack. */
	for (const char *found = text; (found = strchr(found, *key)); found++)
		if (!strncmp(found, key, length))
			at = found + length;
	for (; at && fields; fields--)
		at = strchr(at + 1, ' ');
	if (!at)
		return false;
	at += strspn(at, " \t:");
	for (*number = 0, text = at; *at >= '0' && *at <= '9'; at++)
		*number = *number * 10 + (uint64_t)(*at - '0');
	/* A number at the very end of a piece may go on in the next one. */
	return at > text && *at;
}

bool smi_thread_file_number(const struct smi_thread_files *files, const char *name, const char *key,
			    unsigned fields, uint64_t *number)
{
	SMI_UNCANCELLED;
	char piece[PIECE_BYTES];
	bool found = false;
	ssize_t length;
	int fd;

	stpcpy(stpcpy(piece, files->directory), name);
	fd = *files->directory ? open(piece, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return false;
	for (off_t offset = 0; !found && (length = pread(fd, piece, sizeof(piece) - 1, offset)) > 0;
	     offset += PIECE_BYTES - OVERLAP_BYTES) {
		piece[length] = '\0';
		found = parse(piece, key, fields, number);
	}
	close(fd);
	return found;
}
