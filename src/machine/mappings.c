/* SPDX-License-Identifier: MIT */
#include "machine/mappings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "machine/process.h"

enum {
	MAX_SEGMENTS = 64
};

static int pool_strings(struct selfmon_map *map, struct smi_hashmap *pool)
{
	char path[4 * PATH_MAX + 16];
	size_t length = strnlen(map->path, sizeof(path) - 1);

	*(char *)mempcpy(path, map->path, length) = '\0';
	smi_process_decode_path(path, map);
	map->path = smi_intern(pool, strcmp(path, "//anon") != 0 ? path : "");
	map->build_id = smi_intern(pool, map->build_id ? map->build_id : "");
	return map->path && map->build_id ? 0 : smi_no_memory();
}

void smi_mappings_free(smi_mappings *mappings)
{
	if (mappings->items)
		free(mappings->items - mappings->lead);
}

/* One mapping can cut another in two, so each end needs room for two. */
static bool make_room(smi_mappings *mappings)
{
	size_t count = mappings->count, spare = count / 2 + 16;
	struct smi_mapping *block;

	if (mappings->lead >= 2 && mappings->capacity >= count + 2)
		return true;
	block = reallocarray(NULL, count + 2 * spare, sizeof(*block));
	if (!block)
		return false;
	if (count)
		memcpy(block + spare, mappings->items, count * sizeof(*block));
	smi_mappings_free(mappings);
	*mappings = (smi_mappings){ block + spare, count, count + spare, spare };
	return true;
}

/* Puts pieces in the place of the items from first up to last, by moving the shorter side. */
static void splice(smi_mappings *mappings, size_t first, size_t last,
		   const struct smi_mapping *pieces, size_t count)
{
	ptrdiff_t growth = (ptrdiff_t)count - (ptrdiff_t)(last - first);
	struct smi_mapping *items = mappings->items;

	if (first < mappings->count - last) {
		mappings->items = memmove(items - growth, items, first * sizeof(*items));
		mappings->lead -= (size_t)growth;
		mappings->capacity += (size_t)growth;
	} else {
		memmove(items + first + count, items + last,
			(mappings->count - last) * sizeof(*items));
	}
	memcpy(mappings->items + first, pieces, count * sizeof(*items));
	mappings->count += (size_t)growth;
}

int smi_mappings_add(smi_mappings *mappings, const struct selfmon_map *map,
		     struct smi_hashmap *pool)
{
	struct smi_mapping added = { .map = *map }, pieces[3], *items;
	size_t first = mappings->count, last, count = 0;

	if (pool_strings(&added.map, pool) || !make_room(mappings))
		return smi_no_memory();
	items = mappings->items;
	if (first && items[first - 1].map.end > map->start)
		first = smi_mappings_search(mappings, map->start);
	for (last = first; last < mappings->count && items[last].map.start < map->end;)
		last++;
	if (first < last && items[first].map.start < map->start) {
		pieces[count] = items[first];
		pieces[count++].map.end = map->start;
	}
	pieces[count++] = added;
	if (first < last && items[last - 1].map.end > map->end) {
		pieces[count] = items[last - 1];
		pieces[count].map.offset += map->end - pieces[count].map.start;
		pieces[count++].map.start = map->end;
	}
	splice(mappings, first, last, pieces, count);
	return 0;
}

/* Whether all of the file's segments lie where a bias would put them. */
static bool explains_all(const smi_mappings *mappings, const struct selfmon_map *map,
			 const smi_segments *segments, uint64_t bias)
{
	for (size_t i = 0; i < segments->count; i++) {
		const struct smi_segment *segment = &segments->items[i];
		const struct smi_mapping *there =
			smi_mappings_find(mappings, bias + segment->address);

		if (segment->file_size &&
		    !(there && smi_maps_share_file(&there->map, map) &&
		      there->map.offset + (bias + segment->address - there->map.start) ==
			      segment->offset))
			return false;
	}
	return true;
}

/* Segments may share a page of the file, so a mapping's offset alone does not tell which it is. */
bool smi_mappings_bias(const smi_mappings *mappings, const struct selfmon_map *map,
		       const struct smi_image *image, uint64_t *bias)
{
	for (size_t i = 0; i < image->segments.count && i < MAX_SEGMENTS; i++) {
		const struct smi_segment *segment = &image->segments.items[i];

		*bias = map->start - map->offset + segment->offset - segment->address;
		if (explains_all(mappings, map, &image->segments, *bias))
			return true;
	}
	return false;
}
