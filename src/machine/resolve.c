/* SPDX-License-Identifier: MIT */
#include <fcntl.h>
#include <unistd.h>

#include "machine/machine.h"

/* loaded is false for a part of the file that is in no segment, and so has no address. */
static int resolve_in_image(struct smi_image *image, bool loaded, struct selfmon_location *location)
{
	const struct smi_symbols *table;
	struct smi_symbol *symbol =
		loaded ? smi_image_symbol(image, location->module_address, &table) : NULL;

	location->module = image->origin.path;
	location->build_id = image->build_id;
	location->internal = loaded ? image : NULL;
	if (SMI_LIKELY(symbol))
		return smi_symbols_name(table, symbol, location->module_address,
					&image->images->pool, location);
	location->naming = image->problem ? SELFMON_UNREADABLE : SELFMON_NO_SYMBOL;
	if (image->problem)
		location->reason = image->problem;
	else if (!loaded || !image->stripped)
		location->reason = "no symbol covers it";
	else if (image->in_memory && *image->origin.path == '/')
		location->reason =
			"the file is out of reach, and memory holds only its exported symbols";
	else
		location->reason = "the file is stripped, and its debug file was not found";
	return 0;
}

/* JIT code lies in anonymous memory, or in a file that is no ELF file. */
static int resolve_elsewhere(struct selfmon_machine *machine, const struct smi_mapping *mapping,
			     struct selfmon_location *location)
{
	struct smi_jit *jit = &machine->jit;
	const struct smi_symbols *table;
	struct smi_symbol *symbol;
	int result;

	if (mapping->bss_of &&
	    smi_image_symbol(mapping->bss_of, location->address - mapping->bias, &table)) {
		location->module_address = location->address - mapping->bias;
		return resolve_in_image(mapping->bss_of, true, location);
	}
	result = smi_jit_update(jit, machine->pid, smi_machine_pool(machine));
	if (machine->live)
		smi_recheck_resume(&machine->recheck);
	table = smi_jit_table(jit, location->address);
	symbol = smi_symbols_find(table, location->address);
	if (symbol) {
		location->module = jit->path;
		return smi_symbols_name(table, symbol, location->address, smi_machine_pool(machine),
					location);
	}
	if (mapping->image)
		return resolve_in_image(mapping->image, false, location);
	location->naming = SELFMON_NO_SYMBOL;
	location->reason = "the memory is anonymous, and no perf-PID.map names it";
	return result;
}

static int resolve_user(struct selfmon_machine *machine, struct selfmon_location *location)
{
	struct smi_mapping *mapping;
	int result = smi_machine_find(machine, location->address, &mapping);

	if (result || !mapping)
		return result;
	location->map_start = mapping->map.start;
	location->map_end = mapping->map.end;
	location->file_offset =
		location->address - mapping->map.start + (mapping->image ? mapping->map.offset : 0);
	if (SMI_LIKELY(mapping->image && mapping->image->is_elf))
		return resolve_in_image(
			mapping->image,
			smi_mapping_linked(mapping, location->address, &location->module_address),
			location);
	location->module = *mapping->map.path ? mapping->map.path : "[anon]";
	location->module_address = location->file_offset;
	return resolve_elsewhere(machine, mapping, location);
}

static int resolve_kernel(struct selfmon_machine *machine, struct selfmon_location *location)
{
	struct smi_kernel *kernel = &machine->family->kernel;
	int result;

	if (!machine->kernel_maps) {
		location->reason = "the machine was opened without kernel maps";
		return 0;
	}
	result = smi_kernel_update(kernel, location->address, smi_machine_pool(machine));
	return result ? result : smi_kernel_resolve(kernel, smi_machine_pool(machine), location);
}

static int resolve_in_mode(struct selfmon_machine *machine, struct selfmon_location *location)
{
	struct smi_kernel *guest = &machine->family->guest;

	switch (location->mode) {
	case SELFMON_CPU_USER:
		return resolve_user(machine, location);
	case SELFMON_CPU_KERNEL:
		return resolve_kernel(machine, location);
	case SELFMON_CPU_GUEST_KERNEL:
		if (guest->loaded)
			return smi_kernel_resolve(guest, smi_machine_pool(machine), location);
		location->reason = "no kallsyms file of the guest was given";
		return 0;
	case SELFMON_CPU_GUEST_USER:
		location->reason = "the mappings of a guest's processes are not known";
		return 0;
	case SELFMON_CPU_HYPERVISOR:
		location->reason = "the hypervisor's code is not known";
		return 0;
	default:
		return smi_fail(EINVAL, "%d is not a CPU mode", (int)location->mode);
	}
}

int selfmon_machine_resolve_sample(struct selfmon_machine *machine, enum selfmon_cpu_mode mode,
				   uint64_t address, struct selfmon_location *location)
{
	static const struct selfmon_location unmapped = { .naming = SELFMON_UNMAPPED,
							  .reason = "nothing is mapped there",
							  .build_id = "" };
	int result;

	smi_machine_lock(machine);
	if (mode == SELFMON_CPU_UNKNOWN)
		mode = smi_machine_is_kernel(machine, address) ? SELFMON_CPU_KERNEL
							       : SELFMON_CPU_USER;
	*location = unmapped;
	location->address = address;
	location->mode = mode;
	result = resolve_in_mode(machine, location);
	smi_machine_unlock(machine);
	return result;
}

int selfmon_machine_resolve(struct selfmon_machine *machine, uint64_t address,
			    struct selfmon_location *location)
{
	return selfmon_machine_resolve_sample(machine, SELFMON_CPU_UNKNOWN, address, location);
}

int selfmon_machine_source(struct selfmon_machine *machine, const struct selfmon_location *location,
			   struct selfmon_source *frames, size_t max)
{
	struct smi_family *family = machine->family;
	struct smi_image *image = location->internal;
	uint64_t address = location->module_address;
	int count;

	smi_machine_lock(machine);
	if (location->mode == SELFMON_CPU_KERNEL && family->kernel.loaded &&
	    location->module == family->kernel.maps.items->path) {
		image = smi_kernel_vmlinux(&family->kernel, &family->images);
		address -= family->kernel.vmlinux_bias;
	}
	count = image ? smi_image_source(image, address, frames, max) : 0;
	smi_machine_unlock(machine);
	return count;
}

const char *smi_machine_debug_problem(struct selfmon_machine *machine,
				      const struct selfmon_location *location)
{
	const struct smi_image *image = location->internal;
	const char *problem;

	smi_machine_lock(machine);
	problem = image ? image->debug_problem : NULL;
	smi_machine_unlock(machine);
	return problem;
}

static int read_guest(struct smi_kernel *guest, const char *path, struct smi_hashmap *pool)
{
	int fd, result;

	if (!SMI_RESERVE(&guest->maps, 1))
		return smi_no_memory();
	guest->maps.items[guest->maps.count++] = (struct selfmon_map){
		.end = UINT64_MAX, .path = "[guest.kernel.kallsyms]", .build_id = ""
	};
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	result = smi_kernel_read_symbols(guest, fd < 0 ? -errno : fd, path, pool);
	if (fd >= 0)
		close(fd);
	guest->loaded = true;
	return result;
}

int selfmon_machine_set_guest_kallsyms(struct selfmon_machine *machine, const char *path)
{
	struct smi_kernel guest = { 0 };
	int result;

	smi_machine_lock(machine);
	result = read_guest(&guest, path, smi_machine_pool(machine));
	smi_kernel_unload(result ? &guest : &machine->family->guest);
	if (!result)
		machine->family->guest = guest;
	smi_machine_unlock(machine);
	return result;
}

int selfmon_machine_set_vmlinux(struct selfmon_machine *machine, const char *path)
{
	int result;

	smi_machine_lock(machine);
	result = smi_kernel_set_vmlinux(&machine->family->kernel, &machine->family->images, path);
	smi_machine_unlock(machine);
	return result;
}

int smi_machine_module(struct selfmon_machine *machine, uint64_t address, struct smi_image **image)
{
	const struct smi_symbols *table;
	struct smi_mapping *mapping;
	uint64_t linked;
	int result;

	smi_machine_lock(machine);
	result = smi_machine_find(machine, address, &mapping);
	*image = !result && mapping ? mapping->image : NULL;
	if (*image && smi_mapping_linked(mapping, address, &linked))
		smi_image_symbol(mapping->image, linked, &table);
	smi_machine_unlock(machine);
	return result;
}
