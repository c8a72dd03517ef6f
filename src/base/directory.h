/* SPDX-License-Identifier: MIT */
/* Directories below the replaceable root of /sys and /proc. Paths are as in base/sysfs.h. */
#ifndef SMI_DIRECTORY_H
#define SMI_DIRECTORY_H

#include <dirent.h>
#include <limits.h>

#include "base/arena.h"
#include "base/sysfs.h"

struct smi_entries {
	struct smi_entry {
		const char *name;
		unsigned char type; /* DT_REG and the like */
	} * at;
	size_t count;
	struct smi_arena arena;
};

/* Reads the entries of a directory in order of name, without hidden ones. A failure gives none. */
SMI_SHARED SMI_PRINTF(2) int smi_entries_read(struct smi_entries *entries, const char *path, ...);
SMI_SHARED void smi_entries_free(struct smi_entries *entries);

/* Finds how a directory spells a name that a user wrote in any letter case. */
SMI_PRINTF(3)
int smi_entry_find(char found[NAME_MAX + 1], const char *name, const char *path, ...);

/*
 * Returns whether a negative errno is a shortage: descriptors or memory ran out. Such an error says
 * nothing about the file.
 */
bool smi_is_shortage(int error);

#endif
