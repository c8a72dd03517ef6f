/* SPDX-License-Identifier: MIT */
/*
 * Evaluates the DWARF expressions of unwind rules. libdw parses them, but has no public evaluator.
 */
#include <dwarf.h>
#include <string.h>

#include "arch/registers.h"
#include "machine/rules.h"

struct values {
	uint64_t items[16];
	size_t count;
};

enum smi_outcome smi_frame_load(const struct smi_frame *frame, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - frame->base;

	if (address < frame->base)
		return SMI_BELOW_COPY;
	if (offset > frame->size || frame->size - offset < sizeof(*value))
		return SMI_BEYOND_COPY;
	memcpy(value, frame->data + offset, sizeof(*value));
	return SMI_VALUE;
}

static enum smi_outcome push(struct values *values, uint64_t value)
{
	if (values->count == SMI_LENGTH(values->items))
		return SMI_INVALID;
	values->items[values->count++] = value;
	return SMI_VALUE;
}

static enum smi_outcome push_register(struct values *values, const struct smi_frame *frame,
				      uint64_t column, uint64_t offset)
{
	if (column >= smi_register_set.count || !(frame->known >> column & 1))
		return SMI_INVALID;
	return push(values, frame->registers[column] + offset);
}

static bool combine(unsigned atom, uint64_t *a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		*a += b;
		return true;
	case DW_OP_minus:
		*a -= b;
		return true;
	case DW_OP_mul:
		*a *= b;
		return true;
	case DW_OP_and:
		*a &= b;
		return true;
	case DW_OP_or:
		*a |= b;
		return true;
	case DW_OP_shl:
		*a = b < 64 ? *a << b : 0;
		return true;
	case DW_OP_shr:
		*a = b < 64 ? *a >> b : 0;
		return true;
	case DW_OP_ge:
		*a = (int64_t)*a >= (int64_t)b;
		return true;
	case DW_OP_lt:
		*a = (int64_t)*a < (int64_t)b;
		return true;
	default:
		return false;
	}
}

static enum smi_outcome apply_to_top(struct values *values, const struct smi_frame *frame,
				     const Dwarf_Op *operation)
{
	uint64_t *top = &values->items[values->count - 1];

	switch (operation->atom) {
	case DW_OP_plus_uconst:
		*top += operation->number;
		return SMI_VALUE;
	case DW_OP_deref:
		return smi_frame_load(frame, *top, top);
	case DW_OP_dup:
		return push(values, *top);
	case DW_OP_drop:
		values->count--;
		return SMI_VALUE;
	case DW_OP_stack_value:
		return SMI_VALUE;
	default:
		return --values->count && combine(operation->atom, top - 1, *top) ? SMI_VALUE
										  : SMI_INVALID;
	}
}

static enum smi_outcome apply(struct values *values, const struct smi_frame *frame,
			      const Dwarf_Op *operation)
{
	unsigned atom = operation->atom;

	if (atom == DW_OP_call_frame_cfa)
		return push(values, frame->frame_address);
	if (atom == DW_OP_bregx || atom == DW_OP_regx)
		return push_register(values, frame, operation->number,
				     atom == DW_OP_bregx ? operation->number2 : 0);
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return push_register(values, frame, atom - DW_OP_breg0, operation->number);
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return push(values, atom - DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return push(values, operation->number);
	return values->count ? apply_to_top(values, frame, operation) : SMI_INVALID;
}

enum smi_outcome smi_evaluate(const struct smi_frame *frame, const Dwarf_Op *operations,
			      size_t count, bool is_place, uint64_t *value)
{
	struct values values;
	unsigned last = operations[count - 1].atom;

	values.count = 0;
	for (size_t i = 0; i < count; i++) {
		enum smi_outcome outcome = apply(&values, frame, &operations[i]);

		if (outcome)
			return outcome;
	}
	if (!values.count)
		return SMI_INVALID;
	if (is_place && last != DW_OP_stack_value && last != DW_OP_regx)
		return smi_frame_load(frame, values.items[values.count - 1], value);
	*value = values.items[values.count - 1];
	return SMI_VALUE;
}
