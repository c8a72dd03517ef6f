/* SPDX-License-Identifier: MIT */
/* Loads an image's symbols and debug information, from its own file and its debug file. */

#include "machine/image.h"

enum {
	COMPRESSED_BY_ZSTD = 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
};

static int add_own(const struct smi_image *image, const struct smi_elf *own,
		   struct smi_symbols *symbols)
{
	int result = smi_elf_add_symbols(own, SHT_DYNSYM, symbols);

	if (!result || result == -ENOEXEC)
		result = smi_elf_add_dynamic_symbols(own, &image->segments, image->copy_bias,
						     symbols);
	return result < 0 ? result : 0;
}

static int add_all(struct smi_image *image, const struct smi_elf *own)
{
	int full = smi_elf_add_symbols(own, SHT_SYMTAB, &image->symbols), dynamic;
	struct smi_elf debug;

	if (!full && smi_find_debug_file(image, own, &debug)) {
		full = smi_elf_add_symbols(&debug, SHT_SYMTAB, &image->symbols);
		smi_elf_close(&debug);
	}
	image->stripped = !full;
	if (!full && smi_elf_add_mini_symbols(own, &image->symbols))
		return -ENOMEM;
	/* Selective stripping can leave a full table without the exported symbols. */
	dynamic = add_own(image, own, &image->symbols);
	smi_symbols_sort(&image->symbols);
	smi_symbols_bound_labels(&image->symbols);
	if (smi_symbols_finish(&image->symbols))
		return -ENOMEM;
	if (full == -ENOEXEC || dynamic == -ENOEXEC)
		return smi_fail(ENOEXEC, "%s is damaged: its symbol table is invalid",
				image->origin.path);
	return full < 0 ? full : dynamic;
}

static int add_stubs(struct smi_image *image, const struct smi_elf *own)
{
	int result = smi_elf_add_stubs(own, &image->symbols, &image->stubs);

	return result ? result : smi_symbols_finish(&image->stubs);
}

static void load(struct smi_image *image, bool *loaded,
		 int (*add)(struct smi_image *, const struct smi_elf *))
{
	struct smi_elf own;

	*loaded = true;
	if (!image->is_elf)
		return;
	if ((smi_image_open_elf(image, &own) || add(image, &own)) && !image->problem)
		image->problem = smi_intern_error(&image->images->pool);
	smi_elf_close(&own);
}

struct smi_symbol *smi_image_symbol(struct smi_image *image, uint64_t address,
				    const struct smi_symbols **table)
{
	struct smi_symbol *symbol;

	if (SMI_UNLIKELY(!image->symbols_loaded && image->found))
		load(image, &image->symbols_loaded, add_all);
	*table = &image->symbols;
	symbol = smi_symbols_find(*table, address);
	/* What follows a symbol without a size may be a function whose own was stripped. */
	if (SMI_LIKELY(symbol) &&
	    (SMI_LIKELY(symbol->size) || !smi_image_begins_function(image, symbol->start, address)))
		return symbol;
	if (!image->stubs_loaded && image->found)
		load(image, &image->stubs_loaded, add_stubs);
	*table = &image->stubs;
	return smi_symbols_find(*table, address);
}

static bool has_dwarf(const struct smi_elf *file)
{
	GElf_Shdr header;

	return smi_elf_section(file, ".debug_info", &header) ||
	       smi_elf_section(file, ".zdebug_info", &header);
}

/* Opens the image's own file if it has debug information or no debug file, and else the latter. */
static int open_dwarf_file(struct smi_image *image, struct smi_elf *file)
{
	struct smi_elf own;
	int result = smi_image_open_elf(image, &own);

	if (!result && !has_dwarf(&own) && smi_find_debug_file(image, &own, file))
		smi_elf_close(&own);
	else
		*file = own;
	return result;
}

bool smi_image_has_debug_frame(struct smi_image *image)
{
	struct smi_elf file;
	GElf_Shdr header;

	if (!image->debug_frame_sought && !open_dwarf_file(image, &file)) {
		image->has_debug_frame = smi_elf_section(&file, ".debug_frame", &header);
		smi_elf_close(&file);
	}
	image->debug_frame_sought = true;
	return image->has_debug_frame;
}

/* libdw 0.188 reads past the end of a table of strings whose last one is not ended. */
static bool strings_are_ended(const struct smi_elf *file)
{
	static const char *const tables[] = { ".debug_str", ".debug_line_str", ".zdebug_str",
					      ".zdebug_line_str" };
	GElf_Shdr header;

	for (size_t i = 0; i < SMI_LENGTH(tables); i++) {
		const Elf_Data *data = elf_getdata(smi_elf_section(file, tables[i], &header), NULL);

		if (data && data->d_buf && data->d_size &&
		    ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

/*
 * libdw reads and inflates every debug section at once, so those that serve only debuggers are
 * marked empty in our copy of the headers. Unlike libdwfl, libdw never asks debuginfod.
 */
static Dwarf *begin_dwarf(const struct smi_elf *file)
{
	static const char *const unused[] = {
		".debug_loc",     ".debug_loclists", ".debug_macro",
		".debug_macinfo", ".debug_pubnames", ".debug_aranges"
	};
	GElf_Shdr header;
	Dwarf *dwarf;

	for (size_t i = 0; i < SMI_LENGTH(unused); i++) {
		Elf_Scn *section = smi_elf_section(file, unused[i], &header);

		header.sh_type = SHT_NOBITS;
		if (section)
			gelf_update_shdr(section, &header);
	}
	dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (dwarf && strings_are_ended(file))
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}

/* libdw inflates the sections that it can, and passes over the others without a word. */
static const char *find_debug_problem(const struct smi_image *image)
{
	static const char *const needed[] = { ".debug_info", ".debug_abbrev", ".debug_line",
					      ".debug_str" };
	GElf_Shdr header;
	GElf_Chdr packing;

	for (size_t i = 0; i < SMI_LENGTH(needed); i++) {
		Elf_Scn *section = smi_elf_section(&image->dwarf_file, needed[i], &header);

		if (section && header.sh_flags & SHF_COMPRESSED &&
		    gelf_getchdr(section, &packing) && packing.ch_type == COMPRESSED_BY_ZSTD)
			return "the debug sections are compressed with zstd, which this libdw "
			       "cannot read; link with --compress-debug-sections=zlib";
	}
	return !image->dwarf && has_dwarf(&image->dwarf_file)
		       ? "libdw cannot read the debug sections, which may be damaged"
		       : NULL;
}

Dwarf *smi_image_dwarf(struct smi_image *image)
{
	if (image->dwarf_loaded || !image->is_elf)
		return image->dwarf;
	image->dwarf_loaded = true;
	if (open_dwarf_file(image, &image->dwarf_file))
		return NULL;
	image->dwarf = begin_dwarf(&image->dwarf_file);
	image->debug_problem = find_debug_problem(image);
	if (image->dwarf)
		smi_elf_hide_discarded(&image->dwarf_file);
	if (image->dwarf && smi_find_shared_debug_file(image, &image->shared_file)) {
		image->shared_dwarf = begin_dwarf(&image->shared_file);
		dwarf_setalt(image->dwarf, image->shared_dwarf);
	}
	smi_elf_release_fd(&image->shared_file);
	smi_elf_release_fd(&image->dwarf_file);
	return image->dwarf;
}
