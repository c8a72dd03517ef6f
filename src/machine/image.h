/* SPDX-License-Identifier: MIT */
/* An image is one version of one mapped file, with all that has been loaded from it. */
#ifndef SMI_MACHINE_IMAGE_H
#define SMI_MACHINE_IMAGE_H

#include <elfutils/libdw.h>

#include "base/descriptor.h"
#include "machine/elf_file.h"

/* The images of a family of machines. Start it zeroed. */
struct smi_images {
	struct smi_hashmap pool;    /* every string that is handed out */
	struct smi_hashmap current; /* the latest image of each file */
	struct smi_image *all;
	unsigned held; /* descriptors that images keep open */
};

struct smi_image {
	struct smi_images *images;
	struct smi_image *next;

	/* A mapping of the file and its process, through which to find it again. */
	struct selfmon_map origin;
	pid_t pid;
	struct smi_descriptor held; /* the file, so that it may be deleted; or none */
	struct stat identity;
	bool young;     /* too new for its time to tell versions apart, so the build ID is used */
	bool in_memory; /* held is a copy of the mappings, loaded at copy_bias */
	uint64_t copy_bias;

	bool found, is_elf;
	const char *problem; /* why symbols are missing, or NULL */
	const char *build_id;
	smi_segments segments;
	uint64_t entry; /* as linked */
	unsigned elf_machine;
	bool is_64bit;

	bool symbols_loaded, stripped, stubs_loaded;
	struct smi_symbols symbols, stubs;

	bool dwarf_loaded, debug_frame_sought, has_debug_frame;
	const char *debug_problem; /* why lines or inlined calls are missing, or NULL */
	struct smi_elf dwarf_file, shared_file;
	Dwarf *dwarf, *shared_dwarf;
	struct smi_lines *lines;
	struct smi_rules *rules;
	struct smi_bounds *bounds; /* of the functions in the unwind table */
};

/*
 * The image of a mapping whose strings are pooled. One whose file cannot be read has a problem.
 * Returns NULL only when memory has run out.
 */
struct smi_image *smi_images_get(struct smi_images *images, pid_t pid,
				 const struct selfmon_map *map);

/* Gives an image whose file was not found a copy of its mappings, and takes over fd. */
void smi_image_adopt(struct smi_image *image, int fd, uint64_t address);
void smi_images_free(struct smi_images *images);

/* Returns a descriptor that the caller closes. Holds the file open from now on, within a limit. */
int smi_image_open(struct smi_image *image);
int smi_image_open_elf(struct smi_image *image, struct smi_elf *file);

/* Whether the file has been overwritten in place. */
bool smi_image_changed(struct smi_image *image);

/* Opens the file behind a mapping, wherever it is now. Sets the last error on failure. */
int smi_find_mapped_file(pid_t pid, const struct selfmon_map *map, struct stat *info);

/* Opens the separate debug file that matches an image's own file. */
bool smi_find_debug_file(const struct smi_image *image, const struct smi_elf *own,
			 struct smi_elf *debug);

/* Opens the file in which dwz has put what the image's dwarf shares with others. */
bool smi_find_shared_debug_file(const struct smi_image *image, struct smi_elf *shared);

/* Loads the symbols on first use. table is set to the one that holds the result. */
struct smi_symbol *smi_image_symbol(struct smi_image *image, uint64_t address,
				    const struct smi_symbols **table);

/* The debug information, in the file itself or beside it; or NULL. */
Dwarf *smi_image_dwarf(struct smi_image *image);

/* Whether that has unwind rules, which is much cheaper to learn than it is to load. */
bool smi_image_has_debug_frame(struct smi_image *image);

/* As selfmon_machine_source(), for an address as linked. */
int smi_image_source(struct smi_image *image, uint64_t address, struct selfmon_source *frames,
		     size_t max);

static inline const char *smi_die_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/*
 * Returns the pooled name of a function or an inlined call, or NULL. known remembers the answers,
 * and owns none of them.
 */
const char *smi_function_name(struct smi_hashmap *pool, struct smi_hashmap *known, Dwarf_Die *die);

/* Whether the unwind table has a function that begins above one address, and not above another. */
bool smi_image_begins_function(struct smi_image *image, uint64_t after, uint64_t last);

void smi_bounds_free(struct smi_bounds *bounds);
void smi_lines_free(struct smi_lines *lines);
void smi_rules_free(struct smi_rules *rules);

/*
 * Whether the frame address, at an address as linked, is a DWARF register plus an offset. Returns
 * -ENOENT if there are no rules.
 */
SMI_SHARED int smi_image_frame_is(struct smi_image *image, uint64_t address, unsigned column,
				  int64_t offset);

#endif
