/* SPDX-License-Identifier: MIT */
#include <sys/auxv.h>

#include "arch/thunk.h"

#define SVE_CAPABILITY (1UL << 22)
#define EACH_OF_16 ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define EACH_OF_32 EACH_OF_16 ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"

__attribute__((used)) uint64_t smi_arm64_has_sve;

void smi_arch_measure_vectors(void)
{
	smi_arm64_has_sve = getauxval(AT_HWCAP) & SVE_CAPABILITY;
}

/* clang-format off */
/* The predicates take the room of two vectors, below the others. */
#define MOVE_SVE(how) \
	EACH_OF_16 "\n" how " p\\n, [sp, #\\n, mul vl]\n.endr\n" \
	"addvl x9, sp, #2\n" \
	EACH_OF_32 "\n" how " z\\n, [x9, #\\n, mul vl]\n.endr\n"
#define MOVE_NEON(how) EACH_OF_32 "\n" how " q\\n, [sp, #16 * \\n]\n.endr\n"

__asm__(".arch_extension sve\n"
	".hidden smi_arch_call_keeping_vectors\n" SMI_ARCH_FUNCTION(smi_arch_call_keeping_vectors,
	"stp x29, x30, [sp, #-32]!\n"
	".cfi_def_cfa_offset 32\n"
	".cfi_offset x29, -32\n"
	".cfi_offset x30, -24\n"
	"mov x29, sp\n"
	".cfi_def_cfa_register x29\n"
	"mrs x9, fpsr\n"
	"str x9, [x29, #16]\n"
	"adrp x9, smi_arm64_has_sve\n"
	"ldr x9, [x9, #:lo12:smi_arm64_has_sve]\n"
	"cbz x9, 1f\n"
	"addvl sp, sp, #-32\n"
	"addvl sp, sp, #-2\n"
	MOVE_SVE("str")
	"blr x4\n"
	MOVE_SVE("ldr")
	"b 2f\n"
	"1: sub sp, sp, #512\n"
	MOVE_NEON("str")
	"blr x4\n"
	MOVE_NEON("ldr")
	"2: ldr x9, [x29, #16]\n"
	"msr fpsr, x9\n"
	"mov sp, x29\n"
	"ldp x29, x30, [sp], #32\n"
	".cfi_def_cfa sp, 0\n"
	".cfi_restore x29\n"
	".cfi_restore x30\n"
	"ret\n"));
/* clang-format on */
