/* SPDX-License-Identifier: MIT */
/*
 * Names PLT stubs. Linkers lay them out in many ways, so each stub is read to find the slot that
 * it jumps through, and is named after the relocation that fills that slot.
 */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "machine/elf_file.h"

struct slot {
	const char *name;  /* NULL for an indirect function */
	uint64_t resolver; /* of an indirect function */
};

struct stubs {
	const struct smi_elf *file;
	const struct smi_symbols *symbols;
	struct smi_symbols *found;
	struct smi_hashmap slots; /* by address */
	uint64_t got;             /* what %ebx points at on i386 */
};

static bool fills_slot(unsigned machine, uint64_t type)
{
	if (machine == EM_AARCH64)
		return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_IRELATIVE;
	/* i386 shares the first two numbers. */
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
	       (machine == EM_X86_64 && type == R_X86_64_IRELATIVE);
}

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *entry)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, entry);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*entry = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static int read_slots(struct stubs *stubs, Elf_Data *relocations, Elf_Scn *table)
{
	GElf_Shdr header;
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; relocations && get_relocation(relocations, i, &entry); i++) {
		int index = (int)GELF_R_SYM(entry.r_info);
		struct slot *slot;

		if (!fills_slot(stubs->file->header.e_machine, GELF_R_TYPE(entry.r_info)))
			continue;
		slot = calloc(1, sizeof(*slot));
		if (!slot || smi_hashmap_add(&stubs->slots, entry.r_offset, slot)) {
			free(slot);
			return smi_no_memory();
		}
		if (!index)
			slot->resolver = (uint64_t)entry.r_addend;
		else if (gelf_getshdr(table, &header) &&
			 gelf_getsym(elf_getdata(table, NULL), index, &symbol))
			slot->name = elf_strptr(stubs->file->elf, header.sh_link, symbol.st_name);
	}
	return 0;
}

static const char *name_of(const struct stubs *stubs, const struct slot *slot)
{
	const struct smi_symbols *symbols = stubs->symbols;
	const struct smi_symbol *resolver;

	if (slot->name)
		return slot->name;
	resolver = smi_symbols_find(symbols, slot->resolver);
	return resolver && resolver->start == slot->resolver ? smi_symbol_name(symbols, resolver)
							     : NULL;
}

static int add_stub(struct stubs *stubs, uint64_t start, uint64_t size, uint64_t target)
{
	const struct smi_hashed *slot = smi_hashmap_find(&stubs->slots, target, NULL, NULL);
	struct smi_symbol symbol = {
		.start = start, .size = size, .binding = SMI_GLOBAL, .stub = true
	};
	const char *name = slot ? name_of(stubs, slot->value) : NULL;

	return name && *name ? smi_symbols_add(stubs->found, symbol, name, strlen(name)) : 0;
}

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return le32toh(word);
}

/* [endbr] [bnd] jmp *slot, padded to 8 bytes if a two-byte nop follows and else to 16. */
static int scan_x86(struct stubs *stubs, const uint8_t *code, size_t size, uint64_t address)
{
	int result = 0;

	for (size_t at = 0, step; !result && at + 8 <= size; at += step) {
		size_t jump = at + ((word_at(code + at) | 0x01000000) == 0xfb1e0ff3 ? 4 : 0);
		uint64_t target;

		jump += code[jump] == 0xf2;
		step = jump - at < 4 && (code[at + 7] == 0x90 &&
					 (code[at + 6] == 0x66 || jump != at))
			       ? 8
			       : 16;
		if (at + step > size || code[jump] != 0xff)
			continue;
		target = (uint64_t)(int64_t)(int32_t)word_at(code + jump + 2);
		if (code[jump + 1] == 0xa3)
			target = (uint32_t)(target + stubs->got);
		else if (code[jump + 1] != 0x25)
			continue;
		else if (stubs->file->header.e_machine == EM_X86_64)
			target += address + jump + 6;
		result = add_stub(stubs, address + at, step, target);
	}
	return result;
}

/* [bti c] adrp x16, page; ldr x17, [x16, offset]; add; [autia1716] br x17 */
static int scan_arm64(struct stubs *stubs, const uint8_t *code, size_t size, uint64_t address)
{
	int result = 0;

	for (size_t at = 0; !result && at + 16 <= size; at += 4) {
		uint32_t adrp = word_at(code + at), load = word_at(code + at + 4);
		uint64_t pages = (adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3), target;
		size_t start = at && word_at(code + at - 4) == 0xd503245f ? at - 4 : at;
		size_t end = at + (word_at(code + at + 12) == 0xd61f0220 ? 16 : 20);

		if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
			continue;
		pages = (pages ^ 0x100000) - 0x100000;
		target = ((((address + at) >> 12) + pages) << 12) + (load >> 7 & 0x7ff8);
		result = add_stub(stubs, address + start, end - start, target);
	}
	return result;
}

static int scan_section(struct stubs *stubs, const char *name)
{
	GElf_Shdr header;
	const Elf_Data *data = elf_getdata(smi_elf_section(stubs->file, name, &header), NULL);

	if (!data || !data->d_buf)
		return 0;
	return (stubs->file->header.e_machine == EM_AARCH64 ? scan_arm64 : scan_x86)(
		stubs, data->d_buf, data->d_size, header.sh_addr);
}

int smi_elf_add_stubs(const struct smi_elf *file, const struct smi_symbols *symbols,
		      struct smi_symbols *found)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct stubs stubs = { .file = file, .symbols = symbols, .found = found };
	unsigned machine = file->header.e_machine;
	GElf_Shdr header;
	int result = 0;

	if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
		return 0;
	if (smi_elf_section(file, ".got.plt", &header) || smi_elf_section(file, ".got", &header))
		stubs.got = header.sh_addr;
	for (Elf_Scn *section = NULL; !result && (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			result = read_slots(&stubs, elf_getdata(section, NULL),
					    elf_getscn(file->elf, header.sh_link));
	for (size_t i = 0; !result && i < SMI_LENGTH(sections); i++)
		result = scan_section(&stubs, sections[i]);
	smi_hashmap_free(&stubs.slots, free);
	return result;
}
