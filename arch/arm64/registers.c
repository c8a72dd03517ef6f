/* SPDX-License-Identifier: MIT */
#include "arch/registers.h"

#include <elf.h>

const struct smi_register_set smi_register_set = {
	.elf_machine = EM_AARCH64,
	.count = 32,
	.stack_pointer = 31,
	.frame_pointer = 29,
	.link = 30,
	.captured = 0xfff80000, /* x19 to x30, sp */
	.sample_mask = 0x1ffffffff,
	.sample_index = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
			  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
	.sample_ip = 32,
	.signal_return = 0xd4000001d2801168, /* mov x8, #__NR_rt_sigreturn; svc #0 */
	/* The siginfo, the ucontext up to its mcontext, and the fault address. */
	.signal_context = 128 + 176 + 8,
};

uint64_t smi_strip_signature(uint64_t address)
{
	register uint64_t link __asm__("x30") = address;

	/* xpaclri, which is a no-op on a CPU without pointer authentication. */
	__asm__("hint #7" : "+r"(link));
	return link;
}
