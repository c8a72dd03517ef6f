/* SPDX-License-Identifier: MIT */
/* The record parser. It reads nothing past header->size, and its results point into the record. */
#ifndef SMI_SAMPLE_RECORD_H
#define SMI_SAMPLE_RECORD_H

#include <selfmon/location.h>

#include "base/perf.h"

enum {
	SMI_RECORD_BUILD_ID_BYTES = 20
};

struct smi_sample {
	uint64_t ip, data_address, period;
	const uint64_t *chain; /* addresses, and PERF_CONTEXT_* marks that give their mode */
	size_t chain_length;
	uint64_t abi; /* of the user registers; 0 without any */
	const uint64_t *registers;
	const void *stack;
	size_t stack_size;
};

struct smi_mapped {
	uint64_t start, length, offset, inode;
	uint32_t major, minor, protection, flags;
	const uint8_t *build_id; /* in place of the device and inode */
	size_t build_id_size;
	const char *path;
};

/* A record of a type that is not listed here has only its type and mode. */
struct smi_record {
	uint32_t type;
	enum selfmon_cpu_mode mode;
	uint32_t pid, tid;
	union {
		struct smi_sample sample;  /* SAMPLE */
		struct smi_mapped mapping; /* MMAP2 */
		struct {
			const char *name;
			bool exec;
		} comm; /* COMM */
		struct {
			uint32_t pid, tid;
		} parent;      /* FORK, EXIT */
		uint64_t lost; /* LOST, LOST_SAMPLES */
	};
};

/* Returns false for a record that is damaged, or that does not fit the attribute. */
bool smi_record_parse(struct smi_record *record, const struct perf_event_attr *attr,
		      const struct perf_event_header *header);

uint64_t smi_record_time(const struct perf_event_attr *attr,
			 const struct perf_event_header *header);

#endif
