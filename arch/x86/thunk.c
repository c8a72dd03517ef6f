/* SPDX-License-Identifier: MIT */
#include "arch/thunk.h"

#include <errno.h>

/* A stub imitates a call that it has moved with a push and a jump, which a shadow stack forbids. */
int smi_arch_thunk_obstacle(void)
{
	uint64_t shadow_stack = 0;

	/* This is rdsspq %rax, which does nothing unless there is one. */
	__asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(shadow_stack));
	return shadow_stack ? EOPNOTSUPP : 0;
}

/* clang-format off */
/* A caller that knows its callee may leave the stack misaligned. These take 80 bytes above %rbp. */
#define SAVE \
	".irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp\n" \
	"pushq %\\name\n" \
	".cfi_adjust_cfa_offset 8\n" \
	".endr\n" \
	".cfi_rel_offset %rbp, 0\n" \
	"movq %rsp, %rbp\n" \
	".cfi_def_cfa_register %rbp\n" \
	"andq $-16, %rsp\n"
#define RESTORE \
	"leave\n" \
	".cfi_def_cfa_register %rsp\n" \
	".cfi_adjust_cfa_offset -8\n" \
	".cfi_restore %rbp\n" \
	".irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n" \
	"popq %\\name\n" \
	".cfi_adjust_cfa_offset -8\n" \
	".endr\n"

/*
 * The stub has pushed the record. While the function runs, %rbx points at the link, and the thunk
 * has nothing on the stack. An unwinder tells frames apart by their CFA, so the thunk's is then 8
 * above the true one, and an expression gives the caller's %rsp.
 */
__asm__(".hidden smi_arch_thunk, smi_arch_thunk_return\n"
	".globl smi_arch_thunk_return\n" SMI_ARCH_FUNCTION(smi_arch_thunk,
	".cfi_personality 0x1b, smi_hook_personality\n"
	".cfi_def_cfa_offset 16\n"
	SAVE
	"movq 80(%rbp), %rdi\n"
	"leaq 96(%rbp), %rsi\n"
	"movq 88(%rbp), %rdx\n"
	"movq %rbx, %rcx\n"
	"callq smi_hook_enter\n"
	"testq %rax, %rax\n"
	"jle 1f\n"
	"movq %rax, %rbx\n"
	".cfi_escape 0x10, 3, 2, 0x73, 8\n"  /* %rbx is at 8(%rbx) */
	RESTORE
	"addq $16, %rsp\n"
	".cfi_def_cfa_offset 8\n"
	".cfi_escape 0x10, 16, 2, 0x73, 0\n" /* the return address is at (%rbx) */
	".cfi_escape 0x16, 7, 2, 0x77, 0\n"  /* %rsp is unchanged */
	"callq *16(%rbx)\n"
	"smi_arch_thunk_return:\n"
	"pushq (%rbx)\n"
	".cfi_restore %rsp\n"
	".cfi_offset %rip, -8\n"
	SAVE
	"movq %rbx, %rdi\n"
	"movq 8(%rbx), %rbx\n"
	".cfi_restore %rbx\n"
	"callq smi_hook_leave\n"
	RESTORE
	"ret\n"
	"1:\n"
	".cfi_def_cfa %rbp, 96\n"
	".cfi_offset %rbp, -96\n"
	"negq %rax\n"
	"jz 2f\n"
	"movq (%rax), %rdx\n"
	"movq %rdx, 88(%rbp)\n"
	"movq 8(%rax), %rbx\n"
	"2: movq 80(%rbp), %rax\n"
	"movq (%rax), %rax\n"
	"movq %rax, 80(%rbp)\n"
	RESTORE
	"addq $8, %rsp\n"
	".cfi_def_cfa_offset 8\n"
	"jmpq *-8(%rsp)\n")); /* signals spare the red zone */
/* clang-format on */
