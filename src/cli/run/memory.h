/* SPDX-License-Identifier: MIT */
/* Reads the memory of a process without stopping it, and finds the library there. */
#ifndef SELFMON_CLI_MEMORY_H
#define SELFMON_CLI_MEMORY_H

#include "region/region.h"

enum {
	CLI_BLOCK_BYTES = 64 << 10,
	CLI_BLOCKS = 256
};

/* Records are small and lie close together, so they are read a block at a time. */
struct cli_memory {
	pid_t pid;
	int error; /* the errno of the last read that failed */
	struct cli_block {
		uint64_t start, end;
		char bytes[CLI_BLOCK_BYTES];
	} blocks[CLI_BLOCKS];
};

/* Forgets the blocks that were read. */
void cli_memory_refresh(struct cli_memory *memory);

/* This is the read function of a struct smi_foreign. */
bool cli_memory_read(void *context, uint64_t address, void *bytes, size_t size);

/*
 * Finds the beacon of a copy of the library, and prefers one that has records. Returns 0, or a
 * negative errno with the last error set.
 */
int cli_memory_find_beacon(struct cli_memory *memory, uint64_t *address);

/* Gives the address of the records, or 0 if there are none yet. Fails if the beacon is gone. */
bool cli_memory_follow_beacon(struct cli_memory *memory, uint64_t beacon, uint64_t *records);

#endif
