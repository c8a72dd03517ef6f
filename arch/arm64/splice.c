/* SPDX-License-Identifier: MIT */
#include "arch/splice.h"

#include <string.h>

#include "base/base.h"

const enum selfmon_isa smi_arch_splice_isa = SELFMON_ISA_ARM64;
const uint64_t smi_arch_splice_reach = SMI_BIT(27) - SMI_BIT(16);

enum {
	/* Where a stub keeps its constants. */
	RECORD_AT = 72,
	THUNK_AT = 80,
	VALUE_AT = 88
};

#define BRANCH 0x14000000U
#define LOAD_LITERAL 0x58000000U
#define PUSH_X16_X17 0xa9bf47f0U
#define POP_X16_X17 0xa8c147f0U
#define BRANCH_TO_X17 0xd61f0220U
#define SIGN_TO_AUTHENTICATE 0x80U /* turns paciasp into autiasp, and pacibsp into autibsp */

struct assembler {
	struct smi_splice *splice;
	size_t at;
	bool too_far;
};

/* The place of an offset in an instruction. It counts words. */
struct field {
	unsigned shift, width;
};

static const struct field wide = { 0, 26 }, middle = { 5, 19 }, narrow = { 5, 14 };

static uint32_t word_at(const struct smi_code *code, uint64_t address)
{
	uint32_t word;

	memcpy(&word, code->bytes + (address - code->address), sizeof(word));
	return word;
}

static uint64_t offset_in(uint32_t word, const struct field *field)
{
	uint64_t high = (uint64_t)word << (64 - field->shift - field->width);

	return (uint64_t)((int64_t)high >> (64 - field->width)) * 4;
}

static uint32_t with_offset(struct assembler *out, uint32_t word, const struct field *field,
			    uint64_t offset)
{
	uint32_t mask = ((1U << field->width) - 1) << field->shift;

	word = (word & ~mask) | ((uint32_t)(offset / 4) << field->shift & mask);
	out->too_far |= offset_in(word, field) != offset;
	return word;
}

/* Returns the field of b, bl, b.cond, cbz or tbz, and NULL for all else. */
static const struct field *branch_field(uint32_t word)
{
	if ((word & 0x7c000000) == BRANCH)
		return &wide;
	if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000)
		return &middle;
	return (word & 0x7e000000) == 0x36000000 ? &narrow : NULL;
}

static bool is_call(uint32_t word)
{
	return (word & 0xfc000000) == 0x94000000;
}

static bool is_landing_pad(uint32_t word)
{
	return (word & ~0xc0U) == 0xd503241f;
}

static bool signs_return_address(uint32_t word)
{
	return (word & ~0x40U) == 0xd503233f;
}

/* These two are for adr and adrp. */
static bool takes_address(uint32_t word)
{
	return (word & 0x1f000000) == 0x10000000;
}

static uint64_t address_taken(uint32_t word, uint64_t at)
{
	uint64_t offset = offset_in(word, &middle) + (word >> 29 & 3);

	return word >> 31 ? (at / 4096 + offset) * 4096 : at + offset;
}

static void put(struct assembler *out, uint32_t word)
{
	memcpy(out->splice->code + out->at, &word, sizeof(word));
	out->at += sizeof(word);
}

static void put_branch(struct assembler *out, uint64_t target)
{
	put(out, with_offset(out, BRANCH, &wide, target - out->splice->stub - out->at));
}

static void put_load(struct assembler *out, unsigned target, size_t place, uint64_t value)
{
	memcpy(out->splice->code + place, &value, sizeof(value));
	put(out, with_offset(out, LOAD_LITERAL | target, &middle, place - out->at));
}

static const char *move(struct assembler *out, uint32_t word, uint64_t at)
{
	const struct field *field = branch_field(word);

	/* These are a load of a literal, blr, and svc or brk. */
	if ((word & 0x3b000000) == 0x18000000 || (word & 0xfeff0000) == 0xd63f0000 ||
	    word >> 24 == 0xd4 || is_landing_pad(word))
		return SMI_UNMOVABLE;
	if (is_call(word))
		put_load(out, 30, VALUE_AT, at + 4);
	else if (takes_address(word))
		put_load(out, word & 31, VALUE_AT, address_taken(word, at));
	else if (field != &wide)
		put(out, field ? with_offset(out, word, field, 8) : word);
	if (field != &wide)
		put_branch(out, at + 4);
	if (field)
		put_branch(out, at + offset_in(word, field));
	return NULL;
}

/* An indirect call must land on bti, or on the signing of the return address. So those stay. */
const char *smi_arch_splice(const struct smi_code *segment, struct smi_splice *splice)
{
	uint32_t first = word_at(segment, splice->start), jump;
	bool signs = signs_return_address(first);
	struct assembler out = { .splice = splice };
	const char *reason;

	splice->address = splice->start + (signs || is_landing_pad(first) ? 4 : 0);
	splice->length = 4;
	splice->boundaries = 1;
	if (splice->address + 4 > splice->start + splice->size)
		return SMI_TOO_SHORT;
	if (signs)
		put(&out, first | SIGN_TO_AUTHENTICATE);
	put(&out, PUSH_X16_X17);
	put_load(&out, 16, RECORD_AT, splice->record);
	put_load(&out, 17, THUNK_AT, splice->thunk);
	put(&out, BRANCH_TO_X17);
	splice->resume = splice->stub + out.at;
	put(&out, POP_X16_X17);
	if (signs)
		put(&out, first);
	reason = move(&out, word_at(segment, splice->address), splice->address);
	jump = with_offset(&out, BRANCH, &wide, splice->stub - splice->address);
	memcpy(splice->jump, &jump, sizeof(jump));
	return !reason && out.too_far ? SMI_TOO_FAR : reason;
}

/* Tables need no search. A splice is one instruction, and a table leads only to a landing pad. */
void smi_arch_find_references(const struct smi_code *segments, size_t count,
			      const struct smi_code *code, smi_reference_visitor *visit,
			      void *context)
{
	(void)segments, (void)count;
	for (uint64_t at = smi_round_up(code->address, 4); at < code->address + code->size;
	     at += 4) {
		uint32_t word = word_at(code, at);
		const struct field *field = branch_field(word);

		if (field)
			visit(context, is_call(word) ? SMI_BY_CALL : SMI_BY_JUMP, at,
			      at + offset_in(word, field));
		else if (takes_address(word) && !(word >> 31))
			visit(context, SMI_BY_ADDRESS, at, address_taken(word, at));
	}
}

/* Compilers strip the signature from a return address that they hand out, with xpaclri or xpaci. */
bool smi_arch_reads_return_address(const struct smi_code *function, smi_frame_test *is_frame,
				   void *context)
{
	(void)is_frame, (void)context;
	for (uint64_t at = 0; at + 4 <= function->size; at += 4) {
		uint32_t word = word_at(function, function->address + at);

		if (word == 0xd50320ff || (word & ~31U) == 0xdac143e0)
			return true;
	}
	return false;
}
