/* SPDX-License-Identifier: MIT */
/* One stub per counter and width, generated from one list, and the rseq sequence around them. */
#include "arch/arm64/backend.h"

	.macro landing_pad
#ifdef __ARM_FEATURE_BTI_DEFAULT
	hint	#34 /* bti c */
#endif
	.endm

	.macro stub register, width
	.balign SMI_ARM64_STUB_BYTES
	landing_pad
	mrs	x16, \register
	.if \width == 32
	add	x17, x17, w16, sxtw
	.else
	.if \width < 64
	sbfx	x16, x16, #0, #\width
	.endif
	add	x17, x17, x16
	.endif
	ret
	.endm

	.macro event_stub n, width
	stub	pmevcntr\n\()_el0, \width
	.endm

	.macro row width
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	event_stub \n, \width
	.endr
	stub	pmccntr_el0, \width
	.endm

/*
 * This reads a counter inside an rseq critical section. It takes the stub in x16, the offset in
 * x17, the lock's address in x10, its expected value in w11, and the thread's rseq_cs in x12. It
 * returns the value in x17, or else subtracts 1 from w9.
 *
 * The critical section covers the whole table of stubs, because the mrs must be inside it. The
 * caller ends the section, so that plain calls of a stub are never aborted.
 */
	.text
	.balign SMI_ARM64_STUB_BYTES
	.globl	smi_arm64_read_rseq, smi_arm64_stubs
	.hidden	smi_arm64_stubs
	.type	smi_arm64_read_rseq, %function
smi_arm64_read_rseq:
	.cfi_startproc
	landing_pad
	adrp	x13, .Ldescriptor
	add	x13, x13, :lo12:.Ldescriptor
	str	x13, [x12]
.Lstart:
	ldr	w13, [x10]
	cmp	w13, w11
	b.ne	.Labort
	br	x16
	.cfi_endproc
	.size	smi_arm64_read_rseq, . - smi_arm64_read_rseq

	.balign SMI_ARM64_STUB_BYTES
	.type	smi_arm64_stubs, %function
smi_arm64_stubs:
	.cfi_startproc
	.irp width, SMI_ARM64_WIDTHS
	row	\width
	.endr
	.cfi_endproc
	.size	smi_arm64_stubs, . - smi_arm64_stubs
.Lend:
	.inst	SMI_ARCH_RSEQ_SIGNATURE
.Labort:
	sub	w9, w9, #1
	ret

	.section .data.rel.ro, "aw"
	.balign 32
.Ldescriptor:
	.long	0, 0
	.quad	.Lstart, .Lend - .Lstart, .Labort

#ifdef __ARM_FEATURE_BTI_DEFAULT
	/* Without this note the linker would turn branch protection off for the whole library. */
	.section .note.gnu.property, "a"
	.balign 8
	.long	4, 16, 5
	.asciz	"GNU"
	.long	0xc0000000, 4, 3, 0
#endif
	.section .note.GNU-stack, "", %progbits
