/* SPDX-License-Identifier: MIT */
/* What the recorders of one process share, and the memory that they lie in. */
#ifndef SMI_REGION_STORE_H
#define SMI_REGION_STORE_H

#include "region/recorder.h"

/* What another process needs in order to make sense of the records. Its pointers are of no use. */
struct smi_description {
	struct smi_region_config config;
	char left_out[96], command[64];
	int rank;
	struct smi_described_event {
		char name[256], unit[32];
		double scale;
		unsigned modes, attr_count;
	} events[];
};

/* What the threads of a process share. A forked child finds it zeroed, and so unlocked. */
struct smi_recorders {
	pthread_mutex_t lock;
	struct smi_recorder *first, *last, *retired;
	size_t retired_count, live_count;
	uint64_t start_ns;
	bool has_hardware;   /* some thread counts the hardware events */
	char left_out[96];   /* why some thread does not count the default ones */
	uint64_t unrecorded; /* calls in threads that have no recorder */
	void *trace;
	size_t trace_taken;
	pid_t pid;
	const struct smi_description *description;
	bool is_shared;   /* with `selfmon run`, which makes the report */
	uint64_t exit_ns; /* when the tracks got their last totals */

	pthread_mutex_t output_lock; /* is taken before the other, if both are */
	bool failure_shown, finished;
	unsigned own_name; /* 1 + the number of the name that its report has taken; see path.c */
	uint64_t dying_ns; /* when a signal began to end it */

	pthread_cond_t wake;
	uint64_t attaches;
	pthread_t reporter;
	bool reporter_joinable, reporter_running, exiting;
};

/* store.c */
/*
 * Returns the process's list. Returns NULL if it does not exist and may_create is false, or if
 * memory has run out.
 */
struct smi_recorders *smi_recorders(bool may_create);
/* Maps memory for records, zeroed and faulted in. The process's list must exist. */
void *smi_store_map(size_t bytes);
/* Makes sure that a forked child finds a page of such memory zeroed. Call it under the lock. */
bool smi_store_make_private(void *page);
void smi_store_unmap(void *memory, size_t bytes);
void smi_store_release(void);

/* describe.c. Call it under the lock, with the first recorder. */
void smi_describe(struct smi_recorders *process, struct smi_recorder *recorder);

#endif
