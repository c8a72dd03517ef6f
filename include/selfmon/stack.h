/* SPDX-License-Identifier: MIT */
/* DWARF unwinding from a set of registers and a copy of the stack. */
#ifndef SELFMON_STACK_H
#define SELFMON_STACK_H

#include <selfmon/map.h>

SELFMON_BEGIN_DECLS

#define SELFMON_MAX_REGISTERS 32

struct selfmon_stack {
	uint64_t registers[SELFMON_MAX_REGISTERS]; /* by DWARF number */
	uint64_t known;                            /* mask of the registers that hold a value */
	uint64_t ip;
	const void *data; /* the memory from the stack pointer up; not owned */
	size_t size;
	uint64_t reserved[4];
};

/* Why an unwind ended. With anything but SELFMON_STACK_COMPLETE, outer frames are missing. */
enum selfmon_stack_end {
	SELFMON_STACK_COMPLETE,
	SELFMON_STACK_CUT_OFF,  /* the copy of the stack ended */
	SELFMON_STACK_TOO_DEEP, /* the caller's array is full */
	SELFMON_STACK_NO_RULE   /* the last frame has no usable rule or frame pointer */
};

/* Returns "complete", "cut-off", "too-deep" or "no-rule". */
SELFMON_API const char *selfmon_stack_end_name(enum selfmon_stack_end end);

/*
 * Captures the caller's registers and up to size bytes of its stack. The buffer should not be on
 * that stack, where it would take up the whole copy. Async-signal-safe.
 */
SELFMON_API int selfmon_stack_capture(struct selfmon_stack *stack, void *buffer, size_t size);

/* Returns the sample_regs_user that unwinding needs, or 0 on a CPU that selfmon cannot unwind. */
SELFMON_API uint64_t selfmon_stack_sample_mask(void);

/*
 * Fills a stack from a sample: abi and values are its PERF_SAMPLE_REGS_USER, taken with
 * selfmon_stack_sample_mask(); data and size are its PERF_SAMPLE_STACK_USER and dyn_size. Fails
 * with -EOPNOTSUPP unless abi is PERF_SAMPLE_REGS_ABI_64.
 */
SELFMON_API int selfmon_stack_from_sample(struct selfmon_stack *stack, uint64_t abi,
					  const uint64_t *values, const void *data, size_t size);

/*
 * Stores up to max addresses, innermost first, and returns how many. Each can be resolved as it
 * is: a caller's address lies inside its call instruction, one byte before the return address.
 */
SELFMON_API int selfmon_machine_unwind(struct selfmon_machine *machine,
				       const struct selfmon_stack *stack, uint64_t *addresses,
				       size_t max, enum selfmon_stack_end *end);

SELFMON_END_DECLS

#endif
