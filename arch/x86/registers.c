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
