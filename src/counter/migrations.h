/* SPDX-License-Identifier: MIT */
/*
 * This counts migrations for a process that may not count in kernel mode, where the cpu-migrations
 * event opens but stays 0. The kernel still logs each context switch, with its CPU, to a ring.
 */
#ifndef SMI_MIGRATIONS_H
#define SMI_MIGRATIONS_H

#include "base/base.h"
#include "base/perf.h"
#include "counter/thread_files.h"

struct smi_migration_log {
	const struct perf_event_mmap_page *page; /* NULL if locked memory ran out */
	size_t length;
	uint64_t cursor; /* the migrations so far and the next record to look at, in one word */
	uint64_t before; /* the scheduler's own count at the open */
	bool in_files;   /* that count can be read, for when the ring is missing or has lapped */
};

/* Starts to log the calling thread. Returns 0 or a negative errno, and sets no last error. */
int smi_migration_log_open(struct smi_migration_log *log, const struct smi_thread_files *files);

/* The total since the open, from any thread. Async-signal-safe; may change errno. */
bool smi_migration_log_read(struct smi_migration_log *log, const struct smi_thread_files *files,
			    uint64_t *total);

/* Not for a forked child, which does not have the ring. */
void smi_migration_log_close(struct smi_migration_log *log);

#endif
