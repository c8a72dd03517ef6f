/* SPDX-License-Identifier: MIT */
#include <stdlib.h>
#include <string.h>

#include "arch/splice.h"
#include "base/base.h"

enum {
	DWARF_RBP = 6,
	DWARF_RSP = 7
};

/* The bytes by which an instruction grows the stack. */
static int64_t growth_of(const char *text)
{
	const char *number = strchr(text, '$');

	if (!strncmp(text, "push", strlen("push")))
		return 8;
	if (!strncmp(text, "sub", strlen("sub")) && number && strstr(number, ", %rsp"))
		return strtoll(number + 1, NULL, 0);
	return 0;
}

/*
 * Without unwind rules, the return address may lie above any part of what the function has put on
 * the stack before an instruction.
 */
static bool may_have_pushed(const struct smi_code *function, uint64_t end, int64_t bytes)
{
	struct selfmon_instruction instruction;
	int64_t pushed = 0;

	for (uint64_t at = 0; at < end && pushed < bytes; at += instruction.size) {
		if (selfmon_instructions_decode(SELFMON_ISA_X86_64, function->bytes + at, 15,
						function->address + at, &instruction, 1) != 1)
			return true;
		pushed += growth_of(instruction.text);
	}
	return pushed == bytes;
}

/* The return address lies just below the frame address. This looks for a mov or a push of it. */
bool smi_arch_reads_return_address(const struct smi_code *function, smi_frame_test *is_frame,
				   void *context)
{
	/* Only a hand-written function starts with a pop. */
	if (function->bytes[function->bytes[0] == 0x41] >> 3 == 0x58 >> 3)
		return true;
	for (uint64_t at = 0; at < function->size; at++) {
		const uint8_t *op = function->bytes + at;
		bool moves = (op[0] & ~4) == 0x48 && op[1] == 0x8b;
		const uint8_t *modrm = op + 1 + moves;
		unsigned mode = *modrm >> 6;
		int32_t offset = (int8_t)modrm[2] * (int)mode;
		int answer;

		if (!moves && (op[0] != 0xff || (*modrm >> 3 & 7) != 6))
			continue;
		if ((*modrm & 0xc7) == 0x45 && modrm[1] == 8 &&
		    is_frame(context, function->address + at, DWARF_RBP, 16))
			return true;
		if (mode == 3 || (*modrm & 7) != 4 || modrm[1] != 0x24)
			continue;
		if (mode == 2)
			memcpy(&offset, modrm + 2, sizeof(offset));
		answer = is_frame(context, function->address + at, DWARF_RSP, offset + INT64_C(8));
		if (answer < 0 ? may_have_pushed(function, at, offset) : answer)
			return true;
	}
	return false;
}
