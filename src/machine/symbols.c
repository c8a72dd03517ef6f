/* SPDX-License-Identifier: MIT */
#include "machine/symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int smi_symbols_add(struct smi_symbols *symbols, struct smi_symbol symbol, const char *name,
		    size_t length)
{
	if (length >= UINT32_MAX - symbols->text.count || !SMI_RESERVE(&symbols->list, 1) ||
	    !SMI_RESERVE(&symbols->text, length + 1))
		return smi_no_memory();
	symbol.name = (uint32_t)symbols->text.count;
	*(char *)mempcpy(symbols->text.items + symbol.name, name, length) = '\0';
	symbols->text.count += length + 1;
	symbols->list.items[symbols->list.count++] = symbol;
	return 0;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * Among aliases, this prefers the name that a programmer would write: "malloc" before
 * "__libc_malloc".
 */
static int by_fitness(const struct smi_symbol *a, const struct smi_symbol *b, const char *text)
{
	const char *a_name = text + a->name, *b_name = text + b->name;
	int order = ORDER(a->binding != SMI_LOCAL, b->binding != SMI_LOCAL);

	if (!order)
		order = ORDER(strspn(b_name, "_"), strspn(a_name, "_"));
	if (!order)
		order = ORDER(a->binding, b->binding);
	if (!order)
		order = ORDER(strlen(b_name), strlen(a_name));
	return order ? order : strcmp(b_name, a_name);
}

static int by_address(const void *left, const void *right, void *text)
{
	const struct smi_symbol *a = left, *b = right;

	if (a->start != b->start)
		return ORDER(a->start, b->start);
	return a->size != b->size ? ORDER(b->size, a->size) : by_fitness(a, b, text);
}

void smi_symbols_sort(struct smi_symbols *symbols)
{
	if (symbols->list.count)
		qsort_r(symbols->list.items, symbols->list.count, sizeof(struct smi_symbol),
			by_address, symbols->text.items);
}

/* Among symbols with one address, those with a size come first. */
void smi_symbols_bound_labels(struct smi_symbols *symbols)
{
	struct smi_symbol *items = symbols->list.items;
	size_t count = symbols->list.count;
	uint64_t covered = 0; /* the end of the symbols with a size so far */

	for (size_t first = 0, next; first < count; first = next) {
		uint64_t start = items[first].start, reach = 0;

		for (next = first; next < count && items[next].start == start; next++)
			reach = items[next].reach > reach ? items[next].reach : reach;
		if (start + items[first].size > covered)
			covered = start + items[first].size;
		if (next < count)
			reach = smi_least(reach, items[next].start - start);
		/* A label inside a function must not name what follows that function. */
		for (size_t i = first; i < next; i++)
			items[i].reach = start < covered ? 0 : (uint32_t)reach;
	}
}

int smi_symbols_finish(struct smi_symbols *symbols)
{
	for (uint32_t i = 0; i < symbols->list.count; i++) {
		const struct smi_symbol *symbol = &symbols->list.items[i];
		struct smi_span span = { symbol->start,
					 symbol->start + (symbol->reach ? symbol->reach : 1), i,
					 i };

		/* A label gives way to any symbol with a size. */
		if (symbol->size) {
			span.end = symbol->start + symbol->size;
			span.rank |= 1U << 31;
		}
		if (smi_spans_add(&symbols->spans, span))
			return -ENOMEM;
	}
	return smi_spans_finish(&symbols->spans);
}

void smi_symbols_free(struct smi_symbols *symbols)
{
	free(symbols->list.items);
	free(symbols->text.items);
	smi_spans_free(&symbols->spans);
	*symbols = (struct smi_symbols){ 0 };
}

/* <cxxabi.h> is for C++ only. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the ABI's name */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

static char *(*first_demangler)(const char *name);

void smi_set_demangler(char *(*demangle)(const char *name))
{
	first_demangler = demangle;
}

bool smi_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || (name[1] == 'R' && first_demangler));
}

/* The demangler also takes the codes of types, and would turn a function "f" into "float". */
char *smi_demangled(const char *name)
{
	char *plain = first_demangler && smi_is_mangled(name) ? first_demangler(name) : NULL;

	return plain || strncmp(name, "_Z", 2) != 0 ? plain
						    : __cxa_demangle(name, NULL, NULL, NULL);
}

const char *smi_demangle(struct smi_hashmap *pool, const char *name, const char *suffix,
			 uint64_t salt)
{
	char *plain = smi_demangled(name), *whole = NULL;
	const char *pooled = NULL;

	if (!*suffix)
		pooled = smi_intern_salted(pool, plain ? plain : name, salt);
	else if (asprintf(&whole, "%s%s", plain ? plain : name, suffix) >= 0) {
		pooled = smi_intern_salted(pool, whole, salt);
		free(whole);
	}
	free(plain);
	return pooled;
}

int smi_symbols_name(const struct smi_symbols *symbols, struct smi_symbol *symbol, uint64_t address,
		     struct smi_hashmap *pool, struct selfmon_location *location)
{
	if (SMI_UNLIKELY(!symbol->shown)) {
		const char *name = smi_symbol_name(symbols, symbol);

		symbol->linkage_name = smi_intern_salted(pool, name, symbol->start);
		if (symbol->linkage_name)
			symbol->shown =
				smi_demangle(pool, name, symbol->stub ? "@plt" : "", symbol->start);
		if (!symbol->shown)
			return smi_no_memory();
	}
	location->naming = SELFMON_NAMED;
	location->reason = "";
	location->symbol = symbol->shown;
	location->linkage_name = symbol->linkage_name;
	location->symbol_offset = address - symbol->start;
	location->symbol_size = symbol->size;
	return 0;
}
