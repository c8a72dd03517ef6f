/* SPDX-License-Identifier: MIT */
/* A kernel, the host's or a guest's: its maps, its symbols and its code. */
#ifndef SMI_MACHINE_KERNEL_H
#define SMI_MACHINE_KERNEL_H

#include "machine/image.h"
#include "machine/recheck.h"

typedef SMI_ARRAY(struct selfmon_map) smi_maps;

/* Start it zeroed. */
struct smi_kernel {
	bool loaded;
	smi_maps maps; /* the kernel, then the modules; a symbol's group is an index */
	struct smi_symbols symbols;
	const char *problem; /* why there are no symbols, or NULL */
	uint64_t modules_due_ns;
	size_t listed; /* how many of the maps come from /proc/modules, plus one */

	bool vmlinux_sought;
	struct smi_image *vmlinux;
	bool vmlinux_placed;
	uint64_t vmlinux_bias;
};

/* Adds the running kernel's map, without its range, then each module's under its "[name]". */
int smi_kernel_list(smi_maps *maps, struct smi_hashmap *pool);

/* Lists the maps as selfmon_machine_for_each_kernel_map() visits them. */
int smi_kernel_describe(smi_maps *maps, struct smi_hashmap *pool);

/* Reads a kallsyms file for a kernel that has its first map. path is for messages. */
int smi_kernel_read_symbols(struct smi_kernel *kernel, int fd, const char *path,
			    struct smi_hashmap *pool);

/* Loads the running kernel, or loads it again if address may lie in a module that has changed. */
int smi_kernel_update(struct smi_kernel *kernel, uint64_t address, struct smi_hashmap *pool);

int smi_kernel_resolve(struct smi_kernel *kernel, struct smi_hashmap *pool,
		       struct selfmon_location *location);
void smi_kernel_unload(struct smi_kernel *kernel);

int smi_kernel_set_vmlinux(struct smi_kernel *kernel, struct smi_images *images, const char *path);

/* The vmlinux of a loaded kernel, with vmlinux_bias set; or NULL. */
struct smi_image *smi_kernel_vmlinux(struct smi_kernel *kernel, struct smi_images *images);

#endif
