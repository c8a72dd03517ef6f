/* SPDX-License-Identifier: MIT */
/* What unwinding needs to know about the CPU. Registers are indexed by their DWARF numbers. */
#ifndef SMI_ARCH_REGISTERS_H
#define SMI_ARCH_REGISTERS_H

#include <selfmon/stack.h>

#include "arch/arch.h"

struct smi_register_set {
	unsigned elf_machine;
	unsigned count; /* 0 where there is no unwinding */
	unsigned stack_pointer, frame_pointer;
	unsigned link;        /* holds the return address, or stands for it in unwind rules */
	unsigned call_pushes; /* how many bytes a call instruction pushes */
	uint64_t captured;    /* mask of the registers that selfmon_stack_capture() stores */

	uint64_t sample_mask;
	/* where a sample has each register */
	uint8_t sample_index[SELFMON_MAX_REGISTERS], sample_ip;

	/*
	 * These serve where the code that returns from a signal has no unwind rule. The first is
	 * that code's first eight bytes. The second is how far above the stack pointer the
	 * interrupted registers lie, which are followed by the interrupted address.
	 */
	uint64_t signal_return, signal_context;
};

extern const struct smi_register_set smi_register_set;

/* Removes the pointer authentication code from a return address. */
uint64_t smi_strip_signature(uint64_t address);

/*
 * SMI_ARCH_DEFINE_CAPTURE(name, finish) defines a function that stores its caller's registers in a
 * struct selfmon_stack, and then goes on to a function with the same parameters.
 */
_Static_assert(offsetof(struct selfmon_stack, registers) == 0, "the backends store there");

#if defined(SELFMON_ARCH_X86_H)
#include "arch/x86/capture.h"
#elif defined(SELFMON_ARCH_ARM64_H)
#include "arch/arm64/capture.h"
#else
#include "arch/generic/capture.h"
#endif

#endif
