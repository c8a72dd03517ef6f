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
	/* A compiler adds lines all the time, so those after a seam have a table of their own. */
	struct smi_symbols earlier, later;
	off_t seam;         /* 0 if the file must be read whole */
	uint64_t seam_hash; /* of the bytes just before it */
	off_t later_bytes;  /* in all the reads since the seam was set */
};

static inline const struct smi_symbols *smi_jit_table(const struct smi_jit *jit, uint64_t address)
{
	return smi_symbols_find(&jit->later, address) ? &jit->later : &jit->earlier;
}

/* Releases the tables, and leaves it zeroed. */
void smi_jit_clear(struct smi_jit *jit);

/* Reads the file if it is new or has changed. The table is kept when the file goes. */
int smi_jit_update(struct smi_jit *jit, pid_t pid, struct smi_hashmap *pool);

/* Adds the lines of a file to a table, and finishes it. */
int smi_jit_read(struct smi_symbols *symbols, int fd);

#endif
