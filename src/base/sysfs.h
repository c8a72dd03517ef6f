/* SPDX-License-Identifier: MIT */
/*
 * /sys and /proc through the replaceable root. Paths are absolute printf formats. A missing file
 * is often no failure, so these return a negative errno and leave the last error alone.
 */
#ifndef SMI_SYSFS_H
#define SMI_SYSFS_H

#include <stdarg.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/base.h"

/* Returns the directory given to selfmon_set_system_root(), or "". */
SMI_SHARED const char *smi_sysfs_root(void);

/* Returns a read-only, close-on-exec descriptor of a file or directory. */
SMI_SHARED SMI_PRINTF(1) int smi_sysfs_open(const char *path, ...);
SMI_VPRINTF(1) int smi_sysfs_vopen(const char *path, va_list arguments);

/* Reads up to size - 1 bytes as a string without its final newline. Returns the length. */
SMI_SHARED SMI_PRINTF(3) ssize_t smi_sysfs_read(char *text, size_t size, const char *path, ...);

SMI_SHARED SMI_PRINTF(2) int smi_sysfs_read_long(long *value, const char *path, ...);

SMI_PRINTF(1) bool smi_sysfs_exists(const char *path, ...);

#endif
