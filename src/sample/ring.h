/* SPDX-License-Identifier: MIT */
#ifndef SMI_SAMPLE_RING_H
#define SMI_SAMPLE_RING_H

#include <selfmon/sample.h>

enum {
	SMI_LONGEST_RECORD = UINT16_MAX + 1
};

/* The bytes of the records that wait in the ring. */
uint64_t smi_ring_used(const struct perf_event_mmap_page *page);

/*
 * Gives the profile the records that the ring holds now, and releases them. A record that wraps
 * around is joined in scratch, which has SMI_LONGEST_RECORD bytes.
 */
int smi_ring_drain(struct perf_event_mmap_page *page, struct selfmon_profile *profile,
		   uint64_t *scratch);

/* Releases the records unread. */
void smi_ring_discard(struct perf_event_mmap_page *page);

#endif
