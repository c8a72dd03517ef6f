/* SPDX-License-Identifier: MIT */
/*
 * Reading the records of another process.
 *
 * A process's records are its recorders and all that they point to. Any process has a beacon in its
 * data that leads to them. Under `selfmon run` they lie in slabs, which are memory that the command
 * shares with the process, and so outlive it.
 */
#ifndef SMI_REGION_RECORDS_H
#define SMI_REGION_RECORDS_H

#include <sys/types.h>

#include <selfmon/result.h>

#include "base/base.h"

#define SMI_BEACON_MAGIC "selfmon regions"

/* The first three fields are the same in every version. */
struct smi_beacon {
	char magic[16];
	const struct smi_beacon *self;
	char version[16];
	uint64_t layout;
	/* This is NULL, or leads to a word that is NULL or the address of the records. */
	void *anchor;
};

/* A library can read the records of one whose number is the same. */
SMI_SHARED uint64_t smi_records_layout(void);

/*
 * A process sends this after SMI_WANT_MEMORY. It gets a descriptor of so many bytes, maps it, and
 * sends the address as a uint64_t. The records begin at the start of its first slab.
 */
struct smi_slab_request {
	uint64_t layout, bytes;
	uint64_t first; /* the address of its first slab, or 0 if this is it */
};

#define SMI_MAX_SLAB_BYTES (UINT64_C(8) << 30)

/* The memory of another process. It may hold anything, and may change at any time. */
struct smi_foreign {
	/* Copies all of the bytes, or returns false. */
	bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
	void *context;
	uint64_t records; /* their address */
	pid_t pid;
	uint64_t end_ns; /* CLOCK_MONOTONIC_RAW when the process was seen to end; 0 while it runs */
	bool sums_only;  /* leaves out the threads' trees, bands, slowest calls and the trace */
};

/*
 * Makes a snapshot of another process, or its last report if it has ended. The calling process must
 * have no regions of its own. Fails with -ENODATA if the other has not recorded anything yet.
 */
SMI_SHARED int smi_foreign_snapshot(struct selfmon_result **out, const struct smi_foreign *foreign);

#endif
