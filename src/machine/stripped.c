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

struct file {
	struct smi_image *image; /* the key */
	bool loaded;
	uint64_t base; /* the header's address */
	struct index_row *rows;
	uint32_t *sizes; /* by row; 0 until it has been read */
	size_t count;
};

static bool read_at(const struct file *file, int fd, uint64_t address, void *buffer, size_t size)
{
	uint64_t offset;

	return smi_segments_find(&file->image->segments, address, &offset) &&
	       pread(fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

static void read_index(struct file *file, int fd, const GElf_Phdr *segment)
{
	struct index_header header;

	file->base = segment->p_vaddr;
	if (!read_at(file, fd, file->base, &header, sizeof(header)) || header.version != 1 ||
	    header.pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) || !header.count ||
	    header.count > MOST_FUNCTIONS || header.count > segment->p_filesz / sizeof(*file->rows))
		return;
	file->rows = calloc(header.count, sizeof(*file->rows));
	file->sizes = calloc(header.count, sizeof(*file->sizes));
	if (file->rows && file->sizes &&
	    read_at(file, fd, file->base + sizeof(header), file->rows,
		    header.count * sizeof(*file->rows)))
		file->count = header.count;
}

static void load(struct file *file)
{
	struct smi_elf elf;
	GElf_Phdr segment;

	file->loaded = true;
	if (smi_image_open_elf(file->image, &elf))
		return;
	for (int i = 0; gelf_getphdr(elf.elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME) {
			read_index(file, elf.fd, &segment);
			break;
		}
	smi_elf_close(&elf);
}

static uint64_t moved(uint64_t address, int32_t distance)
{
	return address + (uint64_t)(int64_t)distance;
}

/* An entry in another encoding does not repeat its row's start, and is left alone. */
static uint32_t size_of(struct file *file, size_t row)
{
	uint64_t address = moved(file->base, file->rows[row].entry);
	struct frame_entry entry;
	int fd;

	if (file->sizes[row])
		return file->sizes[row];
	fd = smi_image_open(file->image);
	if (fd < 0)
		return 0;
	if (read_at(file, fd, address, &entry, sizeof(entry)) &&
	    moved(address + offsetof(struct frame_entry, start), entry.start) ==
		    moved(file->base, file->rows[row].start))
		file->sizes[row] = entry.size;
	close(fd);
	return file->sizes[row];
}

/* How many rows start at or below an address. */
static size_t rows_up_to(const struct file *file, uint64_t address)
{
	size_t low = 0, high = file->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (moved(file->base, file->rows[middle].start) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int smi_stripped_name(struct smi_stripped *stripped, struct selfmon_location *location)
{
	struct smi_image *image = location->internal;
	char name[NAME_MAX + sizeof("[+0x0123456789abcdef]")];
	struct file *file;
	uint64_t start;
	size_t row;

	if (location->naming != SELFMON_NO_SYMBOL || location->mode != SELFMON_CPU_USER || !image ||
	    !image->is_elf)
		return 0;
	file = SMI_KEYED(&stripped->files, &image, struct file);
	if (!file)
		return smi_no_memory();
	if (!file->loaded)
		load(file);
	row = rows_up_to(file, location->module_address);
	if (!row--)
		return 0;
	start = moved(file->base, file->rows[row].start);
	if (location->module_address - start >= size_of(file, row))
		return 0;
	snprintf(name, sizeof(name), "[%.*s+%#" PRIx64 "]", NAME_MAX, basename(location->module),
		 start);
	location->symbol = smi_intern(&stripped->names, name);
	location->symbol_offset = location->module_address - start;
	location->symbol_size = file->sizes[row];
	return location->symbol ? 0 : smi_no_memory();
}

static void free_file(void *value)
{
	struct file *file = value;

	free(file->rows);
	free(file->sizes);
	free(file);
}

void smi_stripped_close(struct smi_stripped *stripped)
{
	smi_hashmap_free(&stripped->files, free_file);
	smi_hashmap_free(&stripped->names, free);
}
