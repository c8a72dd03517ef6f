/* SPDX-License-Identifier: MIT */
/*
 * Profiles in the result model. See <selfmon/result.h>. A weight is the sum of the periods of some
 * samples. Shares are shares of weight, or of samples if the profile's weight is 0.
 */
#ifndef SELFMON_RESULT_PROFILE_H
#define SELFMON_RESULT_PROFILE_H

#include <selfmon/status.h>

SELFMON_BEGIN_DECLS

#define SELFMON_RESULT_MAX_FRAMES 4096 /* in one stack */

/* A row of the histogram. Fields that are not among its keys stay zero, and get no column. */
struct selfmon_result_entry {
	const char *symbol;
	const char *module;
	const char *file;
	unsigned line;
	uint64_t address; /* of the instruction */
	uint64_t data_address;
	const char *thread;
	int tid;
	const char *mode; /* "user", "kernel", "hypervisor", "guest-kernel" or "guest-user" */
	uint64_t samples, weight;
	uint64_t reserved[4];
};

/* A function that some stack passes through. It may be inlined into its caller. */
struct selfmon_result_frame {
	const char *symbol;
	const char *module;
	const char *mode;
	uint64_t reserved[3];
};

/* The same stack may be listed more than once; writers add them up. */
struct selfmon_result_stack {
	uint32_t *frames; /* indexes in profile->frames, outermost first */
	size_t depth;
	uint64_t samples, weight;
	uint64_t reserved[2];
};

/* One line of the annotated disassembly. */
struct selfmon_result_instruction {
	uint64_t address;
	const char *text;
	const char *source; /* "file:line" */
	uint64_t samples, weight;
	/* Its function, as the entries name it. NULL stands for the profile's hot_symbol. */
	const char *symbol, *module;
};

/* The samples of one event. */
struct selfmon_result_profile {
	const char *command;
	const char *event;
	const char *unit; /* of weights */
	unsigned modes;
	enum selfmon_status status;
	uint64_t frequency, period; /* the rate that was asked for; the other is 0 */
	uint64_t samples, weight;   /* in all, unresolved ones included */
	uint64_t lost, throttled, unresolved;
	uint64_t elapsed_ns, user_ns;
	uint64_t system_ns; /* shown as missed if modes leaves out the kernel */

	struct selfmon_result_entry *entries; /* heaviest first */
	size_t entry_count;
	/* Without stacks, the flame graph and the folded stacks are made from the entries. */
	struct selfmon_result_frame *frames;
	size_t frame_count;
	struct selfmon_result_stack *stacks;
	size_t stack_count;

	/* The hottest function, if it has instructions. */
	const char *hot_symbol;
	const char *hot_module;
	/* Those of each hot function: the hottest function first, and each in address order. */
	struct selfmon_result_instruction *instructions;
	size_t instruction_count;
	uint64_t reserved[8];
};

SELFMON_END_DECLS

#endif
