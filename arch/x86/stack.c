/* SPDX-License-Identifier: MIT */
#include "arch/arch.h"

/* The frame pointer keeps the old stack, so a backtrace leads back to it. */
__asm__(".hidden smi_arch_call_on_stack\n" SMI_ARCH_FUNCTION(smi_arch_call_on_stack,
							     "pushq %rbp\n"
							     ".cfi_def_cfa_offset 16\n"
							     ".cfi_offset %rbp, -16\n"
							     "movq %rsp, %rbp\n"
							     ".cfi_def_cfa_register %rbp\n"
							     "leaq (%rsi, %rdx), %rsp\n"
							     "callq *%rdi\n"
							     "leave\n"
							     ".cfi_def_cfa %rsp, 8\n"
							     "ret\n"));
