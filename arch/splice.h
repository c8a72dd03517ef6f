/* SPDX-License-Identifier: MIT */
/*
 * A splice replaces the first instructions of a function with a jump to its stub. The stub has two
 * parts. The first enters the thunk (see arch/thunk.h). The second, where the function resumes,
 * does what those instructions did and jumps back.
 */
#ifndef SMI_ARCH_SPLICE_H
#define SMI_ARCH_SPLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <selfmon/instruction.h>

enum {
	SMI_STUB_BYTES = 96
};

/* A copy of a segment of a process. 32 bytes of zeroes follow it. */
struct smi_code {
	uint64_t address, size;
	const uint8_t *bytes;
	bool executable;
};

struct smi_splice {
	/* These are given. */
	uint64_t start, size; /* of the function */
	uint64_t stub, record, thunk;

	uint64_t address, length; /* of the jump */
	uint32_t boundaries;      /* bit n is set if an instruction started n bytes after it */
	uint64_t resume;
	uint8_t jump[8], code[SMI_STUB_BYTES];
};

/* The instruction set, and how far a stub may be from its function. That is 0 without splices. */
extern const enum selfmon_isa smi_arch_splice_isa;
extern const uint64_t smi_arch_splice_reach;

/* Fills in a splice. Returns NULL, or the reason why there can be none. */
const char *smi_arch_splice(const struct smi_code *segment, struct smi_splice *splice);

/* Some reasons that the backends share. */
#define SMI_UNMOVABLE "it starts with an instruction that cannot be moved"
#define SMI_TOO_FAR "its stub is out of reach of what it refers to"
#define SMI_TOO_SHORT "it is shorter than a jump"

enum smi_reference_kind {
	SMI_BY_JUMP,
	SMI_BY_CALL,
	SMI_BY_ADDRESS,
	SMI_BY_TABLE /* of offsets, whose address is taken and whose end is not known */
};

typedef void smi_reference_visitor(void *context, enum smi_reference_kind kind, uint64_t from,
				   uint64_t to);

/*
 * Visits every place in some code of a module that may refer to other code. It does
 * not know where instructions start, so some of the places are false.
 */
void smi_arch_find_references(const struct smi_code *segments, size_t count,
			      const struct smi_code *code, smi_reference_visitor *visit,
			      void *context);

/*
 * Whether the frame address at an instruction is the register of a DWARF number plus an offset.
 * The answer is negative if the instruction has no unwind rules.
 */
typedef int smi_frame_test(void *context, uint64_t at, unsigned column, int64_t offset);

/* Whether a function has what compilers make of __builtin_return_address(0). */
bool smi_arch_reads_return_address(const struct smi_code *function, smi_frame_test *is_frame,
				   void *context);

static inline const struct smi_code *smi_code_at(const struct smi_code *segments, size_t count,
						 uint64_t address)
{
	for (size_t i = 0; i < count; i++)
		if (address - segments[i].address < segments[i].size)
			return &segments[i];
	return NULL;
}

#endif
