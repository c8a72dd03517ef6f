/* SPDX-License-Identifier: MIT */
#include "arch/thunk.h"

int smi_arch_thunk_obstacle(void)
{
	return 0;
}

/* clang-format off */
#define MOVE(pair, one) \
	pair " x0, x1, [sp, #16]\n" \
	pair " x2, x3, [sp, #32]\n" \
	pair " x4, x5, [sp, #48]\n" \
	pair " x6, x7, [sp, #64]\n" \
	pair " x8, x9, [sp, #80]\n" \
	pair " x10, x11, [sp, #96]\n" \
	pair " x12, x13, [sp, #112]\n" \
	pair " x14, x15, [sp, #128]\n" \
	one " x18, [sp, #144]\n"
#define SAVE \
	"stp x29, x30, [sp, #-160]!\n" \
	".cfi_def_cfa_offset 176\n" \
	".cfi_offset x30, -168\n" \
	MOVE("stp", "str")
#define RESTORE \
	MOVE("ldp", "ldr") \
	"ldp x29, x30, [sp], #160\n" \
	".cfi_def_cfa_offset 16\n" \
	".cfi_restore x30\n"

/*
 * The stub has pushed x16 and x17, which it pops when the function resumes, and has put the record
 * in x16. While the function runs, x19 points at the link, and the thunk has nothing on the stack.
 * An unwinder tells frames apart by their CFA, so the thunk's is then 8 above the true one, and an
 * expression gives the caller's sp.
 */
__asm__(".hidden smi_arch_thunk, smi_arch_thunk_return\n"
	".globl smi_arch_thunk_return\n" SMI_ARCH_FUNCTION(smi_arch_thunk,
	".cfi_personality 0x1b, smi_hook_personality\n"
	".cfi_def_cfa_offset 16\n"
	SAVE
	"ldr x17, [x16]\n"
	"str x17, [sp, #152]\n"
	"mov x0, x16\n"
	"add x1, sp, #176\n"
	"mov x2, x30\n"
	"mov x3, x19\n"
	"bl smi_hook_enter\n"
	"mov x16, x0\n"
	"ldr x17, [sp, #152]\n"
	RESTORE
	"cmp x16, #0\n"
	"b.gt 1f\n"
	"b.eq 2f\n"
	"neg x16, x16\n"
	"ldp x30, x19, [x16]\n"
	"2: br x17\n"
	"1: mov x19, x16\n"
	".cfi_def_cfa_offset 8\n"
	".cfi_escape 0x10, 19, 2, 0x83, 8\n" /* x19 is at [x19, #8] */
	".cfi_escape 0x10, 30, 2, 0x83, 0\n" /* the return address is at [x19] */
	".cfi_escape 0x16, 31, 2, 0x8f, 0\n" /* sp is unchanged */
	"blr x17\n"
	"smi_arch_thunk_return:\n"
	"ldr x30, [x19]\n"
	"stp x16, x17, [sp, #-16]!\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_restore sp\n"
	SAVE
	"mov x0, x19\n"
	"ldr x19, [x19, #8]\n"
	".cfi_restore x19\n"
	"bl smi_hook_leave\n"
	RESTORE
	"ldp x16, x17, [sp], #16\n"
	".cfi_def_cfa_offset 0\n"
	"ret\n"));
/* clang-format on */
