/* SPDX-License-Identifier: MIT */
#include <cpuid.h>

#include "arch/thunk.h"

enum {
	LEGACY_BYTES = 576, /* x87, SSE and the header of xsave */
	COMPONENTS = 0xe7   /* x87, SSE, AVX and AVX-512. Neither libc nor selfmon uses the tiles */
};

/* The mask is 0 on a CPU without xsave. */
__attribute__((used)) uint64_t smi_x86_vector_mask, smi_x86_vector_bytes = LEGACY_BYTES;

void smi_arch_measure_vectors(void)
{
	unsigned a, b, c, d;

	if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE))
		return;
	__asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
	smi_x86_vector_mask = a & COMPONENTS;
	for (unsigned component = 2; smi_x86_vector_mask >> component; component++) {
		__cpuid_count(0xd, component, a, b, c, d);
		if (smi_x86_vector_mask >> component & 1 && a + b > smi_x86_vector_bytes)
			smi_x86_vector_bytes = a + b;
	}
}

/* The function runs with the default rounding and with no floating-point traps. */
__asm__(".hidden smi_arch_call_keeping_vectors\n" SMI_ARCH_FUNCTION(
	smi_arch_call_keeping_vectors, "pushq %rbp\n"
				       ".cfi_def_cfa_offset 16\n"
				       ".cfi_offset %rbp, -16\n"
				       "movq %rsp, %rbp\n"
				       ".cfi_def_cfa_register %rbp\n"
				       "pushq $0x1f80\n"
				       "subq smi_x86_vector_bytes(%rip), %rsp\n"
				       "andq $-64, %rsp\n"
				       "movq %rdx, %r9\n"
				       "xorl %edx, %edx\n"
				       ".irp at, 512, 520, 528, 536, 544, 552, 560, 568\n"
				       "movq %rdx, \\at(%rsp)\n"
				       ".endr\n"
				       "movl smi_x86_vector_mask(%rip), %eax\n"
				       "testl %eax, %eax\n"
				       "jz 1f\n"
				       "xsave64 (%rsp)\n"
				       "jmp 2f\n"
				       "1: fxsave64 (%rsp)\n"
				       "2: ldmxcsr -8(%rbp)\n"
				       "movq %r9, %rdx\n"
				       "callq *%r8\n"
				       "movq %rax, %r9\n"
				       "xorl %edx, %edx\n"
				       "movl smi_x86_vector_mask(%rip), %eax\n"
				       "testl %eax, %eax\n"
				       "jz 3f\n"
				       "xrstor64 (%rsp)\n"
				       "jmp 4f\n"
				       "3: fxrstor64 (%rsp)\n"
				       "4: movq %r9, %rax\n"
				       "leave\n"
				       ".cfi_def_cfa %rsp, 8\n"
				       ".cfi_restore %rbp\n"
				       "ret\n"));
