/* SPDX-License-Identifier: MIT */
/*
 * Files that were opened as soon as they were mapped, for the machines of this process to find
 * later. By then a short program may be deleted, or its mount namespace gone. Keeping a file takes
 * no family's lock, which is held for as long as it takes to read symbols.
 */
#ifndef SMI_MACHINE_KEPT_H
#define SMI_MACHINE_KEPT_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/base.h"

/* Opens a path as a process sees it. Only the latest files stay open. */
SMI_SHARED void smi_kept_add(pid_t pid, const char *path);

/* Offers each descriptor that is kept for a path, until accept returns true. */
bool smi_kept_find(const char *path, bool (*accept)(int fd, void *context), void *context);

SMI_SHARED void smi_kept_close(void);

#endif
