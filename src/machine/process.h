/* SPDX-License-Identifier: MIT */
/* What /proc says about a process, through whichever of its threads still runs. */
#ifndef SMI_MACHINE_PROCESS_H
#define SMI_MACHINE_PROCESS_H

#include <selfmon/map.h>

/* These return a negative errno and leave the last error alone. A pid is as /proc numbers it. */

/* Calls visit with the tid of each thread, exited ones included, of an open /proc/PID. */
int smi_process_walk(int directory, int (*visit)(int directory, pid_t tid, void *context),
		     void *context);

/* Opens /proc/TID of a thread that still has the process's memory. tid may be NULL. */
int smi_process_enter(int directory, pid_t *tid);
int smi_process_enter_pid(pid_t pid, pid_t *tid);

/* Reads a small file below a directory of /proc as a string, which is empty on failure. */
void smi_process_text(int directory, const char *name, char *text, size_t size);

/* Returns the number of bytes read, which is short where readable memory ends. */
ssize_t smi_process_read(pid_t pid, uint64_t address, void *buffer, size_t size);

/* Returns 1 if the mapping at an address is map (NULL for none), and 0 if it is not. */
int smi_process_confirm(int maps_fd, uint64_t address, const struct selfmon_map *map);

/* Turns a path as the kernel spells it into the real one, in place, and sets map->deleted. */
void smi_process_decode_path(char *path, struct selfmon_map *map);

#endif
