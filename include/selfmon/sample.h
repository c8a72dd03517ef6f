/* SPDX-License-Identifier: MIT */
/*
 * A profile turns the records of a perf ring into a histogram and a set of stacks.
 *
 * It takes records from any source: <selfmon/sampler.h> gives it those of the calling thread, and
 * `selfmon profile` those of libperf's rings. Its memory grows with the distinct instructions and
 * stacks, and not with the samples. Calls on one profile must not overlap.
 */
#ifndef SELFMON_SAMPLE_H
#define SELFMON_SAMPLE_H

#include <sys/types.h>

#include <selfmon/event.h>
#include <selfmon/result.h>

SELFMON_BEGIN_DECLS

/* A sample carries at most this much stack for DWARF unwinding. */
#define SELFMON_MAX_STACK_BYTES 65528

/* The fields by which samples are grouped into the rows of the histogram, as a mask. */
enum selfmon_key {
	SELFMON_KEY_SYMBOL = 1,
	SELFMON_KEY_MODULE = 2,
	SELFMON_KEY_LINE = 4,
	SELFMON_KEY_INSTRUCTION = 8, /* its address in the file; implies the module */
	SELFMON_KEY_THREAD = 16,     /* also puts the thread's name at the root of each stack */
	SELFMON_KEY_MODE = 32,
	SELFMON_KEY_DATA = 64 /* the address that a fault or a breakpoint touched */
};

/* Where the callers of a sample come from. */
enum selfmon_call_graph {
	SELFMON_CALL_GRAPH_NONE,
	SELFMON_CALL_GRAPH_FP,   /* the kernel follows frame pointers */
	SELFMON_CALL_GRAPH_DWARF /* the kernel copies the stack, and the profile unwinds it */
};

/*
 * How to sample, and what to keep. A field of 0 has its default. Without a frequency or a period,
 * here or in the event's terms, a clock or a hardware event is sampled 4000 times a second (1000
 * with DWARF), and any other event each time that it happens.
 */
struct selfmon_sample_opts {
	size_t size;   /* sizeof(struct selfmon_sample_opts) */
	unsigned keys; /* mask of enum selfmon_key; symbol and module by default */
	enum selfmon_call_graph call_graph;
	uint64_t frequency;         /* samples a second; lowered to the kernel's limit */
	uint64_t period;            /* or events between samples */
	unsigned stack_bytes;       /* copied for DWARF; 16384 by default */
	int pages;                  /* of a sampler's ring, a power of two */
	const char *guest_kallsyms; /* a copy of a guest's /proc/kallsyms */
	const char *vmlinux;        /* the running kernel's, for its code and lines */
};

/* Parses a list of "symbol", "module", "line", "instruction", "thread", "mode" and "data". */
SELFMON_API int selfmon_keys_parse(unsigned *keys, const char *text);

/* Sets the fields of an event's attribute that choose the rate and the contents of samples. */
SELFMON_API int selfmon_sample_attr(struct perf_event_attr *attr, const struct selfmon_event *event,
				    const struct selfmon_sample_opts *opts);

struct selfmon_profile;

/*
 * Opens a profile for the records of an attribute of this event; neither is kept. If the attribute
 * has mmap2, the profile learns of processes and their mappings from the records, which must then
 * come in time order. Otherwise it names the calling process's code, through its live machine.
 */
SELFMON_API int selfmon_profile_open(struct selfmon_profile **out,
				     const struct selfmon_event *event,
				     const struct perf_event_attr *attr,
				     const struct selfmon_sample_opts *opts);

/*
 * Takes one whole record, aligned to 8 bytes. A kind of record that says nothing about samples is
 * ignored. A damaged one gives -EBADMSG and changes nothing.
 */
SELFMON_API int selfmon_profile_add(struct selfmon_profile *profile,
				    const struct perf_event_header *record);

/*
 * Reads the mappings and threads of a process that was running before its events were opened, as
 * no record tells of those. Call it after enabling the events and before adding their records.
 * The attribute must have mmap2. Fails as selfmon_machine_open_live() does.
 */
SELFMON_API int selfmon_profile_add_process(struct selfmon_profile *profile, pid_t pid);

/* Returns the time of a record, for merging several rings in order; or 0 if it has none. */
SELFMON_API uint64_t selfmon_profile_record_time(const struct selfmon_profile *profile,
						 const struct perf_event_header *record);

/* Tells a profile of the calling process that code may have been loaded or unloaded. */
SELFMON_API int selfmon_profile_refresh(struct selfmon_profile *profile);

/*
 * Makes a result from the samples so far; release it with selfmon_result_free(). A sample that
 * cannot be resolved is in the totals only, and one note says so. The command, the times and the
 * process are left for the caller to add.
 */
SELFMON_API int selfmon_profile_result(struct selfmon_profile *profile,
				       struct selfmon_result **out);

/* Forgets the samples, and keeps the processes and their symbols. */
SELFMON_API void selfmon_profile_reset(struct selfmon_profile *profile);

/* Releases a profile. The results that were made from it stay valid. */
SELFMON_API void selfmon_profile_close(struct selfmon_profile *profile);

SELFMON_END_DECLS

#endif
