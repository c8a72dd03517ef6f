/* SPDX-License-Identifier: MIT */
/* The unwind rule at an address, taken from libdw once and then kept. */
#ifndef SMI_MACHINE_RULES_H
#define SMI_MACHINE_RULES_H

#include <selfmon/stack.h>

#include "machine/image.h"

/* A DWARF expression for the caller's value of one register, or for where it is saved. */
struct smi_recipe {
	uint8_t column;
	uint8_t first, count; /* in the rule's operations */
};

struct smi_rule {
	bool outermost;    /* there is no return address */
	bool signal_frame; /* the "return address" is that of an interrupted instruction */
	uint8_t return_column;
	uint8_t recipe_count;
	struct smi_recipe frame_address;
	struct smi_recipe recipes[SELFMON_MAX_REGISTERS]; /* of the registers that have changed */
	Dwarf_Op operations[];
};

/* The rule at an address as linked, or NULL. */
const struct smi_rule *smi_image_rule(struct smi_image *image, uint64_t address);

/* One frame's registers, and the copy of the stack. */
struct smi_frame {
	uint64_t registers[SELFMON_MAX_REGISTERS], known;
	uint64_t ip, frame_address;
	const uint8_t *data;
	uint64_t base, size;
};

enum smi_outcome {
	SMI_VALUE,
	SMI_BELOW_COPY,
	SMI_BEYOND_COPY,
	SMI_INVALID
};

enum smi_outcome smi_frame_load(const struct smi_frame *frame, uint64_t address, uint64_t *value);

/* With is_place, the result is loaded from memory unless the expression says that it is a value. */
enum smi_outcome smi_evaluate(const struct smi_frame *frame, const Dwarf_Op *operations,
			      size_t count, bool is_place, uint64_t *value);

#endif
