/* SPDX-License-Identifier: MIT */
#include "arch/arch.h"

/* The frame pointer keeps the old stack, so a backtrace leads back to it. */
__asm__(".hidden smi_arch_call_on_stack\n" SMI_ARCH_FUNCTION(smi_arch_call_on_stack,
							     "stp x29, x30, [sp, #-16]!\n"
							     "mov x29, sp\n"
							     ".cfi_def_cfa x29, 16\n"
							     ".cfi_offset x29, -16\n"
							     ".cfi_offset x30, -8\n"
							     "add x1, x1, x2\n"
							     "mov sp, x1\n"
							     "blr x0\n"
							     "mov sp, x29\n"
							     "ldp x29, x30, [sp], #16\n"
							     ".cfi_def_cfa sp, 0\n"
							     ".cfi_restore x29\n"
							     ".cfi_restore x30\n"
							     "ret\n"));
