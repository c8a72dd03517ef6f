/* SPDX-License-Identifier: MIT */
/* Finding the module, symbol and source line of an address. */
#ifndef SELFMON_LOCATION_H
#define SELFMON_LOCATION_H

#include <selfmon/map.h>

SELFMON_BEGIN_DECLS

/* The values are those of a sample's misc & PERF_RECORD_MISC_CPUMODE_MASK. */
enum selfmon_cpu_mode {
	SELFMON_CPU_UNKNOWN,
	SELFMON_CPU_KERNEL,
	SELFMON_CPU_USER,
	SELFMON_CPU_HYPERVISOR,
	SELFMON_CPU_GUEST_KERNEL,
	SELFMON_CPU_GUEST_USER
};

enum selfmon_naming {
	SELFMON_NAMED,
	SELFMON_NO_SYMBOL,  /* the module is known, but no symbol covers the address */
	SELFMON_UNREADABLE, /* the module's symbols are missing, forbidden or damaged */
	SELFMON_UNMAPPED    /* nothing known lies at the address */
};

/*
 * What lies at an address. Within a family of machines (see <selfmon/map.h>), one module or symbol
 * always has the same pointer, so the pointers can serve as keys. Two symbols with one name have
 * different pointers or different modules.
 */
struct selfmon_location {
	uint64_t address;
	enum selfmon_cpu_mode mode;
	enum selfmon_naming naming;
	const char *reason;   /* why there is no symbol, or "" */
	const char *module;   /* a path or a name in brackets; NULL if unmapped */
	const char *build_id; /* hex, or "" */
	uint64_t map_start, map_end;
	uint64_t file_offset;
	uint64_t module_address;  /* the address in the file, as addr2line and objdump use it */
	const char *symbol;       /* demangled; NULL if there is no symbol */
	const char *linkage_name; /* as in the symbol table; NULL if there is no symbol */
	uint64_t symbol_offset, symbol_size;
	void *internal;
	uint64_t reserved[2];
};

struct selfmon_source {
	const char *function; /* demangled, or NULL */
	const char *file;     /* or NULL; one pointer for each path in a family */
	unsigned line;        /* or 0 */
	bool inlined;         /* this function was inlined into the next frame's */
	uint64_t reserved[3];
};

/* Returns "unknown", "kernel", "user", "hypervisor", "guest-kernel" or "guest-user". */
SELFMON_API const char *selfmon_cpu_mode_name(enum selfmon_cpu_mode mode);

/*
 * Finds what lies at a user or kernel address; the address chooses which. An address without a
 * name is no failure: the location gives the reason.
 */
SELFMON_API int selfmon_machine_resolve(struct selfmon_machine *machine, uint64_t address,
					struct selfmon_location *location);

/*
 * Does the same for a sample, whose mode says where to look. Hypervisor and guest addresses are
 * never looked up in the host's maps. With SELFMON_CPU_UNKNOWN the address decides.
 */
SELFMON_API int selfmon_machine_resolve_sample(struct selfmon_machine *machine,
					       enum selfmon_cpu_mode mode, uint64_t address,
					       struct selfmon_location *location);

/*
 * Stores up to max source frames of a location from this machine's family: the innermost inlined
 * function first, then each caller with the line of its call. Returns how many were stored, which
 * is 0 without debug information.
 */
SELFMON_API int selfmon_machine_source(struct selfmon_machine *machine,
				       const struct selfmon_location *location,
				       struct selfmon_source *frames, size_t max);

/* Gives the family a copy of a guest's /proc/kallsyms, with which to name its kernel addresses. */
SELFMON_API int selfmon_machine_set_guest_kallsyms(struct selfmon_machine *machine,
						   const char *path);

/*
 * Gives the family a vmlinux, for kernel code and lines, where it is not in a usual place. Fails
 * with -ESTALE unless it has the running kernel's build ID.
 */
SELFMON_API int selfmon_machine_set_vmlinux(struct selfmon_machine *machine, const char *path);

SELFMON_END_DECLS

#endif
