/* SPDX-License-Identifier: MIT */
/*
 * See arch/registers.h. This is assembly, as a compiler's prologue would change the registers
 * first.
 */
#ifndef SMI_ARCH_ARM64_CAPTURE_H
#define SMI_ARCH_ARM64_CAPTURE_H

#define SMI_ARCH_DEFINE_CAPTURE(name, finish)                                                      \
	__asm__(SMI_ARCH_FUNCTION(name, "stp x19, x20, [x0, #19 * 8]\n"                            \
					"stp x21, x22, [x0, #21 * 8]\n"                            \
					"stp x23, x24, [x0, #23 * 8]\n"                            \
					"stp x25, x26, [x0, #25 * 8]\n"                            \
					"stp x27, x28, [x0, #27 * 8]\n"                            \
					"stp x29, x30, [x0, #29 * 8]\n"                            \
					"mov x9, sp\n"                                             \
					"str x9, [x0, #31 * 8]\n"                                  \
					"b " #finish "\n"));

#endif
