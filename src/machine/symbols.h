/* SPDX-License-Identifier: MIT */
/* A table of symbols, from whatever source, and the naming of a location by it. */
#ifndef SMI_MACHINE_SYMBOLS_H
#define SMI_MACHINE_SYMBOLS_H

#include <selfmon/location.h>

#include "machine/spans.h"

/* Among aliases, a later binding in this list is preferred. */
enum smi_binding {
	SMI_LOCAL,
	SMI_WEAK,
	SMI_GLOBAL
};

struct smi_symbol {
	uint64_t start, size;             /* the size may be 0 */
	const char *shown, *linkage_name; /* pooled when first found */
	uint32_t name;                    /* offset in the table's text */
	uint32_t reach; /* without a size, the bytes that have the name; 0 for just one */
	uint16_t group; /* the kernel module */
	uint8_t binding;
	bool function : 1;
	bool resolver : 1; /* of an indirect function */
	bool stub : 1;     /* in a PLT */
};

/* Start it zeroed. Add symbols, finish once, then find. */
struct smi_symbols {
	SMI_ARRAY(struct smi_symbol) list;
	SMI_ARRAY(char) text;
	struct smi_spans spans;
};

/* Copies length bytes of name. */
int smi_symbols_add(struct smi_symbols *symbols, struct smi_symbol symbol, const char *name,
		    size_t length);

/* Sorts by address, with the best of each set of aliases last. */
void smi_symbols_sort(struct smi_symbols *symbols);

/* Ends the reach of each sorted symbol without a size at the next symbol. */
void smi_symbols_bound_labels(struct smi_symbols *symbols);

/* Indexes the symbols. Where they overlap, the later in the list wins. */
int smi_symbols_finish(struct smi_symbols *symbols);
void smi_symbols_free(struct smi_symbols *symbols);

static inline const char *smi_symbol_name(const struct smi_symbols *symbols,
					  const struct smi_symbol *symbol)
{
	return symbols->text.items + symbol->name;
}

static inline struct smi_symbol *smi_symbols_find(const struct smi_symbols *symbols,
						  uint64_t address)
{
	const struct smi_span *span = smi_spans_find(&symbols->spans, address);

	return span ? &symbols->list.items[span->item] : NULL;
}

/* Names the location after a symbol that covers address. */
int smi_symbols_name(const struct smi_symbols *symbols, struct smi_symbol *symbol, uint64_t address,
		     struct smi_hashmap *pool, struct selfmon_location *location);

/* Whether a name has the prefix of C++, or that of Rust where there is a demangler for it. */
bool smi_is_mangled(const char *name);

/*
 * Gives the process a demangler that is asked before that of C++, and answers as smi_demangled()
 * does. Call it before any machine is opened. The one for Rust is not under the library's licence.
 */
SMI_SHARED void smi_set_demangler(char *(*demangle)(const char *name));

/* Returns the demangled form of a name, which the caller frees, or NULL if it has none. */
SMI_SHARED char *smi_demangled(const char *name);

/* The pooled, demangled form of a name, or NULL when memory has run out. */
const char *smi_demangle(struct smi_hashmap *pool, const char *name, const char *suffix,
			 uint64_t salt);

#endif
