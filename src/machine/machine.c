/* SPDX-License-Identifier: MIT */
#include "machine/machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int smi_machine_create(struct selfmon_machine **out, pid_t pid, struct selfmon_machine *relative)
{
	struct selfmon_machine *machine;
	struct smi_family *family;

	*out = NULL;
	if (pid < 0)
		return smi_fail(EINVAL, "%d is not a process ID", pid);
	machine = calloc(1, sizeof(*machine));
	family = relative ? relative->family : calloc(1, sizeof(*family));
	if (!machine || !family) {
		free(machine);
		if (!relative)
			free(family);
		return smi_no_memory();
	}
	if (!relative)
		pthread_mutex_init(&family->lock, NULL);
	__atomic_add_fetch(&family->members, 1, __ATOMIC_RELAXED);
	*machine = (struct selfmon_machine){ .family = family, .pid = pid, .kernel_maps = true };
	*out = machine;
	return 0;
}

int selfmon_machine_open_recorded(struct selfmon_machine **out, pid_t pid,
				  struct selfmon_machine *relative)
{
	return smi_machine_create(out, pid, relative);
}

int selfmon_machine_fork(struct selfmon_machine **out, pid_t pid, struct selfmon_machine *parent)
{
	int result = smi_machine_create(out, pid, parent);
	smi_mappings *copy;

	if (result)
		return result;
	copy = &(*out)->mappings;
	smi_machine_lock(parent);
	if (!SMI_RESERVE(copy, parent->mappings.count))
		result = smi_no_memory();
	for (size_t i = 0; !result && i < parent->mappings.count; i++)
		copy->items[copy->count++] = parent->mappings.items[i];
	smi_machine_unlock(parent);
	if (result) {
		selfmon_machine_close(*out);
		*out = NULL;
	}
	return result;
}

int smi_machine_excerpt(struct selfmon_machine **out, struct selfmon_machine *parent,
			uint64_t address)
{
	int result = smi_machine_create(out, parent->pid, parent);
	struct smi_mapping *mapping = NULL;

	if (result || !address)
		return result;
	smi_machine_lock(parent);
	result = SMI_RESERVE(&(*out)->mappings, 1) ? smi_machine_find(parent, address, &mapping)
						   : smi_no_memory();
	if (!result && mapping)
		(*out)->mappings.items[(*out)->mappings.count++] = *mapping;
	smi_machine_unlock(parent);
	if (result) {
		selfmon_machine_close(*out);
		*out = NULL;
	}
	return result;
}

/* Keeps a mapped file open, so that it can still be read after it is deleted. */
static int hold_file(struct selfmon_machine *machine, uint64_t address)
{
	struct smi_mapping *mapping;
	int result = smi_machine_find(machine, address, &mapping), fd;

	if (result || !mapping || !mapping->image || !mapping->image->is_elf ||
	    mapping->image->held.identity)
		return result;
	fd = smi_image_open(mapping->image);
	if (fd >= 0)
		close(fd);
	return 0;
}

int selfmon_machine_add_map(struct selfmon_machine *machine, const struct selfmon_map *map)
{
	int result;

	if (machine->live)
		return smi_fail(EINVAL,
				"a live machine reads its own mappings; open a recorded one");
	if (map->start >= map->end || !map->path)
		return smi_fail(EINVAL,
				"the mapping %" PRIx64 "-%" PRIx64 " is empty or has no path",
				map->start, map->end);
	smi_machine_lock(machine);
	result = smi_mappings_add(&machine->mappings, map, smi_machine_pool(machine));
	if (!result && (map->protection & PROT_EXEC))
		result = hold_file(machine, map->start);
	smi_machine_unlock(machine);
	return result;
}

void selfmon_machine_clear(struct selfmon_machine *machine)
{
	smi_machine_lock(machine);
	machine->mappings.count = 0;
	smi_jit_clear(&machine->jit);
	smi_machine_unlock(machine);
}

int selfmon_machine_refresh(struct selfmon_machine *machine)
{
	int result;

	smi_machine_lock(machine);
	smi_kernel_unload(&machine->family->kernel);
	machine->jit.recheck = (struct smi_recheck){ 0 };
	result = machine->live ? smi_live_reread(machine) : 0;
	smi_machine_unlock(machine);
	return result;
}

void selfmon_machine_close(struct selfmon_machine *machine)
{
	struct smi_family *family;

	if (!machine)
		return;
	family = machine->family;
	smi_descriptor_close(&machine->directory);
	smi_descriptor_close(&machine->maps);
	smi_jit_clear(&machine->jit);
	smi_mappings_free(&machine->mappings);
	free(machine);
	if (__atomic_sub_fetch(&family->members, 1, __ATOMIC_ACQ_REL))
		return;
	smi_kernel_unload(&family->kernel);
	smi_kernel_unload(&family->guest);
	smi_images_free(&family->images);
	pthread_mutex_destroy(&family->lock);
	free(family);
}

static int list_user_maps(struct selfmon_machine *machine, smi_maps *maps)
{
	int result = machine->live ? smi_live_reread(machine) : 0;
	struct smi_image *image = NULL;

	if (result && !machine->ended)
		return result;
	if (!SMI_RESERVE(maps, machine->mappings.count))
		return smi_no_memory();
	for (size_t i = 0; i < machine->mappings.count; i++) {
		const struct smi_mapping *mapping = &machine->mappings.items[i];

		if (mapping->attached)
			image = mapping->image;
		else if ((!i || !smi_maps_share_file(&mapping->map, &mapping[-1].map)) &&
			 smi_machine_image(machine, &mapping->map, &image))
			return -ENOMEM;
		maps->items[i] = mapping->map;
		if (image)
			maps->items[i].build_id = image->build_id;
		maps->count++;
	}
	return 0;
}

static int list_kernel_maps(struct selfmon_machine *machine, smi_maps *maps)
{
	return machine->kernel_maps ? smi_kernel_describe(maps, smi_machine_pool(machine)) : 0;
}

/* The visitor sees a copy, without the lock, so that it may call back. */
static int walk(struct selfmon_machine *machine, int (*list)(struct selfmon_machine *, smi_maps *),
		selfmon_map_visitor *visit, void *context)
{
	smi_maps maps = { 0 };
	int result;

	smi_machine_lock(machine);
	result = list(machine, &maps);
	smi_machine_unlock(machine);
	for (size_t i = 0; !result && i < maps.count; i++)
		result = visit(&maps.items[i], context);
	free(maps.items);
	return result;
}

int selfmon_machine_for_each_map(struct selfmon_machine *machine, selfmon_map_visitor *visit,
				 void *context)
{
	return walk(machine, list_user_maps, visit, context);
}

int selfmon_machine_for_each_kernel_map(struct selfmon_machine *machine, selfmon_map_visitor *visit,
					void *context)
{
	return walk(machine, list_kernel_maps, visit, context);
}
