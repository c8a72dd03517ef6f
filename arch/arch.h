/* SPDX-License-Identifier: MIT */
/*
 * What the library needs from a backend beyond the installed inline part. Its backend.h defines:
 *
 *   SMI_ARCH_INSTRUCTION   the name of the instruction that reads a counter; NULL if there is none
 *   SMI_ARCH_CLOCKSOURCE   the kernel's name for the CPU's clock
 *   smi_arch_ticks()       that clock
 *   smi_arch_tick_hz()     its rate, or 0 if it has to be measured
 *   smi_arch_fence()       waits for earlier instructions, and holds back later ones
 *   smi_arch_request_access(attr)
 *                          sets what the PMU needs in an attribute to allow reads in user space
 *   smi_arch_counter_bind(counter, index, width, offset)
 *                          prepares a read from the fields of the kernel's page; returns false,
 *                          and changes nothing, for an index or width that it does not know
 *   smi_arch_counter_read_rseq(counter, lock, expected, rseq_word, &lock_sum)
 *                          checks the lock and reads, with no migration between the two; lowers
 *                          lock_sum, so that no later check passes, if the lock differs or the
 *                          kernel aborted the sequence; leaves its critical section in the word
 *   SMI_ARCH_RSEQ_SIGNATURE
 *                          what glibc has the kernel expect before an abort handler
 *   smi_arch_under_valgrind()
 *                          whether valgrind, which lacks the counter instruction, runs the program
 */
#ifndef SMI_ARCH_H
#define SMI_ARCH_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include <selfmon/arch/select.h>

#define SMI_VALGRIND_IS_RUNNING 0x1001 /* the number of that client request */

/* The assembly text that defines a function. */
#define SMI_ARCH_FUNCTION(name, body)                                                              \
	".pushsection .text\n.globl " #name "\n.type " #name ", %function\n.p2align 4\n" #name     \
	":\n.cfi_startproc\n" SMI_ARCH_FUNCTION_ENTRY body ".cfi_endproc\n.size " #name            \
	", . - " #name "\n.popsection\n"

/* The stack pointer of the caller of the function that this ends up in, after inlining. */
#if defined(__clang__) && defined(__aarch64__)
#define SMI_ARCH_CALLERS_STACK() ((uintptr_t)__builtin_sponentry())
#else
#define SMI_ARCH_CALLERS_STACK() ((uintptr_t)__builtin_dwarf_cfa())
#endif

/* Calls a function on another stack. Both ends of that stack are aligned to 16 bytes. */
void smi_arch_call_on_stack(void (*function)(void), char *stack, size_t size);

#if defined(SELFMON_ARCH_X86_H)
#include "arch/x86/backend.h"
#elif defined(SELFMON_ARCH_ARM64_H)
#include "arch/arm64/backend.h"
#else
#include "arch/generic/backend.h"
#endif

#endif
