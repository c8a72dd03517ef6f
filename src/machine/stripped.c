/* SPDX-License-Identifier: MIT */
/* libdw gives the bounds of a rule and not of its function, so this reads .eh_frame_hdr itself. */
#include <dwarf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "machine/image.h"
#include "machine/stripped.h"

enum {
	MOST_FUNCTIONS = 1 << 24
};

/* The section's layout with the encodings that every linker chooses. */
struct index_header {
	uint8_t version, pointer_encoding, count_encoding, table_encoding;
	int32_t eh_frame;
	uint32_t count;
};

/* Both are relative to the header. */
struct index_row {
	int32_t start, entry;
};

struct frame_entry {
	uint32_t length, common;
	int32_t start; /* relative to this field */
	uint32_t size;
};

struct smi_bounds {
	struct smi_image *image;
	uint64_t base; /* the header's address */
	struct index_row *rows;
	uint32_t *sizes; /* by row; 0 until it has been read */
	size_t count;
};

static bool read_at(const struct smi_bounds *bounds, int fd, uint64_t address, void *buffer,
		    size_t size)
{
	uint64_t offset;

	return smi_segments_find(&bounds->image->segments, address, &offset) &&
	       pread(fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

static void read_index(struct smi_bounds *bounds, int fd, const GElf_Phdr *segment)
{
	struct index_header header;

	bounds->base = segment->p_vaddr;
	if (!read_at(bounds, fd, bounds->base, &header, sizeof(header)) || header.version != 1 ||
	    header.pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) || !header.count ||
	    header.count > MOST_FUNCTIONS ||
	    header.count > segment->p_filesz / sizeof(*bounds->rows))
		return;
	bounds->rows = calloc(header.count, sizeof(*bounds->rows));
	bounds->sizes = calloc(header.count, sizeof(*bounds->sizes));
	if (bounds->rows && bounds->sizes &&
	    read_at(bounds, fd, bounds->base + sizeof(header), bounds->rows,
		    header.count * sizeof(*bounds->rows)))
		bounds->count = header.count;
}

static void load(struct smi_bounds *bounds)
{
	struct smi_elf elf;
	GElf_Phdr segment;

	if (smi_image_open_elf(bounds->image, &elf))
		return;
	for (int i = 0; gelf_getphdr(elf.elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME) {
			read_index(bounds, elf.fd, &segment);
			break;
		}
	smi_elf_close(&elf);
}

static uint64_t moved(uint64_t address, int32_t distance)
{
	return address + (uint64_t)(int64_t)distance;
}

/* An entry in another encoding does not repeat its row's start, and is left alone. */
static uint32_t size_of(struct smi_bounds *bounds, size_t row)
{
	uint64_t address = moved(bounds->base, bounds->rows[row].entry);
	struct frame_entry entry;
	int fd;

	if (bounds->sizes[row])
		return bounds->sizes[row];
	fd = smi_image_open(bounds->image);
	if (fd < 0)
		return 0;
	if (read_at(bounds, fd, address, &entry, sizeof(entry)) &&
	    moved(address + offsetof(struct frame_entry, start), entry.start) ==
		    moved(bounds->base, bounds->rows[row].start))
		bounds->sizes[row] = entry.size;
	close(fd);
	return bounds->sizes[row];
}

/* How many rows start at or below an address. */
static size_t rows_up_to(const struct smi_bounds *bounds, uint64_t address)
{
	size_t low = 0, high = bounds->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (moved(bounds->base, bounds->rows[middle].start) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns NULL only when memory has run out. */
static struct smi_bounds *bounds_of(struct smi_image *image)
{
	if (!image->bounds && (image->bounds = calloc(1, sizeof(*image->bounds)))) {
		image->bounds->image = image;
		load(image->bounds);
	}
	return image->bounds;
}

bool smi_image_begins_function(struct smi_image *image, uint64_t after, uint64_t last)
{
	const struct smi_bounds *bounds = bounds_of(image);

	return bounds && rows_up_to(bounds, after) < rows_up_to(bounds, last);
}

int smi_stripped_name(struct selfmon_location *location)
{
	struct smi_image *image = location->internal;
	char name[NAME_MAX + sizeof("[+0x0123456789abcdef]")];
	struct smi_bounds *bounds;
	uint64_t start;
	size_t row;

	if (location->naming != SELFMON_NO_SYMBOL || location->mode != SELFMON_CPU_USER || !image ||
	    !image->is_elf)
		return 0;
	bounds = bounds_of(image);
	if (!bounds)
		return smi_no_memory();
	row = rows_up_to(bounds, location->module_address);
	if (!row--)
		return 0;
	start = moved(bounds->base, bounds->rows[row].start);
	if (location->module_address - start >= size_of(bounds, row))
		return 0;
	snprintf(name, sizeof(name), "[%.*s+%#" PRIx64 "]", NAME_MAX, basename(location->module),
		 start);
	location->symbol = smi_intern(&image->images->pool, name);
	location->symbol_offset = location->module_address - start;
	location->symbol_size = bounds->sizes[row];
	return location->symbol ? 0 : smi_no_memory();
}

void smi_bounds_free(struct smi_bounds *bounds)
{
	if (!bounds)
		return;
	free(bounds->rows);
	free(bounds->sizes);
	free(bounds);
}
