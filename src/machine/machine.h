/* SPDX-License-Identifier: MIT */
/* The inside of a machine. One lock guards a family and all its machines. */
#ifndef SMI_MACHINE_MACHINE_H
#define SMI_MACHINE_MACHINE_H

#include <pthread.h>

#include <selfmon/machine.h>

#include "base/descriptor.h"
#include "machine/jit.h"
#include "machine/kept.h"
#include "machine/kernel.h"
#include "machine/mappings.h"
#include "machine/stripped.h"

struct smi_family {
	pthread_mutex_t lock;
	unsigned members;
	struct smi_images images;
	struct smi_kernel kernel, guest;
};

struct selfmon_machine {
	struct smi_family *family;
	pid_t pid;
	bool kernel_maps;
	smi_mappings mappings;
	size_t recent; /* the index of the mapping found last */
	struct smi_jit jit;

	/*
	 * These are for a live machine. Its open directory in /proc stays with the process even if
	 * the pid is reused.
	 */
	bool live, ended;
	struct smi_descriptor directory, maps;
	struct smi_recheck recheck;
	uint64_t reread_epoch;
};

static inline void smi_machine_lock(const struct selfmon_machine *machine)
{
	pthread_mutex_lock(&machine->family->lock);
}

static inline void smi_machine_unlock(const struct selfmon_machine *machine)
{
	pthread_mutex_unlock(&machine->family->lock);
}

static inline struct smi_hashmap *smi_machine_pool(const struct selfmon_machine *machine)
{
	return &machine->family->images.pool;
}

/* The pid, while it still stands for this machine's process; else 0. */
static inline pid_t smi_machine_pid(const struct selfmon_machine *machine)
{
	return machine->ended ? 0 : machine->pid;
}

int smi_machine_create(struct selfmon_machine **out, pid_t pid, struct selfmon_machine *relative);

/* Does what selfmon_machine_open_live() does, in the family of relative unless that is NULL. */
SMI_SHARED int smi_machine_open_live(struct selfmon_machine **out, pid_t pid, bool kernel_maps,
				     struct selfmon_machine *relative);

/* Does what selfmon_machine_fork() does, with only the mapping at an address, if there is one. */
int smi_machine_excerpt(struct selfmon_machine **out, struct selfmon_machine *parent,
			uint64_t address);

/*
 * Says why the debug information of a location's module is of no use or lacks a part, as far as it
 * has been read; or returns NULL.
 */
SMI_SHARED const char *smi_machine_debug_problem(struct selfmon_machine *machine,
						 const struct selfmon_location *location);

/* Reads a live machine's mappings again, but keeps the kernel's symbols. */
int smi_machine_reread_maps(struct selfmon_machine *machine);

/*
 * Gives the module at an address, with its symbols loaded, or NULL if no file is mapped there. It
 * lasts as long as the family.
 */
SMI_SHARED int smi_machine_module(struct selfmon_machine *machine, uint64_t address,
				  struct smi_image **image);

/* The rest need the lock. */

/* Reads a live machine's mappings. On failure the old ones stay. */
int smi_live_reread(struct selfmon_machine *machine);

/* Checks the mapping at an address, or the lack of one, and returns what is there now. */
struct smi_mapping *smi_live_check(struct selfmon_machine *machine, uint64_t address,
				   struct smi_mapping *mapping);

/* Finds a mapping's image, which is NULL for anonymous memory. */
int smi_machine_image(struct selfmon_machine *machine, const struct selfmon_map *map,
		      struct smi_image **image);
int smi_machine_attach(struct selfmon_machine *machine, struct smi_mapping *mapping);

/*
 * Sets found to the attached mapping at a user address, or NULL. It is valid until the next call.
 */
static inline int smi_machine_find(struct selfmon_machine *machine, uint64_t address,
				   struct smi_mapping **found)
{
	smi_mappings *all = &machine->mappings;
	struct smi_mapping *mapping;

	if (machine->recent >= all->count ||
	    !smi_map_holds(&all->items[machine->recent].map, address))
		machine->recent = smi_mappings_search(all, address);
	mapping = smi_mappings_at(all, machine->recent, address);
	if (machine->live && !machine->ended) {
		uint64_t epoch = smi_recheck_epoch(&machine->recheck);

		if (SMI_UNLIKELY(!mapping || mapping->checked != epoch))
			mapping = smi_live_check(machine, address, mapping);
	}
	*found = mapping;
	return mapping && SMI_UNLIKELY(!mapping->attached) ? smi_machine_attach(machine, mapping)
							   : 0;
}
/* The upper half is the kernel's, but for x86's [vsyscall] page. */
static inline bool smi_machine_is_kernel(const struct selfmon_machine *machine, uint64_t address)
{
	return address >> 63 && !smi_mappings_find(&machine->mappings, address);
}

/* Reads the file behind a mapping. Returns the number of bytes, or a negative errno. */
ssize_t smi_mapping_read(const struct smi_mapping *mapping, uint64_t address, void *buffer,
			 size_t size);

/* The instruction set of this CPU's 64-bit or 32-bit code. */
enum selfmon_isa smi_native_isa(bool is_64bit);

/* Takes the lock itself. */
ssize_t smi_machine_fetch(struct selfmon_machine *machine, uint64_t address, void *buffer,
			  size_t size, unsigned *elf_machine, bool *is_64bit);

#endif
