/* SPDX-License-Identifier: MIT */
/* The file of the running kernel, for its code and its source lines. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"
#include "machine/kernel.h"

static int adopt(struct smi_kernel *kernel, struct smi_images *images, const char *path,
		 const char *build_id)
{
	struct selfmon_map map = { .path = smi_intern(&images->pool, path),
				   .build_id = smi_intern(&images->pool, build_id) };
	struct smi_image *image = map.path && map.build_id ? smi_images_get(images, 0, &map) : NULL;

	if (!image)
		return smi_no_memory();
	if (!image->is_elf)
		return smi_fail(ENOEXEC, "%s", image->problem);
	kernel->vmlinux = image;
	kernel->vmlinux_sought = true;
	kernel->vmlinux_placed = false;
	return 0;
}

int smi_kernel_set_vmlinux(struct smi_kernel *kernel, struct smi_images *images, const char *path)
{
	char *running = NULL, *given = NULL, *absolute = realpath(path, NULL);
	int result = selfmon_build_id_read(&given, path);

	if (!result)
		result = selfmon_build_id_read(&running, NULL);
	if (!result && strcmp(running, given) != 0)
		result = smi_fail(ESTALE, "%s has build ID %s, but the running kernel has %s", path,
				  given, running);
	if (!result)
		result = adopt(kernel, images, absolute ? absolute : path, running);
	free(absolute);
	free(running);
	free(given);
	return result;
}

static void seek(struct smi_kernel *kernel, struct smi_images *images)
{
	/* The release goes between the two parts. */
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const char *id = kernel->maps.items->build_id, *root = smi_sysfs_root();
	char release[128], path[PATH_MAX];

	kernel->vmlinux_sought = true;
	if (!*id)
		return;
	smi_sysfs_read(release, sizeof(release), "/proc/sys/kernel/osrelease");
	for (size_t i = 0; i < SMI_LENGTH(places); i++) {
		snprintf(path, sizeof(path), "%s%s%s%s", root, places[i][0], release, places[i][1]);
		if (!adopt(kernel, images, path, id))
			return;
	}
	snprintf(path, sizeof(path), "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id, id + 2);
	adopt(kernel, images, path, id);
}

static const struct smi_symbol *named(const struct smi_symbols *symbols, const char *name)
{
	for (size_t i = 0; i < symbols->list.count; i++)
		if (!strcmp(smi_symbol_name(symbols, &symbols->list.items[i]), name))
			return &symbols->list.items[i];
	return NULL;
}

/* The kernel is moved at boot. A symbol that is in both tables shows how far. */
static void place(struct smi_kernel *kernel)
{
	const struct smi_symbol *running = named(&kernel->symbols, "_stext"), *linked;
	const struct smi_symbols *table;

	smi_image_symbol(kernel->vmlinux, 0, &table);
	linked = named(&kernel->vmlinux->symbols, "_stext");
	if (running && linked) {
		kernel->vmlinux_bias = running->start - linked->start;
		kernel->vmlinux_placed = true;
	}
}

struct smi_image *smi_kernel_vmlinux(struct smi_kernel *kernel, struct smi_images *images)
{
	if (kernel->problem)
		return NULL;
	if (!kernel->vmlinux_sought)
		seek(kernel, images);
	if (kernel->vmlinux && !kernel->vmlinux_placed)
		place(kernel);
	if (!kernel->vmlinux_placed)
		kernel->vmlinux = NULL;
	return kernel->vmlinux;
}
