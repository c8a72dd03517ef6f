/* SPDX-License-Identifier: MIT */
/* Numbers from a thread's files in /proc, for any thread and for signal handlers. */
#ifndef SMI_THREAD_FILES_H
#define SMI_THREAD_FILES_H

#include <stdbool.h>
#include <stdint.h>

struct smi_thread_files {
	char directory[128]; /* with its final slash; empty if it is not known */
};

/* Finds those of the calling thread. */
void smi_thread_files_find(struct smi_thread_files *files);

/*
 * Reads the number that comes so many fields after a key. If the key is there twice on one line,
 * the last counts. It may change errno.
 */
bool smi_thread_file_number(const struct smi_thread_files *files, const char *name, const char *key,
			    unsigned fields, uint64_t *number);

#endif
