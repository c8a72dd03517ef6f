/* SPDX-License-Identifier: MIT */
#include "arch/splice.h"

#include <stdlib.h>
#include <string.h>

#include "base/base.h"

const enum selfmon_isa smi_arch_splice_isa = SELFMON_ISA_X86_64;
const uint64_t smi_arch_splice_reach = SMI_BIT(30);

enum {
	JUMP_BYTES = 5,
	/* Where a stub keeps its constants. */
	RECORD_AT = 72,
	THUNK_AT = 80,
	RETURN_AT = 88
};

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_FROM "\xff\x35"
#define JUMP_THROUGH "\xff\x25"
#define JUMP "\xe9"

struct assembler {
	struct smi_splice *splice;
	size_t at;
	bool too_far;
};

static int32_t read32(const uint8_t *bytes)
{
	int32_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

static void put(struct assembler *out, const void *bytes, size_t size)
{
	memcpy(out->splice->code + out->at, bytes, size);
	out->at += size;
}

static void write_distance(struct assembler *out, uint8_t *field, uint64_t from, uint64_t to)
{
	int32_t distance = (int32_t)(to - from);

	out->too_far |= from + (uint64_t)(int64_t)distance != to;
	memcpy(field, &distance, sizeof(distance));
}

/* Adds an instruction that ends in the distance to a target. */
static void put_relative(struct assembler *out, const char *opcode, uint64_t target)
{
	put(out, opcode, strlen(opcode));
	out->at += 4;
	write_distance(out, out->splice->code + out->at - 4, out->splice->stub + out->at, target);
}

/* The displacement follows its ModRM byte, and only an immediate can follow the displacement. */
static const char *copy(struct assembler *out, const struct selfmon_instruction *instruction)
{
	const char *text = instruction->text, *number = strstr(text, "(%rip)");
	size_t size = instruction->size, field = 0, fields = 0;
	int64_t displacement;

	put(out, instruction->bytes, size);
	if (!number)
		return strstr(text, "%eip") ? SMI_UNMOVABLE : NULL;
	while (number > text && !strchr(" *:", number[-1]))
		number--;
	displacement = strtoll(number, NULL, 0);
	for (size_t at = size > 10 ? size - 8 : 2; at + 4 <= size; at++) {
		if ((instruction->bytes[at - 1] & 0xc7) == 5 &&
		    read32(instruction->bytes + at) == displacement) {
			field = at;
			fields++;
		}
	}
	if (fields != 1)
		return SMI_UNMOVABLE;
	write_distance(out, out->splice->code + out->at - size + field, out->splice->stub + out->at,
		       instruction->address + size + (uint64_t)displacement);
	return NULL;
}

static size_t count_prefixes(const struct selfmon_instruction *instruction)
{
	static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
	size_t count = 0;

	while (count + 1 < instruction->size &&
	       (instruction->bytes[count] >> 4 == 4 ||
		memchr(prefixes, instruction->bytes[count], sizeof(prefixes) - 1)))
		count++;
	return count;
}

/* A call becomes a push and a jump, so that it returns to the function, where it can be unwound. */
static const char *move_call(struct assembler *out, struct selfmon_instruction call, size_t opcode)
{
	struct smi_splice *splice = out->splice;
	uint64_t next = call.address + call.size;

	if (next < splice->address + JUMP_BYTES || strstr(call.text, "%rsp"))
		return SMI_UNMOVABLE;
	memcpy(splice->code + RETURN_AT, &next, sizeof(next));
	put_relative(out, PUSH_FROM, splice->stub + RETURN_AT);
	if (call.bytes[opcode] == 0xff) {
		call.bytes[opcode + 1] ^= (2 ^ 4) << 3;
		return copy(out, &call);
	}
	put_relative(out, JUMP, next + (uint64_t)read32(call.bytes + opcode + 1));
	return NULL;
}

static const char *move(struct assembler *out, const struct selfmon_instruction *instruction)
{
	size_t prefixes = count_prefixes(instruction);
	const uint8_t *op = instruction->bytes + prefixes;
	unsigned second = prefixes + 1 < instruction->size ? op[1] : 0;
	bool is_short = *op == 0xeb || *op >> 4 == 7, is_long = *op == 0x0f && second >> 4 == 8;
	uint64_t target = instruction->address + instruction->size;

	/* These are loop, jrcxz, xbegin, syscall and a far call. */
	if (!instruction->known || *op >> 2 == 0xe0 >> 2 || (*op == 0xc7 && second == 0xf8) ||
	    (*op == 0x0f && second == 5) || (*op == 0xff && (second >> 3 & 7) == 3))
		return SMI_UNMOVABLE;
	if (*op == 0xe8 || (*op == 0xff && (second >> 3 & 7) == 2))
		return move_call(out, *instruction, prefixes);
	if (!is_short && !is_long && *op != 0xe9)
		return copy(out, instruction);
	if (memchr(instruction->bytes, 0x66, prefixes))
		return SMI_UNMOVABLE;
	target += (uint64_t)(is_short ? (int8_t)second : read32(op + 1 + is_long));
	if (*op == 0xeb || *op == 0xe9)
		put_relative(out, JUMP, target);
	else
		put_relative(out, (char[]){ 0x0f, (char)(0x80 | (op[is_long] & 15)), 0 }, target);
	return NULL;
}

static bool leaves(const struct selfmon_instruction *instruction)
{
	return strstr(instruction->text, "ret") || strstr(instruction->text, "jmp");
}

/* A short function may lend the padding that aligns the next one. */
static bool is_padding(const struct selfmon_instruction *instruction)
{
	return instruction->address % 8 &&
	       (!strncmp(instruction->text, "nop", 3) || !strcmp(instruction->text, "int3"));
}

static const char *move_all(struct assembler *out, const uint8_t *bytes)
{
	struct smi_splice *splice = out->splice;
	struct selfmon_instruction first[JUMP_BYTES];
	uint64_t next = splice->address, end = splice->start + splice->size;
	int count = selfmon_instructions_decode(SELFMON_ISA_X86_64, bytes, JUMP_BYTES + 15, next,
						first, JUMP_BYTES);
	bool has_left = false;

	for (int i = 0; next < splice->address + JUMP_BYTES; next += first[i++].size) {
		const char *reason;

		if (i >= count)
			return SMI_UNMOVABLE;
		if (next >= end && has_left && is_padding(&first[i]))
			continue;
		if (next + first[i].size > end)
			return SMI_TOO_SHORT;
		reason = move(out, &first[i]);
		if (reason)
			return reason;
		splice->boundaries |= 1U << (next - splice->address);
		has_left = leaves(&first[i]);
	}
	put_relative(out, JUMP, next);
	return NULL;
}

const char *smi_arch_splice(const struct smi_code *segment, struct smi_splice *splice)
{
	const uint8_t *bytes = segment->bytes + (splice->start - segment->address);
	size_t kept = memcmp(bytes, ENDBR64, 4) != 0 ? 0 : 4;
	struct assembler out = { .splice = splice };
	const char *reason;

	splice->address = splice->start + kept;
	splice->length = JUMP_BYTES;
	memcpy(splice->code + RECORD_AT, &splice->record, sizeof(splice->record));
	memcpy(splice->code + THUNK_AT, &splice->thunk, sizeof(splice->thunk));
	put_relative(&out, PUSH_FROM, splice->stub + RECORD_AT);
	put_relative(&out, JUMP_THROUGH, splice->stub + THUNK_AT);
	splice->resume = splice->stub + out.at;
	put(&out, ENDBR64, 4);
	reason = move_all(&out, bytes + kept);
	splice->jump[0] = 0xe9;
	write_distance(&out, splice->jump + 1, splice->address + JUMP_BYTES, splice->stub);
	return !reason && out.too_far ? SMI_TOO_FAR : reason;
}

static void visit_table(const struct smi_code *data, const struct smi_code *code, uint64_t from,
			uint64_t table, smi_reference_visitor *visit, void *context)
{
	for (uint64_t at = table - data->address; at + 4 <= data->size; at += 4) {
		uint64_t target = table + (uint64_t)read32(data->bytes + at);

		if (!smi_code_at(code, 1, target))
			break;
		visit(context, SMI_BY_TABLE, from, target);
	}
}

void smi_arch_find_references(const struct smi_code *segments, size_t count,
			      const struct smi_code *code, smi_reference_visitor *visit,
			      void *context)
{
	const struct smi_code *data;

	for (uint64_t at = 0; at < code->size; at++) {
		const uint8_t *op = code->bytes + at;
		uint64_t from = code->address + at, to;

		if (*op >> 4 == 7 || *op == 0xeb || *op >> 2 == 0xe0 >> 2) {
			visit(context, SMI_BY_JUMP, from, from + 2 + (uint64_t)(int8_t)op[1]);
		} else if (*op == 0xe8 || *op == 0xe9) {
			visit(context, *op == 0xe8 ? SMI_BY_CALL : SMI_BY_JUMP, from,
			      from + 5 + (uint64_t)read32(op + 1));
		} else if (*op == 0x0f && op[1] >> 4 == 8) {
			visit(context, SMI_BY_JUMP, from, from + 6 + (uint64_t)read32(op + 2));
		} else if (*op == 0x8d && (op[1] & 0xc7) == 5) { /* lea from %rip */
			to = from + 6 + (uint64_t)read32(op + 2);
			visit(context, SMI_BY_ADDRESS, from, to);
			if ((data = smi_code_at(segments, count, to)))
				visit_table(data, code, from, to, visit, context);
		}
	}
}
