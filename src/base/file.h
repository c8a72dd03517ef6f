/* SPDX-License-Identifier: MIT */
/* Reading text files. These functions return a negative errno and leave the last error alone. */
#ifndef SMI_FILE_H
#define SMI_FILE_H

#include <sys/types.h>
#include <unistd.h>

#include "base/base.h"

/* Repeats a system call that a signal has interrupted. */
#define SMI_RETRY(call)                                                                            \
	__extension__({                                                                            \
		ssize_t smi_result;                                                                \
		do                                                                                 \
			smi_result = (call);                                                       \
		while (smi_result < 0 && errno == EINTR);                                          \
		smi_result;                                                                        \
	})

/*
 * Reads up to size - 1 bytes as a string without its final newline, and closes the descriptor.
 * Returns the length. fd may be a negative errno, which is passed on.
 */
SMI_SHARED ssize_t smi_read_and_close(int fd, char *text, size_t size);

/*
 * Calls visit with each line of a file, without its line feed. Any result but 0 ends the reading
 * and is returned; so is a negative errno from read(2).
 */
SMI_SHARED int smi_read_lines(int fd, int (*visit)(char *line, void *context), void *context);

/*
 * Does the same for a file that people may have saved. A CR ends a line too, so CRLF adds an empty
 * line.
 */
SMI_SHARED int smi_read_saved_lines(int fd, int (*visit)(char *line, void *context), void *context);

#endif
