/* SPDX-License-Identifier: MIT */
#include "machine/parse.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/number.h"

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static bool blanks(char **at)
{
	const char *start = *at;

	while (is_blank(**at))
		++*at;
	return *at != start;
}

static bool literal(char **at, char c)
{
	if (**at != c)
		return false;
	++*at;
	return true;
}

static inline bool number(char **at, unsigned base, uint64_t *value)
{
	size_t length = smi_scan_number(*at, base, value);

	*at += length;
	return length;
}

/* Cuts off the next word and the blanks after it. At the end of the line the word is empty. */
static char *word(char **at)
{
	char *start = *at, *end = start + strcspn(start, " \t\r");

	*at = end;
	blanks(at);
	*end = '\0';
	return start;
}

/* A file that has been through an editor may be indented, or start with a byte order mark. */
static char *first_field(char *line)
{
	if (!strncmp(line, "\xef\xbb\xbf", 3))
		line += 3;
	blanks(&line);
	return line;
}

bool smi_parse_map(char *line, struct selfmon_map *map)
{
	uint64_t major, minor;
	const char *flags;

	*map = (struct selfmon_map){ .build_id = "" };
	if (!number(&line, 16, &map->start) || !literal(&line, '-') ||
	    !number(&line, 16, &map->end) || !blanks(&line) || map->start >= map->end)
		return false;
	flags = word(&line);
	if (strlen(flags) != 4 || !number(&line, 16, &map->offset) || !blanks(&line) ||
	    !number(&line, 16, &major) || !literal(&line, ':') || !number(&line, 16, &minor) ||
	    !blanks(&line) || !number(&line, 10, &map->inode) || (!blanks(&line) && *line) ||
	    (major | minor) > UINT32_MAX)
		return false;
	map->major = (uint32_t)major;
	map->minor = (uint32_t)minor;
	map->protection = (flags[0] == 'r' ? PROT_READ : 0U) | (flags[1] == 'w' ? PROT_WRITE : 0U) |
			  (flags[2] == 'x' ? PROT_EXEC : 0U);
	map->shared = flags[3] == 's';
	map->path = line;
	return true;
}

bool smi_parse_kallsym(char *line, struct smi_kallsym *symbol)
{
	const char *type;

	line = first_field(line);
	if (!number(&line, 16, &symbol->address) || !blanks(&line))
		return false;
	type = word(&line);
	symbol->type = *type;
	symbol->name = word(&line);
	symbol->module = *line == '[' ? word(&line) : NULL;
	return *symbol->name && !type[1];
}

bool smi_parse_module(char *line, struct smi_named_range *module)
{
	module->name = word(&line);
	if (!*module->name || strchr(module->name, '/') || !number(&line, 10, &module->size) ||
	    !blanks(&line))
		return false;
	/* The use count, the users and the state. */
	for (int i = 0; i < 3; i++)
		word(&line);
	return number(&line, 16, &module->start) && (!*line || blanks(&line)) &&
	       module->size <= UINT64_MAX - module->start;
}

bool smi_parse_jit(char *line, struct smi_named_range *code)
{
	char *end;

	line = first_field(line);
	if (!number(&line, 16, &code->start) || !blanks(&line) || !number(&line, 16, &code->size) ||
	    !blanks(&line))
		return false;
	for (end = line + strlen(line); end > line && is_blank(end[-1]);)
		*--end = '\0';
	code->name = line;
	return *line && code->size <= UINT64_MAX - code->start;
}

static uint64_t padded(uint64_t size)
{
	return (size + 3) & ~(uint64_t)3;
}

size_t smi_parse_build_id(const uint8_t *notes, size_t size, const uint8_t **id)
{
	Elf64_Nhdr note;

	for (uint64_t at = 0; at + sizeof(note) <= size; at += padded(note.n_descsz)) {
		const uint8_t *name = notes + at + sizeof(note);

		memcpy(&note, notes + at, sizeof(note));
		at += sizeof(note) + padded(note.n_namesz);
		if (at + note.n_descsz > size)
			return 0;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			*id = notes + at;
			return note.n_descsz;
		}
	}
	return 0;
}

char *smi_hex(const uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	char *text = calloc(size + 1, 2);

	for (size_t i = 0; text && i < size; i++) {
		text[2 * i] = digits[bytes[i] >> 4];
		text[2 * i + 1] = digits[bytes[i] & 15];
	}
	return text;
}
