/* SPDX-License-Identifier: MIT */
/* The reader's side of a writable perf ring. */
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "sample/ring.h"

/* Pairs with the kernel's write barrier between a record and data_head. */
static uint64_t load_head(const struct perf_event_mmap_page *page)
{
	return __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
}

/* Pairs with the kernel's read of data_tail, after which it overwrites the records. */
static void store_tail(struct perf_event_mmap_page *page, uint64_t tail)
{
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

uint64_t smi_ring_used(const struct perf_event_mmap_page *page)
{
	return load_head(page) - page->data_tail;
}

void smi_ring_discard(struct perf_event_mmap_page *page)
{
	store_tail(page, load_head(page));
}

int smi_ring_drain(struct perf_event_mmap_page *page, struct selfmon_profile *profile,
		   uint64_t *scratch)
{
	const char *data = (const char *)page + page->data_offset;
	uint64_t head = load_head(page), tail = page->data_tail, capacity = page->data_size;
	int error = 0;

	while (!error && tail != head) {
		size_t at = tail & (capacity - 1), before_end = capacity - at;
		const struct perf_event_header *record = (const void *)(data + at);
		size_t size = record->size;

		if (head - tail > capacity || !size || size % sizeof(*record) ||
		    size > head - tail) {
			store_tail(page, head);
			return smi_fail(EBADMSG, "the ring of samples is damaged, so its records "
						 "were dropped; is something else reading it?");
		}
		if (size > before_end) {
			memcpy(scratch, record, before_end);
			memcpy((char *)scratch + before_end, data, size - before_end);
			record = (const void *)scratch;
		}
		error = selfmon_profile_add(profile, record);
		tail += size;
		store_tail(page, tail);
	}
	return error;
}
