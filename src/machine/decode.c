/* SPDX-License-Identifier: MIT */
#include <capstone.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/registers.h"
#include "base/unload.h"
#include "machine/machine.h"

enum {
	LONGEST = sizeof(((struct selfmon_instruction *)NULL)->bytes)
};

/* The bytes from a ModRM byte to the end of its displacement. */
static size_t operand_size(const uint8_t *modrm)
{
	unsigned mode = *modrm >> 6, base = *modrm & 7;
	size_t size = 1;

	if (mode == 3)
		return size;
	if (base == 4)
		base = modrm[size++] & 7;
	return size + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

/*
 * capstone lacks many AVX-512 and CET instructions. Their lengths follow from their form, and
 * skipping a single byte instead would turn the rest of them into false instructions.
 */
static size_t unknown_x86_size(const uint8_t *code, bool wide)
{
	static const uint8_t prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					    0x66, 0x67, 0xf0, 0xf2, 0xf3 };
	static const uint8_t with_immediate[] = { 0x70, 0x71, 0x72, 0x73, 0xa4, 0xac,
						  0xba, 0xc2, 0xc4, 0xc5, 0xc6 };
	size_t at = 0;
	unsigned map;

	while (at < 4 &&
	       (memchr(prefixes, code[at], sizeof(prefixes)) || (wide && code[at] >> 4 == 4)))
		at++;
	if (code[at] == 0x0f) {
		map = code[at + 1] == 0x38 ? 2 : code[at + 1] == 0x3a ? 3 : 1;
		at += map == 1 ? 1 : 2;
	} else if (code[at] == 0xc5) {
		map = 1;
		at += 2;
	} else if (code[at] == 0xc4 || code[at] == 0x62) {
		map = code[at + 1] & 7;
		at += code[at] == 0xc4 ? 3 : 4;
	} else {
		return 1;
	}
	return at + 1 + operand_size(code + at + 1) +
	       (map == 3 || (map == 1 && memchr(with_immediate, code[at], sizeof(with_immediate))));
}

/* Returns false if the code ends before the instruction does. */
static bool decode_one(csh handle, cs_insn *scratch, enum selfmon_isa isa, const uint8_t *code,
		       size_t size, struct selfmon_instruction *out)
{
	uint8_t padded[2 * LONGEST] = { 0 };
	const uint8_t *next = padded;
	uint64_t address = out->address;
	size_t left = sizeof(padded), length;

	/* The padding tells an instruction that is cut off from one that is unknown. */
	memcpy(padded, code, size < LONGEST ? size : LONGEST);
	out->known = cs_disasm_iter(handle, &next, &left, &address, scratch);
	if (out->known) {
		length = scratch->size;
		/* capstone 4 leaves out the operand of ud1, which holds the signature of rseq. */
		if (isa != SELFMON_ISA_ARM64 && length == 2 && !memcmp(padded, "\x0f\xb9", 2))
			length += operand_size(padded + 2);
		snprintf(out->text, sizeof(out->text), "%s%s%s", scratch->mnemonic,
			 *scratch->op_str ? " " : "", scratch->op_str);
	} else {
		length = isa == SELFMON_ISA_ARM64
				 ? 4
				 : unknown_x86_size(padded, isa == SELFMON_ISA_X86_64);
		snprintf(out->text, sizeof(out->text), "(unknown)");
	}
	out->size = (uint8_t)(length <= LONGEST ? length : 1);
	memcpy(out->bytes, padded, out->size);
	return out->size <= size;
}

/*
 * The first use of a handle is slow, so each is kept. The lock also covers the
 * global tables that capstone fills and sorts when they are first used.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static csh handles[SELFMON_ISA_ARM64 + 1];

SMI_AT_UNLOAD static void close_decoders(void)
{
	for (size_t i = 0; smi_is_unloading() && i < SMI_LENGTH(handles); i++)
		cs_close(&handles[i]);
}

static int open_decoder(enum selfmon_isa isa)
{
	cs_err error;

	if (isa == SELFMON_ISA_OTHER || (size_t)isa >= SMI_LENGTH(handles))
		return smi_fail(EOPNOTSUPP, "only x86-64, i386 and ARM64 code can be decoded");
	if (handles[isa])
		return 0;
	if (isa == SELFMON_ISA_ARM64)
		error = cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handles[isa]);
	else
		error = cs_open(CS_ARCH_X86, isa == SELFMON_ISA_I386 ? CS_MODE_32 : CS_MODE_64,
				&handles[isa]);
	if (error)
		return smi_fail(EOPNOTSUPP, "capstone cannot decode this code: %s",
				cs_strerror(error));
	if (isa != SELFMON_ISA_ARM64)
		cs_option(handles[isa], CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	return 0;
}

static int decode(enum selfmon_isa isa, const uint8_t *code, size_t size, uint64_t address,
		  struct selfmon_instruction *instructions, size_t max)
{
	int count = open_decoder(isa);
	cs_insn *scratch;

	if (count)
		return count;
	scratch = cs_malloc(handles[isa]);
	for (size_t at = 0; scratch && at < size && (size_t)count < max && count < INT_MAX;) {
		struct selfmon_instruction next = { .address = address + at };

		if (!decode_one(handles[isa], scratch, isa, code + at, size - at, &next))
			break;
		instructions[count++] = next;
		at += next.size;
	}
	if (scratch)
		cs_free(scratch, 1);
	return scratch ? count : smi_no_memory();
}

int selfmon_instructions_decode(enum selfmon_isa isa, const void *code, size_t size,
				uint64_t address, struct selfmon_instruction *instructions,
				size_t max)
{
	int count;

	pthread_mutex_lock(&lock);
	count = decode(isa, code, size, address, instructions, max);
	pthread_mutex_unlock(&lock);
	return count;
}

static enum selfmon_isa isa_of(unsigned elf_machine)
{
	if (elf_machine == EM_X86_64)
		return SELFMON_ISA_X86_64;
	if (elf_machine == EM_386)
		return SELFMON_ISA_I386;
	return elf_machine == EM_AARCH64 ? SELFMON_ISA_ARM64 : SELFMON_ISA_OTHER;
}

enum selfmon_isa smi_native_isa(bool is_64bit)
{
	enum selfmon_isa wide = isa_of(smi_register_set.elf_machine);

	if (is_64bit)
		return wide;
	return wide == SELFMON_ISA_X86_64 ? SELFMON_ISA_I386 : SELFMON_ISA_OTHER;
}

int selfmon_machine_disassemble(struct selfmon_machine *machine, uint64_t address,
				struct selfmon_instruction *instructions, size_t max)
{
	uint8_t *code = calloc(max ? max : 1, LONGEST);
	unsigned elf_machine;
	ssize_t got;

	if (!code)
		return smi_no_memory();
	got = smi_machine_fetch(machine, address, code, max * LONGEST, &elf_machine, NULL);
	if (got >= 0)
		got = selfmon_instructions_decode(isa_of(elf_machine), code, (size_t)got, address,
						  instructions, max);
	free(code);
	return (int)got;
}
