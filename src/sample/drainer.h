/* SPDX-License-Identifier: MIT */
/* A thread that empties a sampler's rings in time, and lives only while the sampler runs. */
#ifndef SMI_SAMPLE_DRAINER_H
#define SMI_SAMPLE_DRAINER_H

#include <pthread.h>

#include "counter/counter.h"

/* Set the first five fields, and leave the others zeroed. */
struct smi_drainer {
	pthread_mutex_t *lock; /* the sampler's, which guards all the fields */
	const struct smi_ring *rings;
	int ring_count;
	void (*drain)(void *context); /* is called with the lock held */
	void *context;

	bool wanted, alive, joinable;
	pthread_t thread;
	pthread_cond_t wake;
};

/* Needs the lock. If no thread can be had, the rings overflow, and the losses are counted. */
void smi_drainer_start(struct smi_drainer *drainer);

/* Needs the lock. The thread ends after its next look, unless it is started again by then. */
static inline void smi_drainer_stop(struct smi_drainer *drainer)
{
	drainer->wanted = false;
}

/* Ends the thread and waits for it. Call it without the lock, and not in a forked child. */
void smi_drainer_close(struct smi_drainer *drainer);

#endif
