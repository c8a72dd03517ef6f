/* SPDX-License-Identifier: MIT */
/* The memory that one process shares with `selfmon run`, as it is mapped here. */
#ifndef SELFMON_CLI_SLABS_H
#define SELFMON_CLI_SLABS_H

#include "region/region.h"

struct cli_slabs {
	struct cli_slab {
		uint64_t address, bytes; /* in that process */
		void *memory;
		int fd; /* kept so that `selfmon top` can be given it */
	} at[32];
	size_t count;
};

/* Maps a descriptor, and takes it over. Returns false if that fails, and then closes it. */
bool cli_slabs_add(struct cli_slabs *slabs, int fd, uint64_t address, uint64_t bytes);
void cli_slabs_free(struct cli_slabs *slabs);

/* Describes the slabs to smi_foreign_snapshot(). There must be at least one. */
struct smi_foreign cli_slabs_foreign(struct cli_slabs *slabs, pid_t pid);

/* These pass the slabs to another process. The second returns false if it got none. */
void cli_slabs_send(const struct cli_slabs *slabs, int socket);
bool cli_slabs_receive(struct cli_slabs *slabs, int socket);

#endif
