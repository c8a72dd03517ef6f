/* SPDX-License-Identifier: MIT */
/* What must hold for any input to each parser. Each returns what was broken, or NULL. */
#ifndef TESTS_MACHINE_INVARIANTS_H
#define TESTS_MACHINE_INVARIANTS_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine/jit.h"
#include "machine/kernel.h"
#include "machine/mappings.h"
#include "machine/parse.h"

typedef const char *invariant(const uint8_t *data, size_t size);

static inline int file_of(const void *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	if (fd < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	return fd;
}

static inline void fuzz_check(const char *broken)
{
	if (broken) {
		fprintf(stderr, "%s\n", broken);
		abort();
	}
}

struct maps_reading {
	smi_mappings mappings;
	struct smi_hashmap pool;
};

static inline int add_maps_line(char *line, void *context)
{
	struct maps_reading *reading = context;
	struct selfmon_map map;

	return smi_parse_map(line, &map)
		       ? smi_mappings_add(&reading->mappings, &map, &reading->pool)
		       : 0;
}

static inline const char *broken_by_maps(const uint8_t *data, size_t size)
{
	struct maps_reading reading = { 0 };
	int fd = file_of(data, size);
	const char *broken = NULL;

	smi_read_lines(fd, add_maps_line, &reading);
	for (size_t i = 0; i < reading.mappings.count; i++) {
		const struct smi_mapping *mapping = &reading.mappings.items[i];

		if (mapping->map.start >= mapping->map.end ||
		    (i && mapping[-1].map.end > mapping->map.start))
			broken = "mappings are empty, overlap or are out of order";
		else if (smi_mappings_find(&reading.mappings, mapping->map.end - 1) != mapping)
			broken = "a mapping is not found at its last byte";
	}
	smi_mappings_free(&reading.mappings);
	smi_hashmap_free(&reading.pool, free);
	close(fd);
	return broken;
}

static inline const char *broken_by_table(const struct smi_symbols *symbols)
{
	for (size_t i = 0; symbols->spans.width && i < symbols->list.count; i++) {
		const struct smi_symbol *symbol = &symbols->list.items[i];
		uint64_t end = symbol->start + symbol->size;
		const struct smi_symbol *found = smi_symbols_find(symbols, symbol->start);

		if (!*smi_symbol_name(symbols, symbol))
			return "a symbol has no name";
		if (end > symbol->start && (!found || symbol->start - found->start >= found->size))
			return "a symbol's first byte is not covered";
		if (symbol->size && smi_symbols_find(symbols, end) == symbol)
			return "a symbol goes on past its end";
	}
	return NULL;
}

static inline const char *broken_by_kallsyms(const uint8_t *data, size_t size)
{
	struct smi_kernel kernel = { 0 };
	struct smi_hashmap pool = { 0 };
	int fd = file_of(data, size);
	const char *broken = NULL;

	if (!SMI_RESERVE(&kernel.maps, 1))
		abort();
	kernel.maps.items[kernel.maps.count++] =
		(struct selfmon_map){ .end = UINT64_MAX, .path = "[kernel]" };
	if (!smi_kernel_read_symbols(&kernel, fd, "input", &pool)) {
		broken = broken_by_table(&kernel.symbols);
		for (size_t i = 0; i < kernel.symbols.list.count; i++)
			if (kernel.symbols.list.items[i].group >= kernel.maps.count)
				broken = "a symbol belongs to no module";
	}
	smi_kernel_unload(&kernel);
	smi_hashmap_free(&pool, free);
	close(fd);
	return broken;
}

static inline const char *broken_by_perf_map(const uint8_t *data, size_t size)
{
	struct smi_symbols symbols = { 0 };
	int fd = file_of(data, size);
	const char *broken =
		smi_jit_read(&symbols, fd) ? "the file is refused" : broken_by_table(&symbols);

	if (symbols.list.count) {
		const struct smi_symbol *last = &symbols.list.items[symbols.list.count - 1];

		if (smi_symbols_find(&symbols, last->start + last->size - 1) != last)
			broken = "the last line does not win";
	}
	smi_symbols_free(&symbols);
	close(fd);
	return broken;
}

static inline int is_bad_module(char *line, void *context)
{
	struct smi_named_range module;

	(void)context;
	return smi_parse_module(line, &module) && (!*module.name || strpbrk(module.name, "/ ") ||
						   module.start + module.size < module.start);
}

static inline const char *broken_by_modules(const uint8_t *data, size_t size)
{
	int fd = file_of(data, size), result = smi_read_lines(fd, is_bad_module, NULL);

	close(fd);
	return result > 0 ? "a module has a bad name or wraps around" : NULL;
}

static inline const char *broken_by_notes(const uint8_t *data, size_t size)
{
	const uint8_t *id = NULL;
	size_t length = smi_parse_build_id(data, size, &id);

	if (length && (id < data + 16 || length > size - (size_t)(id - data) ||
		       memcmp(id - 4, "GNU", 4) != 0))
		return "the build ID is outside the notes, or is not GNU's";
	return NULL;
}

#endif
