/* SPDX-License-Identifier: MIT */
/* The names that a JIT compiler lists in /tmp/perf-PID.map. */
#ifndef SMI_MACHINE_JIT_H
#define SMI_MACHINE_JIT_H

#include <sys/stat.h>

#include "machine/recheck.h"
#include "machine/symbols.h"

/* Start it zeroed. */
struct smi_jit {
	struct smi_recheck recheck;
	uint64_t checked; /* epoch */
	bool known;       /* the three fields below have been looked up */
	pid_t own_pid;    /* as the process knows itself, in its container */
	uid_t owner;
	time_t started;

	struct stat identity;
	const char *path; /* NULL until a file has been read */
	struct smi_symbols symbols;
};

/* Reads the file if it is new or has changed. The table is kept when the file goes. */
int smi_jit_update(struct smi_jit *jit, pid_t pid, struct smi_hashmap *pool);

/* Adds the lines of a file to a table, and finishes it. */
int smi_jit_read(struct smi_symbols *symbols, int fd);

#endif
