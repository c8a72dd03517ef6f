/* SPDX-License-Identifier: MIT */
/* Reads symbols from sections, or through the dynamic segment where there are none. */
#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine/elf_file.h"

/* Without a size, a symbol of no type marks a boundary ("_end", "$x") unless it labels code. */
static bool names_something(const struct smi_elf *file, const GElf_Sym *symbol, const char *name)
{
	GElf_Shdr section;

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || !*name)
		return false;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
		return true;
	case STT_OBJECT:
		return symbol->st_size;
	case STT_NOTYPE:
		return symbol->st_size ||
		       (*name != '$' && *name != '.' &&
			gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) &&
			(section.sh_flags & SHF_EXECINSTR) &&
			symbol->st_value - section.sh_addr < section.sh_size);
	default:
		return false;
	}
}

static uint8_t binding_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
		return SMI_LOCAL;
	return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? SMI_WEAK : SMI_GLOBAL;
}

/* Code without a size may run to the end of its section. PLT stubs have their own names. */
static uint32_t reach_of(const struct smi_elf *file, const GElf_Sym *symbol)
{
	GElf_Shdr section;
	const char *name;
	size_t names;

	if (symbol->st_size || !gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    symbol->st_value - section.sh_addr >= section.sh_size ||
	    elf_getshdrstrndx(file->elf, &names))
		return 0;
	name = elf_strptr(file->elf, names, section.sh_name);
	if (!name || !strncmp(name, ".plt", 4) || !strcmp(name, ".iplt"))
		return 0;
	return (uint32_t)smi_least(section.sh_addr + section.sh_size - symbol->st_value,
				   UINT32_MAX);
}

/* Only in a full table does the next symbol show where one without a size ends. */
static int add_table(const struct smi_elf *file, Elf_Data *table, const Elf_Data *names, bool full,
		     struct smi_symbols *symbols)
{
	GElf_Sym entry;

	if (!table || !names || !names->d_buf || !names->d_size ||
	    ((const char *)names->d_buf)[names->d_size - 1])
		return -ENOEXEC;
	for (int i = 0; gelf_getsym(table, i, &entry); i++) {
		struct smi_symbol symbol = { .start = entry.st_value,
					     .size = entry.st_size,
					     .binding = binding_of(&entry) };
		const char *name;

		if (entry.st_name >= names->d_size)
			continue;
		name = (const char *)names->d_buf + entry.st_name;
		symbol.reach = full ? reach_of(file, &entry) : 0;
		symbol.resolver = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC;
		symbol.function = symbol.resolver || GELF_ST_TYPE(entry.st_info) == STT_FUNC;
		/* A version, as in "memcpy@@GLIBC_2.14", is no part of the name. */
		if (names_something(file, &entry, name) &&
		    smi_symbols_add(symbols, symbol, name,
				    (size_t)(strchrnul(name + 1, '@') - name)))
			return -ENOMEM;
	}
	return 0;
}

int smi_elf_add_symbols(const struct smi_elf *file, unsigned type, struct smi_symbols *symbols)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		int result;

		if (!gelf_getshdr(section, &header) || header.sh_type != type)
			continue;
		result = add_table(file, elf_getdata(section, NULL),
				   elf_getdata(elf_getscn(file->elf, header.sh_link), NULL),
				   type == SHT_SYMTAB, symbols);
		return result ? result : 1;
	}
	return 0;
}

/* The section holds an ELF file in xz's format, which libdw inflates if it has a descriptor. */
int smi_elf_add_mini_symbols(const struct smi_elf *file, struct smi_symbols *symbols)
{
	GElf_Shdr header;
	const Elf_Data *packed =
		elf_getdata(smi_elf_section(file, ".gnu_debugdata", &header), NULL);
	struct smi_elf inner = { .fd = packed ? memfd_create("selfmon-symbols", MFD_CLOEXEC) : -1 };
	int result = 0;

	if (inner.fd < 0)
		return 0;
	if (write(inner.fd, packed->d_buf, packed->d_size) == (ssize_t)packed->d_size)
		inner.elf = dwelf_elf_begin(inner.fd);
	if (elf_kind(inner.elf) == ELF_K_ELF)
		result = smi_elf_add_symbols(&inner, SHT_SYMTAB, symbols);
	elf_end(inner.elf);
	close(inner.fd);
	return result == -ENOMEM ? result : 0;
}

struct dynamic {
	const struct smi_elf *file;
	const smi_segments *segments;
	uint64_t bias;
	uint64_t table, names, names_size, hash, gnu_hash;
};

/* In a copy of memory, the dynamic linker may have added the load bias to the addresses. */
static Elf_Data *chunk(const struct dynamic *dynamic, uint64_t address, uint64_t size,
		       Elf_Type type)
{
	uint64_t offset;

	if (!address || (!smi_segments_find(dynamic->segments, address, &offset) &&
			 !smi_segments_find(dynamic->segments, address - dynamic->bias, &offset)))
		return NULL;
	return size && size < INT32_MAX ? elf_getdata_rawchunk(dynamic->file->elf, (int64_t)offset,
							       (size_t)size, type)
					: NULL;
}

static const uint32_t *words(const struct dynamic *dynamic, uint64_t address, uint64_t count)
{
	const Elf_Data *data = chunk(dynamic, address, 4 * count, ELF_T_WORD);

	return data ? data->d_buf : NULL;
}

/* Only the hash tables say how many symbols there are. In GNU's, the last chain ends them. */
static uint64_t count_symbols(const struct dynamic *dynamic)
{
	const uint32_t *header = words(dynamic, dynamic->hash, 2), *buckets, *link;
	uint64_t at, last = 0;

	if (header)
		return header[1];
	header = words(dynamic, dynamic->gnu_hash, 4);
	if (!header)
		return 0;
	at = dynamic->gnu_hash + 16 +
	     gelf_fsize(dynamic->file->elf, ELF_T_ADDR, header[2], EV_CURRENT);
	buckets = words(dynamic, at, header[0]);
	for (uint32_t i = 0; buckets && i < header[0]; i++)
		last = buckets[i] > last ? buckets[i] : last;
	if (last < header[1])
		return 0;
	at += 4 * (header[0] + last - header[1]);
	for (unsigned i = 0; i < 4096 && (link = words(dynamic, at + 4 * (uint64_t)i, 1)); i++)
		if (*link & 1)
			return last + i + 1;
	return 0;
}

static void read_tags(struct dynamic *dynamic, Elf_Data *tags)
{
	GElf_Dyn tag;

	for (int i = 0; tags && gelf_getdyn(tags, i, &tag) && tag.d_tag != DT_NULL; i++) {
		if (tag.d_tag == DT_SYMTAB)
			dynamic->table = tag.d_un.d_ptr;
		else if (tag.d_tag == DT_STRTAB)
			dynamic->names = tag.d_un.d_ptr;
		else if (tag.d_tag == DT_STRSZ)
			dynamic->names_size = tag.d_un.d_val;
		else if (tag.d_tag == DT_HASH)
			dynamic->hash = tag.d_un.d_ptr;
		else if (tag.d_tag == DT_GNU_HASH)
			dynamic->gnu_hash = tag.d_un.d_ptr;
	}
}

int smi_elf_add_dynamic_symbols(const struct smi_elf *file, const smi_segments *segments,
				uint64_t bias, struct smi_symbols *symbols)
{
	struct dynamic dynamic = { .file = file, .segments = segments, .bias = bias };
	GElf_Phdr header;
	uint64_t size;

	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type == PT_DYNAMIC) {
			read_tags(&dynamic,
				  chunk(&dynamic, header.p_vaddr, header.p_filesz, ELF_T_DYN));
			break;
		}
	}
	size = count_symbols(&dynamic) * gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
	if (!size)
		return 0;
	return add_table(file, chunk(&dynamic, dynamic.table, size, ELF_T_SYM),
			 chunk(&dynamic, dynamic.names, dynamic.names_size, ELF_T_BYTE), false,
			 symbols);
}
