/* SPDX-License-Identifier: MIT */
#include "arch/registers.h"

#include <elf.h>

const struct smi_register_set smi_register_set = {
	.elf_machine = EM_X86_64,
	.count = 17,
	.stack_pointer = 7,
	.frame_pointer = 6,
	.link = 16,
	.call_pushes = 8,
	.captured = 0x1f0c8, /* rbx, rbp, rsp, r12 to r15, the return address */
	/*
	 * A sample has ax, bx, cx, dx, si, di, bp, sp, ip, then r8 to r15. DWARF swaps bx and dx.
	 */
	.sample_mask = 0xff01ff,
	.sample_index = { 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8 },
	.sample_ip = 8,
};

uint64_t smi_strip_signature(uint64_t address)
{
	return address;
}

_Static_assert(offsetof(struct selfmon_stack, registers) == 0, "the code below stores there");

/* In assembly, as a compiler's prologue would change the registers before they were stored. */
__asm__(".pushsection .text\n"
	".globl selfmon_stack_capture\n"
	".type selfmon_stack_capture, @function\n"
	".p2align 4\n"
	"selfmon_stack_capture:\n"
	".cfi_startproc\n"
	"endbr64\n"
	"movq %rbx, 3 * 8(%rdi)\n"
	"movq %rbp, 6 * 8(%rdi)\n"
	"leaq 8(%rsp), %rax\n"
	"movq %rax, 7 * 8(%rdi)\n"
	"movq %r12, 12 * 8(%rdi)\n"
	"movq %r13, 13 * 8(%rdi)\n"
	"movq %r14, 14 * 8(%rdi)\n"
	"movq %r15, 15 * 8(%rdi)\n"
	"movq (%rsp), %rax\n"
	"movq %rax, 16 * 8(%rdi)\n"
	"jmp smi_stack_finish_capture\n"
	".cfi_endproc\n"
	".size selfmon_stack_capture, . - selfmon_stack_capture\n"
	".popsection\n");
