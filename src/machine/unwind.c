/* SPDX-License-Identifier: MIT */
/* Steps from frame to frame. libdwfl would do it in microseconds; kept rules take nanoseconds. */
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "arch/registers.h"
#include "machine/machine.h"
#include "machine/rules.h"

/* A step gives this, or the enum selfmon_stack_end that stops the walk. */
enum {
	STEPPED = -1
};

enum {
	ENTRY_BYTES = 128 /* of the code with which a process begins */
};

struct walk {
	struct smi_frame frame;
	bool interrupted; /* frame.ip is an instruction yet to run, not a call */
	bool lost;        /* a saved register lay beyond the copy */
	bool by_pointers; /* only frame pointers can be trusted from here on */
};

static void set_register(struct smi_frame *frame, unsigned column, uint64_t value)
{
	frame->registers[column] = value;
	frame->known |= (uint64_t)1 << column;
}

static bool is_known(const struct smi_frame *frame, unsigned column)
{
	return frame->known >> column & 1;
}

static int failure(const struct walk *walk, enum smi_outcome outcome)
{
	return outcome == SMI_INVALID && !walk->lost ? SELFMON_STACK_NO_RULE
						     : SELFMON_STACK_CUT_OFF;
}

static int go_to(struct walk *walk, uint64_t address, bool interrupted)
{
	address = smi_strip_signature(address);
	walk->interrupted = interrupted;
	walk->frame.ip = interrupted ? address : address - 1;
	return address ? STEPPED : SELFMON_STACK_COMPLETE;
}

static int step_by_rule(struct walk *walk, const struct smi_rule *rule)
{
	struct smi_frame *frame = &walk->frame;
	const struct smi_recipe *recipes = rule->recipes;
	enum smi_outcome outcomes[SELFMON_MAX_REGISTERS], outcome;
	uint64_t values[SELFMON_MAX_REGISTERS];

	if (rule->outermost)
		return SELFMON_STACK_COMPLETE;
	outcome = smi_evaluate(frame, rule->operations, rule->frame_address.count, false,
			       &frame->frame_address);
	if (outcome)
		return failure(walk, outcome);
	for (size_t i = 0; i < rule->recipe_count; i++)
		outcomes[i] = smi_evaluate(frame, rule->operations + recipes[i].first,
					   recipes[i].count, true, &values[i]);
	set_register(frame, smi_register_set.stack_pointer, frame->frame_address);
	for (size_t i = 0; i < rule->recipe_count; i++) {
		unsigned column = recipes[i].column;

		/* In an epilogue, a register saved below the stack pointer has been popped. */
		if (outcomes[i] == SMI_BELOW_COPY &&
		    (column != rule->return_column || !smi_register_set.call_pushes))
			continue;
		if (outcomes[i] == SMI_VALUE)
			set_register(frame, column, values[i]);
		else
			frame->known &= ~((uint64_t)1 << column);
		walk->lost |= outcomes[i] == SMI_BEYOND_COPY;
	}
	if (!is_known(frame, rule->return_column))
		return failure(walk, SMI_INVALID);
	return go_to(walk, frame->registers[rule->return_column], rule->signal_frame);
}

/* A PLT stub leaves everything as the call did. */
static int step_from_stub(struct walk *walk)
{
	const struct smi_register_set *set = &smi_register_set;
	uint64_t *registers = walk->frame.registers;

	if (set->call_pushes &&
	    smi_frame_load(&walk->frame, registers[set->stack_pointer], &registers[set->link]))
		return SELFMON_STACK_CUT_OFF;
	registers[set->stack_pointer] += set->call_pushes;
	return go_to(walk, registers[set->link], false);
}

static int step_from_signal(struct walk *walk)
{
	struct smi_frame *frame = &walk->frame;
	uint64_t at = frame->registers[smi_register_set.stack_pointer] +
		      smi_register_set.signal_context,
		 value;

	for (unsigned column = 0; !smi_frame_load(frame, at + 8 * (uint64_t)column, &value);
	     column++) {
		if (column == smi_register_set.count)
			return go_to(walk, value, true);
		set_register(frame, column, value);
	}
	return SELFMON_STACK_CUT_OFF;
}

/* The frame pointer points at the caller's, which the return address follows. */
static int step_by_frame_pointer(struct walk *walk)
{
	const struct smi_register_set *set = &smi_register_set;
	struct smi_frame *frame = &walk->frame;
	uint64_t record = frame->registers[set->frame_pointer], caller, address;

	if (!is_known(frame, set->frame_pointer) || record % 8 ||
	    record < frame->registers[set->stack_pointer] ||
	    smi_frame_load(frame, record, &caller) || smi_frame_load(frame, record + 8, &address) ||
	    !address)
		return failure(walk, SMI_INVALID);
	frame->known = 0;
	set_register(frame, set->frame_pointer, caller);
	set_register(frame, set->stack_pointer, record + 16);
	return go_to(walk, address, false);
}

static bool returns_from_signal(const struct smi_mapping *mapping, uint64_t address)
{
	uint64_t code;

	return smi_register_set.signal_return &&
	       smi_mapping_read(mapping, address, &code, sizeof(code)) == sizeof(code) &&
	       code == smi_register_set.signal_return;
}

/* The dynamic linker's first code may have no rules. It marks its frame with a null pointer. */
static bool begins_process(const struct walk *walk, const struct smi_image *image, uint64_t linked)
{
	return linked - image->entry < ENTRY_BYTES &&
	       is_known(&walk->frame, smi_register_set.frame_pointer) &&
	       !walk->frame.registers[smi_register_set.frame_pointer];
}

static int step(struct walk *walk, const struct smi_mapping *mapping)
{
	struct smi_image *image = mapping->image;
	uint64_t ip = walk->frame.ip, linked;
	const struct smi_symbols *table;
	const struct smi_rule *rule;

	if (!image || !image->is_elf)
		return step_by_frame_pointer(walk);
	if (*mapping->map.path == '[' && returns_from_signal(mapping, ip + !walk->interrupted))
		return step_from_signal(walk);
	if (!smi_mapping_linked(mapping, ip, &linked))
		return SELFMON_STACK_NO_RULE;
	rule = smi_image_rule(image, linked);
	if (SMI_LIKELY(rule && (!walk->by_pointers || rule->outermost)))
		return step_by_rule(walk, rule);
	if (walk->interrupted && smi_image_symbol(image, linked, &table) && table == &image->stubs)
		return step_from_stub(walk);
	if (begins_process(walk, image, linked))
		return SELFMON_STACK_COMPLETE;
	/*
	 * Where a call pushes nothing, a compiler puts the frame record anywhere in the frame. The
	 * caller's stack pointer is then unknown, and its rules would read the wrong words.
	 */
	walk->by_pointers |= !smi_register_set.call_pushes && *mapping->map.path != '[';
	return step_by_frame_pointer(walk);
}

/* The stack must shrink, or a bad rule would repeat one frame for ever. */
static int step_outwards(struct walk *walk, const struct smi_mapping *mapping)
{
	const uint64_t *pointer = &walk->frame.registers[smi_register_set.stack_pointer];
	uint64_t before = *pointer, ip = walk->frame.ip;
	int state;

	if (smi_register_set.call_pushes)
		set_register(&walk->frame, smi_register_set.link, ip);
	state = step(walk, mapping);
	if (state == STEPPED && !walk->interrupted &&
	    (*pointer < before || (*pointer == before && walk->frame.ip == ip)))
		return SELFMON_STACK_NO_RULE;
	return state;
}

static int walk_frames(struct selfmon_machine *machine, struct walk *walk, uint64_t *addresses,
		       size_t max, enum selfmon_stack_end *end)
{
	int count = 0, state = STEPPED;

	while (state == STEPPED) {
		struct smi_mapping *mapping;
		int result = smi_machine_find(machine, walk->frame.ip, &mapping);
		bool in_code = mapping && (mapping->map.protection & PROT_EXEC);

		if (result)
			return result;
		/* A return address outside code is the fruit of a wrong step, and is left out. */
		if (count && !in_code) {
			state = SELFMON_STACK_NO_RULE;
		} else if ((size_t)count == max || count == INT_MAX) {
			state = SELFMON_STACK_TOO_DEEP;
		} else {
			addresses[count++] = walk->frame.ip;
			state = in_code ? step_outwards(walk, mapping) : SELFMON_STACK_NO_RULE;
		}
	}
	if (end)
		*end = (enum selfmon_stack_end)state;
	return count;
}

int selfmon_machine_unwind(struct selfmon_machine *machine, const struct selfmon_stack *stack,
			   uint64_t *addresses, size_t max, enum selfmon_stack_end *end)
{
	struct walk walk = { .frame = { .known = stack->known,
					.ip = stack->ip,
					.data = stack->data,
					.size = stack->size },
			     .interrupted = true };
	int count;

	if (!smi_register_set.count)
		return smi_fail(EOPNOTSUPP, "stacks can be unwound only on x86-64 and ARM64");
	if (!is_known(&walk.frame, smi_register_set.stack_pointer))
		return smi_fail(EINVAL, "a stack cannot be unwound without its stack pointer");
	memcpy(walk.frame.registers, stack->registers, sizeof(stack->registers));
	walk.frame.base = stack->registers[smi_register_set.stack_pointer];
	smi_machine_lock(machine);
	count = walk_frames(machine, &walk, addresses, max, end);
	smi_machine_unlock(machine);
	return count;
}
