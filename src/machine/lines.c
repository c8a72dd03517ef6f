/* SPDX-License-Identifier: MIT */
/*
 * Source lines and inlined calls. libdw finds a scope by walking a unit's whole tree each time, so
 * each unit is walked once, when first asked for, into an index.
 */
#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/image.h"

enum {
	MAX_DEPTH = 256,
	NO_SCOPE = -1
};

/* A function, or one inlined call of it. */
struct scope {
	Dwarf_Die die;
	int caller; /* the scope that it is inlined into */
	bool described;
	const char *function, *call_file;
	unsigned call_line;
};

struct unit {
	Dwarf_Die die;
	Dwarf_Die tree; /* differs from die under -gsplit-dwarf */
	bool indexed;
	SMI_ARRAY(struct scope) scopes;
	struct smi_spans spans;
};

struct smi_lines {
	struct smi_hashmap *pool;
	SMI_ARRAY(struct unit) units;
	struct smi_spans spans;
	struct smi_hashmap paths; /* from libdw's pointer to the pooled, whole path */
	struct smi_hashmap names;
};

/* Returns 1 if the entry has any range. */
static int add_ranges(struct smi_spans *spans, Dwarf_Die *die, size_t item, uint32_t rank)
{
	Dwarf_Addr base, start, end;
	int count = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* The linker moves the ranges of code that it discards to address 0. */
		if (!start)
			continue;
		if (smi_spans_add(spans, (struct smi_span){ start, end, (uint32_t)item, rank }))
			return -ENOMEM;
		count = 1;
	}
	return count;
}

/* Returns 1 if the entry has code, and so has become the unit's last scope. */
static int add_scope(struct unit *unit, Dwarf_Die *die, int caller)
{
	size_t index = unit->scopes.count;
	int result = SMI_RESERVE(&unit->scopes, 1)
			     ? add_ranges(&unit->spans, die, index, (uint32_t)index)
			     : smi_no_memory();

	if (result > 0)
		unit->scopes.items[unit->scopes.count++] =
			(struct scope){ .die = *die, .caller = caller };
	return result;
}

static bool may_hold_code(int tag)
{
	return tag != DW_TAG_enumeration_type && tag != DW_TAG_subroutine_type &&
	       tag != DW_TAG_array_type && tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static int index_children(struct unit *unit, Dwarf_Die *parent, int enclosing, unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_DEPTH || dwarf_child(parent, &die))
		return 0;
	do {
		int tag = dwarf_tag(&die), scope = enclosing, result = 0;

		/* The calls inlined into a discarded function lie at small, false addresses. */
		if (tag == DW_TAG_subprogram ||
		    (tag == DW_TAG_inlined_subroutine && enclosing != NO_SCOPE)) {
			result = add_scope(unit, &die,
					   tag == DW_TAG_subprogram ? NO_SCOPE : enclosing);
			scope = result > 0 ? (int)unit->scopes.count - 1 : NO_SCOPE;
		}
		if (result >= 0 && may_hold_code(tag))
			result = index_children(unit, &die, scope, depth + 1);
		if (result < 0)
			return result;
	} while (!dwarf_siblingof(&die, &die));
	return 0;
}

static int index_unit(struct smi_image *image, struct unit *unit)
{
	Dwarf_Die split;
	uint8_t type;
	int result;

	unit->indexed = true;
	unit->tree = unit->die;
	if (!dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton) {
		if (split.addr)
			unit->tree = split;
		else
			image->debug_problem =
				"a .dwo file is missing, or is in a .dwp package that this "
				"libdw cannot read; keep the .dwo files where they were built";
	}
	result = index_children(unit, &unit->tree, NO_SCOPE, 0);
	return result ? result : smi_spans_finish(&unit->spans);
}

/* .debug_aranges would be quicker to read, but clang leaves it out. */
static int index_units(struct smi_lines *lines, Dwarf *dwarf)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;

	while (dwarf && !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL)) {
		size_t index = lines->units.count;
		/*
		 * If several units claim one merged function, the linker kept the first unit's
		 * copy.
		 */
		int result = SMI_RESERVE(&lines->units, 1)
				     ? add_ranges(&lines->spans, &die, index, ~(uint32_t)index)
				     : smi_no_memory();

		if (result < 0)
			return result;
		if (result)
			lines->units.items[lines->units.count++] = (struct unit){ .die = die };
	}
	return smi_spans_finish(&lines->spans);
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), value);
}

static const char *whole_path(struct smi_lines *lines, struct unit *unit, const char *path)
{
	const struct smi_hashed *slot =
		smi_hashmap_find(&lines->paths, (uintptr_t)path, NULL, NULL);
	const char *directory, *pooled = NULL;
	char *joined;

	if (slot || !path)
		return slot ? slot->value : NULL;
	directory = *path == '/' ? NULL : smi_die_text(&unit->die, DW_AT_comp_dir);
	/* libdw has already joined the names that lie in the unit's own directory. */
	if (!directory ||
	    (!strncmp(path, directory, strlen(directory)) && path[strlen(directory)] == '/')) {
		pooled = smi_intern(lines->pool, path);
	} else if (asprintf(&joined, "%s/%s", directory, path) >= 0) {
		pooled = smi_intern(lines->pool, joined);
		free(joined);
	}
	if (pooled)
		smi_hashmap_add(&lines->paths, (uintptr_t)path, (void *)pooled);
	return pooled;
}

static void describe(struct smi_lines *lines, struct unit *unit, struct scope *scope)
{
	Dwarf_Word number;
	Dwarf_Files *files;

	scope->described = true;
	scope->function = smi_function_name(lines->pool, &lines->names, &scope->die);
	if (number_of(&scope->die, DW_AT_call_line, &number))
		scope->call_line = (unsigned)number;
	if (number_of(&scope->die, DW_AT_call_file, &number) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		scope->call_file =
			whole_path(lines, unit, dwarf_filesrc(files, number, NULL, NULL));
}

static int fill_frames(struct smi_lines *lines, struct unit *unit, uint64_t address,
		       struct selfmon_source *frames, size_t max)
{
	const struct smi_span *span = smi_spans_find(&unit->spans, address);
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	struct selfmon_source next = { 0 };
	int line, count = 0;

	if (row && !dwarf_lineno(row, &line)) {
		next.file = whole_path(lines, unit, dwarf_linesrc(row, NULL, NULL));
		next.line = (unsigned)line;
	}
	if (!span) {
		*frames = next;
		return next.file != NULL;
	}
	for (int at = (int)span->item; at != NO_SCOPE && (size_t)count < max;) {
		struct scope *scope = &unit->scopes.items[at];

		if (!scope->described)
			describe(lines, unit, scope);
		at = scope->caller;
		frames[count++] = (struct selfmon_source){ .function = scope->function,
							   .file = next.file,
							   .line = next.line,
							   .inlined = at != NO_SCOPE };
		next.file = scope->call_file;
		next.line = scope->call_line;
	}
	return count;
}

int smi_image_source(struct smi_image *image, uint64_t address, struct selfmon_source *frames,
		     size_t max)
{
	const struct smi_span *span;
	struct unit *unit;

	if (!image->is_elf || !max)
		return 0;
	if (!image->lines) {
		image->lines = calloc(1, sizeof(*image->lines));
		if (!image->lines || index_units(image->lines, smi_image_dwarf(image)))
			return smi_no_memory();
		image->lines->pool = &image->images->pool;
	}
	span = smi_spans_find(&image->lines->spans, address);
	if (!span)
		return 0;
	unit = &image->lines->units.items[span->item];
	if (!unit->indexed && index_unit(image, unit))
		return -ENOMEM;
	return fill_frames(image->lines, unit, address, frames, max);
}

void smi_lines_free(struct smi_lines *lines)
{
	if (!lines)
		return;
	for (size_t i = 0; i < lines->units.count; i++) {
		free(lines->units.items[i].scopes.items);
		smi_spans_free(&lines->units.items[i].spans);
	}
	free(lines->units.items);
	smi_spans_free(&lines->spans);
	smi_hashmap_free(&lines->paths, NULL);
	smi_hashmap_free(&lines->names, NULL);
	free(lines);
}
