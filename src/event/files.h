/* SPDX-License-Identifier: MIT */
/* Directories of /sys whose entries are parts of event names. */
#ifndef SMI_EVENT_FILES_H
#define SMI_EVENT_FILES_H

#include <limits.h>

#include "base/sysfs.h"

struct smi_entries {
	struct dirent **at;
	int count;
};

/* The entries of a directory in order of name, without hidden ones. Empty on failure. */
SMI_PATH_FORMAT(2) int smi_entries_read(struct smi_entries *entries, const char *path, ...);
void smi_entries_free(struct smi_entries *entries);

/* Finds how a directory spells a name that a user wrote in any letter case. */
SMI_PATH_FORMAT(3)
int smi_entry_find(char found[NAME_MAX + 1], const char *name, const char *path, ...);

/*
 * Whether a negative errno means that descriptors or memory ran out, and so says nothing of a file.
 */
bool smi_is_shortage(int error);

#endif
