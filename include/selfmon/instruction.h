/* SPDX-License-Identifier: MIT */
/* Fetching and decoding the code at an address. */
#ifndef SELFMON_INSTRUCTION_H
#define SELFMON_INSTRUCTION_H

#include <selfmon/map.h>

SELFMON_BEGIN_DECLS

enum selfmon_isa {
	SELFMON_ISA_OTHER,
	SELFMON_ISA_X86_64,
	SELFMON_ISA_I386,
	SELFMON_ISA_ARM64
};

struct selfmon_instruction {
	uint64_t address;
	uint8_t size;
	uint8_t bytes[15];
	bool known;     /* false if the decoder does not know it; text is then "(unknown)" */
	char text[199]; /* mnemonic and operands; AT&T syntax on x86 */
	uint64_t reserved[2];
};

/*
 * Copies up to size bytes of code from a user or kernel address: from live memory where allowed,
 * and else from the mapped file. Returns the number of bytes, which is short at the end of the
 * mapping, or a negative errno: -EFAULT if nothing is mapped there. is_64bit may be NULL.
 */
SELFMON_API ssize_t selfmon_machine_fetch(struct selfmon_machine *machine, uint64_t address,
					  void *buffer, size_t size, bool *is_64bit);

/* Fetches and decodes up to max instructions. Returns how many, or a negative errno. */
SELFMON_API int selfmon_machine_disassemble(struct selfmon_machine *machine, uint64_t address,
					    struct selfmon_instruction *instructions, size_t max);

/* Decodes up to max instructions from code that lies at address. Returns how many. */
SELFMON_API int selfmon_instructions_decode(enum selfmon_isa isa, const void *code, size_t size,
					    uint64_t address,
					    struct selfmon_instruction *instructions, size_t max);

SELFMON_END_DECLS

#endif
