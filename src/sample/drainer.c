/* SPDX-License-Identifier: MIT */
/*
 * The thread sleeps on a timer and not in poll(). That needs no second descriptor to wake it, and
 * costs the sampled thread no interrupts.
 */
#include "sample/drainer.h"

#include <poll.h>

#include "base/clock.h"
#include "base/thread.h"
#include "sample/ring.h"

enum {
	PARTS = 8, /* a ring is drained when one part in so many is full */
	SAMPLE_BYTES = 40,
	CHAIN_BYTES = 1024,
	GUESSED_RATE = 1000000, /* with a period, as for faults in a loop */
	SHORTEST_PAUSE_NS = 2000000,
	LONGEST_PAUSE_NS = 250000000
};

/* The time in which a part of the ring may fill. */
static uint64_t pause_ns(const struct smi_ring *ring)
{
	const struct perf_event_attr *attr = ring->attr;
	uint64_t bytes = (uint64_t)SAMPLE_BYTES + attr->sample_stack_user +
			 (attr->sample_type & PERF_SAMPLE_CALLCHAIN ? CHAIN_BYTES : 0);
	uint64_t pause = ring->page->data_size / PARTS * SMI_SECOND / bytes /
			 (attr->freq ? attr->sample_freq : GUESSED_RATE);

	return pause < SHORTEST_PAUSE_NS ? SHORTEST_PAUSE_NS : smi_least(pause, LONGEST_PAUSE_NS);
}

static bool is_filling(const struct smi_drainer *drainer)
{
	for (int i = 0; i < drainer->ring_count; i++) {
		const struct perf_event_mmap_page *page = drainer->rings[i].page;

		if (smi_ring_used(page) >= page->data_size / PARTS)
			return true;
	}
	return false;
}

/* The drainer must not keep a process alive whose own threads have all ended. */
static bool sampled_thread_has_ended(const struct smi_drainer *drainer)
{
	struct pollfd event = { .fd = smi_descriptor_get(drainer->rings->descriptor) };

	return event.fd < 0 || poll(&event, 1, 0) > 0;
}

static void *run(void *context)
{
	struct smi_drainer *drainer = context;

	pthread_setname_np(pthread_self(), "selfmon-drain");
	pthread_mutex_lock(drainer->lock);
	while (drainer->joinable) {
		struct timespec limit =
			smi_timespec_of(smi_clock_ns(CLOCK_MONOTONIC) + pause_ns(drainer->rings));

		pthread_cond_timedwait(&drainer->wake, drainer->lock, &limit);
		if (drainer->joinable && is_filling(drainer))
			drainer->drain(drainer->context);
		if (!drainer->wanted || sampled_thread_has_ended(drainer))
			break;
	}
	drainer->alive = false;
	pthread_mutex_unlock(drainer->lock);
	return NULL;
}

static void join(struct smi_drainer *drainer)
{
	SMI_UNCANCELLED;

	pthread_join(drainer->thread, NULL);
	pthread_cond_destroy(&drainer->wake);
}

static bool create(struct smi_drainer *drainer)
{
	SMI_UNINTERRUPTED; /* so that the thread takes none of the program's signals */
	pthread_condattr_t monotonic;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&drainer->wake, &monotonic);
	pthread_condattr_destroy(&monotonic);
	return !pthread_create(&drainer->thread, NULL, run, drainer);
}

void smi_drainer_start(struct smi_drainer *drainer)
{
	drainer->wanted = true;
	if (drainer->alive)
		return;
	if (drainer->joinable)
		join(drainer);
	drainer->alive = drainer->joinable = create(drainer);
}

void smi_drainer_close(struct smi_drainer *drainer)
{
	if (!drainer->joinable)
		return;
	pthread_mutex_lock(drainer->lock);
	drainer->joinable = false;
	pthread_cond_signal(&drainer->wake);
	pthread_mutex_unlock(drainer->lock);
	join(drainer);
}
