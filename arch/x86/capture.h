/* SPDX-License-Identifier: MIT */
/*
 * See arch/registers.h. This is assembly, as a compiler's prologue would change the registers
 * first.
 */
#ifndef SMI_ARCH_X86_CAPTURE_H
#define SMI_ARCH_X86_CAPTURE_H

#define SMI_ARCH_DEFINE_CAPTURE(name, finish)                                                      \
	__asm__(SMI_ARCH_FUNCTION(name, "movq %rbx, 3 * 8(%rdi)\n"                                 \
					"movq %rbp, 6 * 8(%rdi)\n"                                 \
					"leaq 8(%rsp), %rax\n"                                     \
					"movq %rax, 7 * 8(%rdi)\n"                                 \
					"movq %r12, 12 * 8(%rdi)\n"                                \
					"movq %r13, 13 * 8(%rdi)\n"                                \
					"movq %r14, 14 * 8(%rdi)\n"                                \
					"movq %r15, 15 * 8(%rdi)\n"                                \
					"movq (%rsp), %rax\n"                                      \
					"movq %rax, 16 * 8(%rdi)\n"                                \
					"jmp " #finish "\n"));

#endif
