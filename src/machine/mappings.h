/* SPDX-License-Identifier: MIT */
/* The user mappings of one process, in address order. */
#ifndef SMI_MACHINE_MAPPINGS_H
#define SMI_MACHINE_MAPPINGS_H

#include "machine/image.h"

struct smi_mapping {
	struct selfmon_map map; /* with pooled strings */
	uint64_t checked;       /* the epoch in which the kernel last confirmed it */
	bool attached;          /* the fields below are set */
	bool biased;
	struct smi_image *image;  /* NULL for anonymous memory */
	struct smi_image *bss_of; /* the image whose .bss begins this anonymous memory, or NULL */
	uint64_t bias;            /* from an address as linked to the address in memory */
};

/* An array with room at both ends: /proc lists mappings upwards, and mmap makes them downwards. */
typedef struct {
	struct smi_mapping *items;
	size_t count, capacity;
	size_t lead; /* the free items before the first */
} smi_mappings;

void smi_mappings_free(smi_mappings *mappings);

/* The index of the first mapping that ends after the address. */
static inline size_t smi_mappings_search(const smi_mappings *mappings, uint64_t address)
{
	size_t first = 0;

	if (!mappings->items)
		return 0;
	for (size_t left = mappings->count + 1; left > 1; left -= left / 2)
		first += mappings->items[first + left / 2 - 1].map.end <= address ? left / 2 : 0;
	return first;
}

static inline bool smi_map_holds(const struct selfmon_map *map, uint64_t address)
{
	return address >= map->start && address < map->end;
}

/* The mapping with an index, if there is one and it holds the address. */
static inline struct smi_mapping *smi_mappings_at(const smi_mappings *mappings, size_t index,
						  uint64_t address)
{
	return index < mappings->count && mappings->items &&
			       smi_map_holds(&mappings->items[index].map, address)
		       ? &mappings->items[index]
		       : NULL;
}

static inline struct smi_mapping *smi_mappings_find(const smi_mappings *mappings, uint64_t address)
{
	return smi_mappings_at(mappings, smi_mappings_search(mappings, address), address);
}

/* Adds a mapping over whatever was there, with its strings pooled and its path decoded. */
int smi_mappings_add(smi_mappings *mappings, const struct selfmon_map *map,
		     struct smi_hashmap *pool);

/* Finds the load bias of a mapping, if its whole image lies there as a loader would lay it out. */
bool smi_mappings_bias(const smi_mappings *mappings, const struct selfmon_map *map,
		       const struct smi_image *image, uint64_t *bias);

/*
 * The address as linked, in a mapping with an image. Without a bias, as for a recorded mapping or
 * a file mapped as data, the offset in the file decides, and fails if it is in no segment.
 */
static inline bool smi_mapping_linked(const struct smi_mapping *mapping, uint64_t address,
				      uint64_t *linked)
{
	const smi_segments *segments = &mapping->image->segments;
	uint64_t offset = address - mapping->map.start + mapping->map.offset;

	*linked = mapping->biased ? address - mapping->bias : offset;
	for (size_t i = 0; !mapping->biased && i < segments->count; i++) {
		if (offset - segments->items[i].offset < segments->items[i].file_size) {
			*linked += segments->items[i].address - segments->items[i].offset;
			return true;
		}
	}
	return mapping->biased;
}

static inline bool smi_maps_share_file(const struct selfmon_map *a, const struct selfmon_map *b)
{
	return a->path == b->path && a->inode == b->inode;
}

#endif
