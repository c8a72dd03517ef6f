/* SPDX-License-Identifier: MIT */
#include "machine/rules.h"

#include <dwarf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "arch/registers.h"

struct smi_rules {
	struct smi_elf file;
	Dwarf_CFI *eh_frame;
	struct smi_hashmap by_address;
};

struct draft {
	size_t count;
	Dwarf_Op operations[UINT8_MAX];
};

/* The table points at this for an address that has no rule. */
static char no_rule;

static bool add_recipe(struct draft *draft, struct smi_recipe *recipe, unsigned column,
		       const Dwarf_Op *operations, size_t count)
{
	if (!count || count > SMI_LENGTH(draft->operations) - draft->count)
		return false;
	*recipe = (struct smi_recipe){ (uint8_t)column, (uint8_t)draft->count, (uint8_t)count };
	memcpy(draft->operations + draft->count, operations, count * sizeof(*operations));
	draft->count += count;
	return true;
}

/* Registers without a recipe keep their values, whether libdw calls them "same" or "undefined". */
static bool read_rule(Dwarf_Frame *frame, struct smi_rule *rule, struct draft *draft)
{
	int return_column = dwarf_frame_info(frame, NULL, NULL, &rule->signal_frame);
	Dwarf_Op room[3], *operations;
	size_t count;

	if (return_column < 0 || return_column >= (int)smi_register_set.count ||
	    dwarf_frame_cfa(frame, &operations, &count) ||
	    !add_recipe(draft, &rule->frame_address, 0, operations, count))
		return false;
	rule->return_column = (uint8_t)return_column;
	for (unsigned column = 0; column < smi_register_set.count; column++) {
		if (dwarf_frame_register(frame, (int)column, room, &operations, &count))
			return false;
		if (count && !add_recipe(draft, &rule->recipes[rule->recipe_count++], column,
					 operations, count))
			return false;
		if (column == rule->return_column)
			rule->outermost = !count && operations;
	}
	return true;
}

static struct smi_rule *make_rule(Dwarf_CFI *table, uint64_t address)
{
	struct smi_rule head = { 0 }, *rule = NULL;
	Dwarf_Frame *frame;
	struct draft draft;

	draft.count = 0;
	if (!table || dwarf_cfi_addrframe(table, address, &frame))
		return NULL;
	if (read_rule(frame, &head, &draft))
		rule = malloc(sizeof(*rule) + draft.count * sizeof(Dwarf_Op));
	if (rule) {
		*rule = head;
		memcpy(rule->operations, draft.operations, draft.count * sizeof(Dwarf_Op));
	}
	free(frame);
	return rule;
}

static struct smi_rules *load(struct smi_image *image)
{
	struct smi_rules *rules = calloc(1, sizeof(*rules));
	GElf_Shdr header;

	if (!rules || smi_image_open_elf(image, &rules->file))
		return rules;
	/*
	 * Where it finds sections but not this one, libdw reads the whole file, and libelf leaks.
	 */
	if (!elf_nextscn(rules->file.elf, NULL) ||
	    smi_elf_section(&rules->file, ".eh_frame", &header))
		rules->eh_frame = dwarf_getcfi_elf(rules->file.elf);
	smi_elf_release_fd(&rules->file);
	return rules;
}

static void free_rule(void *rule)
{
	if (rule != &no_rule)
		free(rule);
}

const struct smi_rule *smi_image_rule(struct smi_image *image, uint64_t address)
{
	const struct smi_hashed *slot;
	struct smi_rule *rule;

	if (!image->rules)
		image->rules = load(image);
	if (!image->rules)
		return NULL;
	slot = smi_hashmap_find(&image->rules->by_address, address, NULL, NULL);
	if (SMI_LIKELY(slot))
		return slot->value == &no_rule ? NULL : slot->value;
	rule = make_rule(image->rules->eh_frame, address);
	if (!rule && smi_image_has_debug_frame(image))
		rule = make_rule(dwarf_getcfi(smi_image_dwarf(image)), address);
	if (!smi_hashmap_add(&image->rules->by_address, address, rule ? (void *)rule : &no_rule))
		return rule;
	free(rule);
	return NULL;
}

int smi_image_frame_is(struct smi_image *image, uint64_t address, unsigned column, int64_t offset)
{
	const struct smi_rule *rule = smi_image_rule(image, address);
	const Dwarf_Op *op = rule ? &rule->operations[rule->frame_address.first] : NULL;

	if (!rule)
		return -ENOENT;
	return rule->frame_address.count == 1 && op->atom == DW_OP_bregx && op->number == column &&
	       (int64_t)op->number2 == offset;
}

void smi_rules_free(struct smi_rules *rules)
{
	if (!rules)
		return;
	smi_hashmap_free(&rules->by_address, free_rule);
	dwarf_cfi_end(rules->eh_frame);
	smi_elf_close(&rules->file);
	free(rules);
}
