/* SPDX-License-Identifier: MIT */
/* An open ELF file, its loadable segments and its symbols. */
#ifndef SMI_MACHINE_ELF_FILE_H
#define SMI_MACHINE_ELF_FILE_H

#include <gelf.h>
#include <sys/stat.h>

#include "machine/symbols.h"

/* Files are read, never mapped: a mapped file that someone truncates would raise SIGBUS. */
struct smi_elf {
	Elf *elf;
	int fd;
	GElf_Ehdr header;
};

struct smi_segment {
	uint64_t address, offset, file_size, memory_size;
};

typedef SMI_ARRAY(struct smi_segment) smi_segments;

/*
 * Opens a path only if it is a regular file, as opening a device or a FIFO has effects. Returns a
 * descriptor or a negative errno, and leaves the last error alone. flags may be O_NOFOLLOW.
 */
int smi_open_regular(int directory, const char *path, int flags, struct stat *info);

static inline bool smi_same_version(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* Takes over fd, also on failure. path is for messages. Fails with -ENOEXEC. */
int smi_elf_open(struct smi_elf *file, int fd, const char *path);

/* Closes the descriptor. What has been read so far stays valid until smi_elf_close(). */
void smi_elf_release_fd(struct smi_elf *file);

/* Takes a file that is zeroes or failed to open. */
void smi_elf_close(struct smi_elf *file);

/* Fails with -ENOEXEC if the section headers cannot all be read. */
int smi_elf_check_sections(const struct smi_elf *file, const char *path);

/* Returns hex that the caller frees: "" if there is no build ID, NULL without memory. */
char *smi_elf_build_id(const struct smi_elf *file);

bool smi_elf_has_build_id(const struct smi_elf *file, const char *build_id);

/* The same for a descriptor, which stays the caller's. */
bool smi_file_has_build_id(int fd, const char *path, const char *build_id);

int smi_elf_segments(const struct smi_elf *file, smi_segments *segments, const char *path);

/* The segment that holds an address in the file, and the offset there; or NULL. */
const struct smi_segment *smi_segments_find(const smi_segments *segments, uint64_t address,
					    uint64_t *offset);

/* The first section with contents and this name, or NULL. */
Elf_Scn *smi_elf_section(const struct smi_elf *file, const char *name, GElf_Shdr *header);

/* Hides the debug information of discarded code. dwarf_begin_elf() must have read the sections. */
void smi_elf_hide_discarded(const struct smi_elf *file);

/* Adds the symbols of the section of a type. Returns 1, 0 if there is none, or -ENOEXEC. */
int smi_elf_add_symbols(const struct smi_elf *file, unsigned type, struct smi_symbols *symbols);

/* Adds the symbols of MiniDebugInfo, if it is there and readable. Fails only without memory. */
int smi_elf_add_mini_symbols(const struct smi_elf *file, struct smi_symbols *symbols);

/* Adds the dynamic symbols of a file without section headers. It may be a copy of memory. */
int smi_elf_add_dynamic_symbols(const struct smi_elf *file, const smi_segments *segments,
				uint64_t bias, struct smi_symbols *symbols);

/* Adds to found a symbol for each PLT stub. The finished symbols name indirect functions. */
int smi_elf_add_stubs(const struct smi_elf *file, const struct smi_symbols *symbols,
		      struct smi_symbols *found);

#endif
