/* SPDX-License-Identifier: MIT */
/* Writes records as the kernel does, from the description in <linux/perf_event.h>. */
#ifndef TESTS_SAMPLE_RECORDS_H
#define TESTS_SAMPLE_RECORDS_H

#include <string.h>

#include "base/perf.h"

struct record {
	struct perf_event_header header;
	uint64_t words[1023];
};

static inline void record_begin(struct record *record, uint32_t type, unsigned misc)
{
	record->header = (struct perf_event_header){ type, (uint16_t)misc, sizeof(record->header) };
}

/* Pads with zeroes to a whole word, and returns where the bytes went. */
static inline const void *record_bytes(struct record *record, const void *bytes, size_t size)
{
	char *at = (char *)record + record->header.size;
	size_t padded = (size + 7) & ~(size_t)7;

	memset(at, 0, padded);
	memcpy(at, bytes, size);
	record->header.size += (uint16_t)padded;
	return at;
}

static inline void record_word(struct record *record, uint64_t word)
{
	record_bytes(record, &word, sizeof(word));
}

static inline void record_pair(struct record *record, uint32_t first, uint32_t second)
{
	uint32_t pair[] = { first, second };

	record_bytes(record, pair, sizeof(pair));
}

#define RECORD_SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD)

/* A sample of RECORD_SAMPLE_TYPE. A call chain may be appended. */
static inline void record_sample(struct record *record, unsigned mode, uint32_t pid, uint32_t tid,
				 uint64_t ip, uint64_t period)
{
	record_begin(record, PERF_RECORD_SAMPLE, mode);
	record_word(record, ip);
	record_pair(record, pid, tid);
	record_word(record, period);
}

#endif
