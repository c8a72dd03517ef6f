/* SPDX-License-Identifier: MIT */
/* Copies code out of a process or the kernel. Every read is a system call, so none can fault. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/registers.h"
#include "base/file.h"
#include "base/sysfs.h"
#include "machine/machine.h"
#include "machine/process.h"

struct request {
	uint64_t address;
	void *buffer;
	size_t size;
	unsigned elf_machine;
	bool is_64bit;
};

static size_t at_most(size_t size, uint64_t limit)
{
	return size < limit ? size : (size_t)limit;
}

static ssize_t read_image(struct smi_image *image, uint64_t offset, void *buffer, size_t size)
{
	int fd = smi_image_open(image);
	ssize_t got;

	if (fd < 0)
		return fd;
	got = SMI_RETRY(pread(fd, buffer, size, (off_t)offset));
	if (got < 0)
		got = smi_fail(errno, "cannot read %s: %m", image->origin.path);
	else if (!got)
		got = smi_fail(EFAULT, "offset %#" PRIx64 " lies past the end of %s", offset,
			       image->origin.path);
	close(fd);
	return got;
}

ssize_t smi_mapping_read(const struct smi_mapping *mapping, uint64_t address, void *buffer,
			 size_t size)
{
	return read_image(mapping->image, address - mapping->map.start + mapping->map.offset,
			  buffer, at_most(size, mapping->map.end - address));
}

/*
 * Code outside any ELF file is assumed to have the word size of the lowest ELF file, usually the
 * executable.
 */
static void find_word_size(struct selfmon_machine *machine, const struct smi_mapping *mapping,
			   struct request *request)
{
	struct smi_image *image = mapping->image;

	for (size_t i = 0; !(image && image->is_elf) && i < machine->mappings.count; i++) {
		const struct selfmon_map *map = &machine->mappings.items[i].map;

		if (map->protection & PROT_EXEC)
			smi_machine_image(machine, map, &image);
	}
	if (image && image->is_elf) {
		request->elf_machine = image->elf_machine;
		request->is_64bit = image->is_64bit;
	}
}

static ssize_t fetch_user(struct selfmon_machine *machine, struct request *request)
{
	uint64_t address = request->address;
	struct smi_mapping *mapping;
	ssize_t got = smi_machine_find(machine, address, &mapping);
	size_t size;

	if (got)
		return got;
	if (!mapping)
		return smi_fail(EFAULT, "nothing is mapped at %#" PRIx64 " in process %d", address,
				machine->pid);
	find_word_size(machine, mapping, request);
	size = at_most(request->size, mapping->map.end - address);
	if (!size)
		return 0;
	/* A recorded process may have replaced its memory since, so there the file comes first. */
	if (machine->live || !mapping->image || !mapping->image->is_elf)
		got = smi_process_read(smi_machine_pid(machine), address, request->buffer, size);
	if (got > 0)
		return got;
	if (mapping->image)
		return smi_mapping_read(mapping, address, request->buffer, size);
	return smi_fail((int)-got,
			"cannot read the memory of process %d at %#" PRIx64
			", and no file is mapped there: %m",
			machine->pid, address);
}

/* Returns 0 if no segment holds the address. */
static size_t place_in(const smi_segments *segments, uint64_t address, size_t size,
		       uint64_t *offset)
{
	const struct smi_segment *segment = smi_segments_find(segments, address, offset);

	return segment ? at_most(size, segment->address + segment->file_size - address) : 0;
}

static ssize_t read_kcore(const struct request *request)
{
	int fd = smi_sysfs_open("/proc/kcore");
	smi_segments segments = { 0 };
	struct smi_elf core;
	uint64_t offset = 0;
	ssize_t got = 0;
	size_t size;

	if (fd < 0 || smi_elf_open(&core, fd, "/proc/kcore"))
		return 0;
	smi_elf_segments(&core, &segments, "/proc/kcore");
	size = place_in(&segments, request->address, request->size, &offset);
	if (size)
		got = SMI_RETRY(pread(fd, request->buffer, size, (off_t)offset));
	free(segments.items);
	smi_elf_close(&core);
	return got;
}

static ssize_t fetch_kernel(struct selfmon_machine *machine, struct request *request)
{
	struct selfmon_location location = { .address = request->address };
	struct smi_kernel *kernel = &machine->family->kernel;
	struct smi_image *vmlinux;
	uint64_t offset, end;
	ssize_t got;
	size_t size;

	if (!machine->kernel_maps)
		return smi_fail(
			EFAULT,
			"%#" PRIx64
			" is a kernel address, and the machine was opened without kernel maps",
			request->address);
	if (smi_kernel_update(kernel, request->address, smi_machine_pool(machine)) ||
	    smi_kernel_resolve(kernel, smi_machine_pool(machine), &location))
		return -ENOMEM;
	/* /proc/kcore gives zeroes for the holes in its segments, which would pass for code. */
	if (!location.module)
		return smi_fail(EFAULT, "%#" PRIx64 " is not in the code of the kernel or a module",
				request->address);
	end = request->address < location.map_end
		      ? location.map_end
		      : request->address - location.symbol_offset + location.symbol_size;
	request->size = at_most(request->size, end - request->address);
	got = request->size ? read_kcore(request) : 0;
	if (got > 0 || !request->size)
		return got;
	if (kernel->problem)
		return smi_fail(EACCES, "cannot read kernel code: %s", kernel->problem);
	vmlinux = smi_kernel_vmlinux(kernel, &machine->family->images);
	size = vmlinux ? place_in(&vmlinux->segments, request->address - kernel->vmlinux_bias,
				  request->size, &offset)
		       : 0;
	if (size)
		return read_image(vmlinux, offset, request->buffer, size);
	return smi_fail(
		ENOENT,
		"cannot read kernel code at %#" PRIx64
		": /proc/kcore is absent or forbidden, and no vmlinux with build ID %s holds it",
		request->address, kernel->maps.items->build_id);
}

ssize_t smi_machine_fetch(struct selfmon_machine *machine, uint64_t address, void *buffer,
			  size_t size, unsigned *elf_machine, bool *is_64bit)
{
	struct request request = { address, buffer, at_most(size, SSIZE_MAX),
				   smi_register_set.elf_machine, sizeof(void *) == 8 };
	ssize_t got;

	smi_machine_lock(machine);
	got = (smi_machine_is_kernel(machine, address) ? fetch_kernel : fetch_user)(machine,
										    &request);
	smi_machine_unlock(machine);
	*elf_machine = request.elf_machine;
	if (is_64bit && got >= 0)
		*is_64bit = request.is_64bit;
	return got;
}

ssize_t selfmon_machine_fetch(struct selfmon_machine *machine, uint64_t address, void *buffer,
			      size_t size, bool *is_64bit)
{
	unsigned elf_machine;

	return smi_machine_fetch(machine, address, buffer, size, &elf_machine, is_64bit);
}
