/* SPDX-License-Identifier: MIT */
/*
 * The maps of the running kernel and its modules, with the bounds and paths that perf gives them.
 */
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "machine/build_id.h"
#include "machine/kernel.h"
#include "machine/parse.h"

struct listing {
	smi_maps *maps;
	struct smi_hashmap *pool;
};

static int add_map(const struct listing *listing, const char *name, struct smi_named_range range,
		   int notes)
{
	struct selfmon_map map = { .start = range.start,
				   .end = range.start + range.size,
				   .protection = PROT_READ | PROT_EXEC };
	char *build_id = NULL;

	smi_build_id_from_notes(&build_id, notes);
	map.build_id = smi_intern(listing->pool, build_id ? build_id : "");
	map.path = smi_intern(listing->pool, name);
	free(build_id);
	if (!map.build_id || !map.path || !SMI_RESERVE(listing->maps, 1))
		return smi_no_memory();
	listing->maps->items[listing->maps->count++] = map;
	return 0;
}

static int add_module(char *line, void *context)
{
	struct smi_named_range module;
	char name[NAME_MAX];

	if (!smi_parse_module(line, &module))
		return 0;
	snprintf(name, sizeof(name), "[%s]", module.name);
	return add_map(context, name, module,
		       smi_sysfs_open("/sys/module/%s/notes/.note.gnu.build-id", module.name));
}

/* A kernel may have been built without either file. */
static int read_optional(int fd, int (*visit)(char *line, void *context), void *context)
{
	int result = fd < 0 ? 0 : smi_read_lines(fd, visit, context);

	if (fd >= 0)
		close(fd);
	return result < 0 ? smi_fail(-result, "cannot list the kernel's maps: %m") : 0;
}

int smi_kernel_list(smi_maps *maps, struct smi_hashmap *pool)
{
	struct listing listing = { maps, pool };
	int result = add_map(&listing, "[kernel.kallsyms]",
			     (struct smi_named_range){ .size = UINT64_MAX },
			     smi_sysfs_open("/sys/kernel/notes"));

	return result ? result
		      : read_optional(smi_sysfs_open("/proc/modules"), add_module, &listing);
}

/* The kernel spends most of the time in formatting kallsyms, so this stops as early as it can. */
static int find_text(char *line, void *context)
{
	struct selfmon_map *kernel = context;
	struct smi_kallsym symbol;

	if (!strstr(line, "text") || !smi_parse_kallsym(line, &symbol))
		return 0;
	if (!strcmp(symbol.name, "_text") || (!kernel->start && !strcmp(symbol.name, "_stext"))) {
		if (strchr("TtWwA", symbol.type))
			kernel->start = symbol.address;
		return !symbol.address;
	}
	if (strcmp(symbol.name, "_etext") != 0)
		return 0;
	if (symbol.address && strchr("TtWwA", symbol.type))
		kernel->end = symbol.address;
	return 1;
}

/* Gives a file's path to the module in it. For example, "snd-pcm.ko.xz" holds "[snd_pcm]". */
static int claim(const struct listing *listing, const char *const *names, const FTSENT *file)
{
	const char *suffix = strstr(file->fts_name, ".ko");
	char name[NAME_MAX + 3];

	if (!suffix || (suffix[3] && strcmp(suffix + 3, ".xz") != 0 &&
			strcmp(suffix + 3, ".gz") != 0 && strcmp(suffix + 3, ".zst") != 0))
		return 0;
	snprintf(name, sizeof(name), "[%.*s]", (int)(suffix - file->fts_name), file->fts_name);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	for (size_t i = 1; i < listing->maps->count; i++) {
		const char **path = &listing->maps->items[i].path;

		if (!strcmp(names[i], name) &&
		    !(*path = smi_intern(listing->pool, file->fts_path + strlen(smi_sysfs_root()))))
			return smi_no_memory();
	}
	return 0;
}

static int find_module_files(const struct listing *listing)
{
	const char **names = calloc(listing->maps->count, sizeof(*names));
	char release[128], top[PATH_MAX], *tops[] = { top, NULL };
	int result = 0;
	FTS *tree;

	if (!names)
		return smi_no_memory();
	for (size_t i = 0; i < listing->maps->count; i++)
		names[i] = listing->maps->items[i].path;
	smi_sysfs_read(release, sizeof(release), "/proc/sys/kernel/osrelease");
	snprintf(top, sizeof(top), "%s/lib/modules/%s", smi_sysfs_root(), release);
	tree = *release ? fts_open(tops, FTS_LOGICAL | FTS_NOCHDIR, NULL) : NULL;
	for (FTSENT *entry; tree && !result && (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_F)
			result = claim(listing, names, entry);
		else if (entry->fts_level == 1 &&
			 (!strcmp(entry->fts_name, "build") || !strcmp(entry->fts_name, "source")))
			fts_set(tree, entry, FTS_SKIP);
	}
	if (tree)
		fts_close(tree);
	free((void *)names);
	return result;
}

/* This sort is stable, as addresses that are hidden are all 0. The kernel goes after its equals. */
static void sort_by_start(struct selfmon_map *items, size_t count)
{
	struct selfmon_map kernel = items[0];

	memmove(items, items + 1, (count - 1) * sizeof(*items));
	items[count - 1] = kernel;
	for (size_t i = 1; i < count; i++) {
		struct selfmon_map moved = items[i];
		size_t at = i;

		for (; at && items[at - 1].start > moved.start; at--)
			items[at] = items[at - 1];
		items[at] = moved;
	}
}

int smi_kernel_describe(smi_maps *maps, struct smi_hashmap *pool)
{
	int result = smi_kernel_list(maps, pool);

	if (!result)
		result = read_optional(smi_sysfs_open("/proc/kallsyms"), find_text, maps->items);
	if (!result && maps->count > 1)
		result = find_module_files(&(struct listing){ maps, pool });
	if (result)
		return result;
	sort_by_start(maps->items, maps->count);
	for (size_t i = 0; i + 1 < maps->count; i++)
		if (maps->items[i].end == UINT64_MAX)
			maps->items[i].end = maps->items[i + 1].start;
	return 0;
}
