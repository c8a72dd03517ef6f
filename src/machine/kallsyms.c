/* SPDX-License-Identifier: MIT */
/* Kernel symbols. They come without sizes, so each ends where the next begins. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "machine/kernel.h"
#include "machine/parse.h"

enum {
	NOT_CODE = UINT16_MAX, /* marks a symbol that only ends the one before it */
	SMALLEST_PAGE = 4096,
	LARGEST_FUNCTION = 65536,
	MODULES_CHECK_NS = 500000
};

struct reading {
	struct smi_kernel *kernel;
	struct smi_hashmap *pool;
	size_t group;    /* of the last module symbol */
	unsigned zeroes; /* functions without an address */
};

/* kallsyms also has owners that are not modules, such as "[bpf]". */
static int find_group(struct reading *reading, const char *module)
{
	smi_maps *maps = &reading->kernel->maps;
	struct selfmon_map map = { .build_id = "" };

	if (!strcmp(maps->items[reading->group].path, module))
		return 0;
	for (reading->group = 0; reading->group < maps->count; reading->group++)
		if (!strcmp(maps->items[reading->group].path, module))
			return 0;
	map.path = smi_intern(reading->pool, module);
	if (!map.path || maps->count >= NOT_CODE || !SMI_RESERVE(maps, 1))
		return -ENOMEM;
	maps->items[maps->count++] = map;
	return 0;
}

static bool ends_with(const char *name, size_t length, const char *suffix)
{
	return length >= strlen(suffix) && !strcmp(name + length - strlen(suffix), suffix);
}

static bool is_code(const struct smi_kallsym *entry, size_t length)
{
	if ((entry->type | 0x20) != 't' && (entry->type | 0x20) != 'w')
		return false;
	return *entry->name != '_' ||
	       !(!strcmp(entry->name, "_etext") || !strcmp(entry->name, "_einittext") ||
		 ends_with(entry->name, length, "text_end"));
}

static int add_line(char *line, void *context)
{
	struct reading *reading = context;
	struct selfmon_map *text = reading->kernel->maps.items;
	struct smi_symbol symbol = { .binding = SMI_LOCAL };
	struct smi_kallsym entry;
	size_t length;

	if (!smi_parse_kallsym(line, &entry) || *entry.name == '$' || *entry.name == '.')
		return 0;
	length = strlen(entry.name);
	if (!entry.address)
		return is_code(&entry, length) && ++reading->zeroes > 100;
	if (!text->start && (!strcmp(entry.name, "_text") || !strcmp(entry.name, "_stext")))
		text->start = entry.address;
	else if (!strcmp(entry.name, "_etext"))
		text->end = entry.address;
	if (entry.module && find_group(reading, entry.module))
		return -ENOMEM;
	symbol.start = entry.address;
	symbol.group = entry.module ? (uint16_t)reading->group : 0;
	if (!is_code(&entry, length)) {
		symbol.group = NOT_CODE;
		length = 0;
	} else if (entry.type != 't') {
		symbol.binding = entry.type == 'T' ? SMI_GLOBAL : SMI_WEAK;
	}
	return smi_symbols_add(&reading->kernel->symbols, symbol, entry.name, length);
}

/*
 * Outside the kernel's own text, the next symbol may belong to other code far away. A function
 * there is taken to end with its page, unless its owner's next function follows closely.
 */
static uint64_t size_of(const struct smi_kernel *kernel, const struct smi_symbol *symbol,
			const struct smi_symbol *next)
{
	const struct selfmon_map *owner = &kernel->maps.items[symbol->group];
	uint64_t gap = next ? next->start - symbol->start : UINT64_MAX;
	uint64_t in_page = SMALLEST_PAGE - symbol->start % SMALLEST_PAGE;
	bool bounded = owner->end != UINT64_MAX && symbol->start >= owner->start &&
		       gap <= owner->end - symbol->start && symbol->start < owner->end;
	bool adjacent =
		next && next->group == symbol->group && (bounded || gap <= LARGEST_FUNCTION);

	/* Each BPF program is an allocation of its own. */
	if (symbol->group ? adjacent && strcmp(owner->path, "[bpf]") != 0 : bounded || adjacent)
		return gap;
	return gap < in_page ? gap : in_page;
}

static void set_sizes(struct smi_kernel *kernel)
{
	struct smi_symbol *items = kernel->symbols.list.items;
	size_t count = kernel->symbols.list.count, kept = 0;

	for (size_t i = 0, next = 0; i < count; i++) {
		while (next < count && items[next].start == items[i].start)
			next++;
		if (items[i].group == NOT_CODE)
			continue;
		items[i].size = size_of(kernel, &items[i], next < count ? &items[next] : NULL);
		items[kept++] = items[i];
	}
	kernel->symbols.list.count = kept;
}

int smi_kernel_read_symbols(struct smi_kernel *kernel, int fd, const char *path,
			    struct smi_hashmap *pool)
{
	struct reading reading = { .kernel = kernel, .pool = pool };
	int result = fd < 0 ? fd : smi_read_saved_lines(fd, add_line, &reading);

	if (result < 0)
		return smi_fail(-result, "cannot read %s: %m", path);
	if (reading.zeroes && !kernel->symbols.list.count)
		return smi_fail(EACCES,
				"%s hides its addresses; read it as root, or lower "
				"kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1",
				path);
	smi_symbols_sort(&kernel->symbols);
	set_sizes(kernel);
	if (!kernel->symbols.list.count)
		return smi_fail(EINVAL,
				"%s lists no functions; its lines must be \"ADDRESS TYPE NAME\"",
				path);
	return smi_symbols_finish(&kernel->symbols);
}

void smi_kernel_unload(struct smi_kernel *kernel)
{
	smi_symbols_free(&kernel->symbols);
	free(kernel->maps.items);
	kernel->maps = (smi_maps){ 0 };
	kernel->problem = NULL;
	kernel->loaded = false;
}

static bool modules_changed(struct smi_kernel *kernel, struct smi_hashmap *pool)
{
	smi_maps now = { 0 };
	bool changed;

	if (smi_clock_ns(CLOCK_MONOTONIC) < kernel->modules_due_ns)
		return false;
	changed = !smi_kernel_list(&now, pool) && now.count != kernel->listed;
	for (size_t i = 1; !changed && i < now.count && i < kernel->listed; i++) {
		const struct selfmon_map *a = &now.items[i], *b = &kernel->maps.items[i];

		changed = a->start != b->start || a->path != b->path || a->build_id != b->build_id;
	}
	/* Each module costs a file to read, so the more there are, the rarer the check. */
	kernel->modules_due_ns = smi_clock_ns(CLOCK_MONOTONIC) + MODULES_CHECK_NS * now.count;
	free(now.items);
	return changed;
}

int smi_kernel_update(struct smi_kernel *kernel, uint64_t address, struct smi_hashmap *pool)
{
	const struct selfmon_map *text = kernel->maps.items;
	int fd, result;

	if (kernel->loaded &&
	    ((address >= text->start && address < text->end) || !modules_changed(kernel, pool)))
		return 0;
	smi_kernel_unload(kernel);
	result = smi_kernel_list(&kernel->maps, pool);
	if (result)
		return result;
	kernel->listed = kernel->maps.count;
	fd = smi_sysfs_open("/proc/kallsyms");
	if (smi_kernel_read_symbols(kernel, fd, "/proc/kallsyms", pool))
		kernel->problem = smi_intern_error(pool);
	if (fd >= 0)
		close(fd);
	kernel->loaded = true;
	return 0;
}

/* From Linux 6.4 a module's size covers several pieces, so the nearest start decides. */
static const struct selfmon_map *nearest_map(const smi_maps *maps, uint64_t address)
{
	const struct selfmon_map *best = NULL;

	for (const struct selfmon_map *map = maps->items; map < maps->items + maps->count; map++)
		if (address >= map->start && address < map->end &&
		    (!best || map->start > best->start))
			best = map;
	return best;
}

int smi_kernel_resolve(struct smi_kernel *kernel, struct smi_hashmap *pool,
		       struct selfmon_location *location)
{
	uint64_t address = location->address;
	struct smi_symbol *symbol = smi_symbols_find(&kernel->symbols, address);
	const struct selfmon_map *map =
		symbol ? &kernel->maps.items[symbol->group] : nearest_map(&kernel->maps, address);

	if (!map) {
		location->reason = "it is not in the code of the kernel or a module";
		return 0;
	}
	location->module = map->path;
	location->build_id = map->build_id;
	location->map_start = map->start;
	location->map_end = map->end;
	location->file_offset = address >= map->start ? address - map->start : address;
	location->module_address = map == kernel->maps.items ? address : location->file_offset;
	if (symbol)
		return smi_symbols_name(&kernel->symbols, symbol, address, pool, location);
	location->naming = kernel->problem ? SELFMON_UNREADABLE : SELFMON_NO_SYMBOL;
	location->reason = kernel->problem ? kernel->problem : "no symbol covers it";
	return 0;
}
