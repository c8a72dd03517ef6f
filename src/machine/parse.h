/* SPDX-License-Identifier: MIT */
/* Parsers of the kernel's text files, of ELF notes and of perf-PID.map. */
#ifndef SMI_MACHINE_PARSE_H
#define SMI_MACHINE_PARSE_H

#include <selfmon/map.h>

#include "base/file.h"

/* These return false for a malformed line. They cut it up, and their strings point into it. */

/* A line of /proc/PID/maps. The path is left as the kernel spelt it. */
bool smi_parse_map(char *line, struct selfmon_map *map);

struct smi_kallsym {
	uint64_t address;
	char type;
	const char *name;
	const char *module; /* with its brackets, or NULL */
};

bool smi_parse_kallsym(char *line, struct smi_kallsym *symbol);

struct smi_named_range {
	uint64_t start, size;
	const char *name;
};

/* A line of /proc/modules. */
bool smi_parse_module(char *line, struct smi_named_range *module);

/* A line of perf-PID.map. */
bool smi_parse_jit(char *line, struct smi_named_range *code);

/* Finds the GNU build ID among notes in this CPU's byte order. Returns its size, or 0. */
size_t smi_parse_build_id(const uint8_t *notes, size_t size, const uint8_t **id);

/* Returns bytes as hex that the caller frees, or NULL. */
char *smi_hex(const uint8_t *bytes, size_t size);

#endif
