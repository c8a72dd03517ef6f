/* SPDX-License-Identifier: MIT */
/* The name of a function in debug information. */
#include <dwarf.h>
#include <stdio.h>

#include "machine/image.h"

enum {
	MOST_REFERENCES = 8,
	MOST_NESTED = 64
};

static const char *linkage_name(Dwarf_Die *die)
{
	const char *name = smi_die_text(die, DW_AT_linkage_name);

	if (!name)
		name = smi_die_text(die, DW_AT_MIPS_linkage_name);
	/* In C a linkage name is an assembler alias, such as "__GI_memcpy". */
	return name && smi_is_mangled(name) ? name : NULL;
}

/* Code is described at the top of a unit, and its declaration stands where the source has it. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die next;

	for (int i = 0; i < MOST_REFERENCES &&
			(dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
			 dwarf_attr(&die, DW_AT_specification, &attribute)) &&
			dwarf_formref_die(&attribute, &next);
	     i++)
		die = next;
	return die;
}

/* Entries have no link to their parents, but each lies between its parent and the next sibling. */
static bool step_towards(Dwarf_Die *outer, Dwarf_Die *target)
{
	Dwarf_Off offset = dwarf_dieoffset(target);
	Dwarf_Die next;

	if (dwarf_child(outer, outer))
		return false;
	while (!dwarf_siblingof(outer, &next) && dwarf_dieoffset(&next) <= offset)
		*outer = next;
	return dwarf_dieoffset(outer) < offset;
}

static void put_scope(FILE *out, Dwarf_Die *scope)
{
	const char *name = smi_die_text(scope, DW_AT_name);
	int line = 0;

	if (name)
		fprintf(out, "%s::", name);
	else if (dwarf_tag(scope) == DW_TAG_namespace)
		fputs("(anonymous namespace)::", out);
	else if (dwarf_tag(scope) != DW_TAG_lexical_block && !dwarf_decl_line(scope, &line))
		fprintf(out, "{line %d}::", line);
}

static const char *qualified_name(struct smi_hashmap *pool, Dwarf_Die *declaration,
				  const char *name)
{
	const char *pooled = NULL;
	char *text = NULL;
	Dwarf_Die scope;
	size_t size;
	FILE *out =
		dwarf_diecu(declaration, &scope, NULL, NULL) ? open_memstream(&text, &size) : NULL;

	if (!out)
		return NULL;
	for (int i = 0; i < MOST_NESTED && step_towards(&scope, declaration); i++)
		put_scope(out, &scope);
	fputs(name, out);
	if (!fclose(out))
		pooled = smi_intern(pool, text);
	free(text);
	return pooled;
}

/*
 * GCC gives no linkage name to a function that is local to its unit. Its bare name will not do,
 * since that of every lambda is "operator()".
 */
static bool needs_scopes(Dwarf_Die *declaration)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(declaration, &unit, NULL, NULL));

	return !dwarf_hasattr(declaration, DW_AT_external) &&
	       (language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
		language == DW_LANG_C_plus_plus_14);
}

const char *smi_function_name(struct smi_hashmap *pool, struct smi_hashmap *known, Dwarf_Die *die)
{
	Dwarf_Die declaration = declaration_of(*die);
	const struct smi_hashed *slot =
		smi_hashmap_find(known, (uintptr_t)declaration.addr, NULL, NULL);
	const char *name;

	if (slot)
		return slot->value;
	name = linkage_name(die);
	if (name)
		name = smi_demangle(pool, name, "", 0);
	else if ((name = smi_die_text(die, DW_AT_name)))
		name = needs_scopes(&declaration) ? qualified_name(pool, &declaration, name)
						  : smi_demangle(pool, name, "", 0);
	if (name)
		smi_hashmap_add(known, (uintptr_t)declaration.addr, (void *)name);
	return name;
}
