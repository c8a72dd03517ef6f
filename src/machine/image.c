/* SPDX-License-Identifier: MIT */
#include "machine/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
	/*
	 * Descriptors count against the program's limit, so files beyond this many are reopened
	 * when needed.
	 */
	MAX_HELD = 128,
	TICK_NS = 10000000
};

/*
 * File times advance in ticks, so a file that was just written can change again with the same time.
 */
static bool is_young(const struct stat *info)
{
	struct timespec now;
	time_t seconds;

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	seconds = now.tv_sec - info->st_mtim.tv_sec;
	return seconds >= 0 && seconds <= 1 &&
	       seconds * 1000000000 + now.tv_nsec <= info->st_mtim.tv_nsec + TICK_NS;
}

static bool is_current(struct smi_image *image, int fd)
{
	struct stat info;
	bool young;

	if (fstat(fd, &info) || !smi_same_version(&info, &image->identity))
		return false;
	if (!image->young)
		return true;
	young = is_young(&info);
	if (!smi_file_has_build_id(fd, image->origin.path, image->build_id))
		return false;
	image->young = young;
	return true;
}

/* Returns -1 if there is none. One that the program has closed is forgotten. */
static int held_file(struct smi_image *image)
{
	int fd = smi_descriptor_get(&image->held);

	if (fd < 0 && image->held.identity) {
		image->held = (struct smi_descriptor){ 0 };
		image->images->held--;
	}
	return fd;
}

static void hold(struct smi_image *image, int fd)
{
	image->held = smi_descriptor_of_file(fd);
	image->images->held += fd >= 0;
}

bool smi_image_changed(struct smi_image *image)
{
	int fd = held_file(image);

	return fd >= 0 && !is_current(image, fd);
}

/* Takes over fd. */
static void read_header(struct smi_image *image, int fd)
{
	struct smi_hashmap *pool = &image->images->pool;
	bool young = !image->in_memory && is_young(&image->identity);
	const char *pooled;
	struct smi_elf file;
	char *build_id;

	image->found = true;
	image->problem = NULL;
	if (smi_elf_open(&file, fd, image->origin.path) ||
	    smi_elf_segments(&file, &image->segments, image->origin.path)) {
		image->problem = smi_intern_error(pool);
		smi_elf_close(&file);
		return;
	}
	if (smi_elf_check_sections(&file, image->origin.path))
		image->problem = smi_intern_error(pool);
	build_id = smi_elf_build_id(&file);
	pooled = build_id ? smi_intern(pool, build_id) : NULL;
	image->build_id = pooled ? pooled : "";
	image->is_elf = true;
	image->young = young;
	image->entry = file.header.e_entry;
	image->elf_machine = file.header.e_machine;
	image->is_64bit = file.header.e_ident[EI_CLASS] == ELFCLASS64;
	free(build_id);
	smi_elf_close(&file);
}

static bool same_file(const void *value, const void *key)
{
	const struct selfmon_map *a = &((const struct smi_image *)value)->origin, *b = key;

	return a->path == b->path && a->inode == b->inode && a->major == b->major &&
	       a->minor == b->minor && a->build_id == b->build_id;
}

static struct smi_image *create(struct smi_images *images, struct smi_hashed *slot, uint64_t hash)
{
	struct smi_image *image = calloc(1, sizeof(*image));

	if (!image || (!slot && smi_hashmap_add(&images->current, hash, image))) {
		free(image);
		return NULL;
	}
	if (slot)
		slot->value = image;
	image->images = images;
	image->next = images->all;
	images->all = image;
	return image;
}

struct smi_image *smi_images_get(struct smi_images *images, pid_t pid,
				 const struct selfmon_map *map)
{
	uint64_t hash = (uintptr_t)map->path + map->inode;
	struct smi_hashed *slot = smi_hashmap_find(&images->current, hash, same_file, map);
	struct smi_image *image = slot ? slot->value : NULL;
	struct stat info;
	int fd;

	if (image && !smi_image_changed(image) && image->held.identity)
		return image;
	fd = smi_find_mapped_file(pid, map, &info);
	/* An inode's number is reused, and its contents can be replaced. */
	if (!image || (image->found && (fd < 0 || !is_current(image, fd))))
		image = create(images, slot, hash);
	if (image) {
		image->origin = *map;
		image->pid = pid;
	}
	if (image && !image->found) {
		image->build_id = map->build_id;
		if (fd < 0) {
			image->problem = smi_intern_error(&images->pool);
			return image;
		}
		image->identity = info;
		read_header(image, fd);
	} else if (fd >= 0) {
		close(fd);
	}
	return image;
}

static int duplicate(const struct smi_image *image, int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	return copy < 0 ? smi_fail(errno, "cannot open %s: %m", image->origin.path) : copy;
}

void smi_image_adopt(struct smi_image *image, int fd, uint64_t address)
{
	int copy = fstat(fd, &image->identity) ? -1 : duplicate(image, fd);

	if (copy < 0) {
		close(fd);
		return;
	}
	hold(image, fd);
	image->in_memory = true;
	read_header(image, copy);
	if (image->segments.count)
		image->copy_bias =
			address - (image->segments.items->address - image->segments.items->offset);
}

int smi_image_open(struct smi_image *image)
{
	struct stat info;
	int held = held_file(image), fd;

	if (!image->found)
		return smi_fail(ENOENT, "%s", image->problem);
	fd = held >= 0 ? duplicate(image, held)
		       : smi_find_mapped_file(image->pid, &image->origin, &info);
	if (fd < 0)
		return fd;
	if (!is_current(image, fd)) {
		close(fd);
		return smi_fail(ESTALE, "%s has been overwritten since it was mapped",
				image->origin.path);
	}
	if (held < 0 && image->is_elf && image->images->held < MAX_HELD)
		hold(image, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	return fd;
}

int smi_image_open_elf(struct smi_image *image, struct smi_elf *file)
{
	int fd = smi_image_open(image);

	*file = (struct smi_elf){ .fd = -1 };
	return fd < 0 ? fd : smi_elf_open(file, fd, image->origin.path);
}

static void free_image(struct smi_image *image)
{
	smi_bounds_free(image->bounds);
	smi_rules_free(image->rules);
	smi_lines_free(image->lines);
	dwarf_end(image->dwarf);
	dwarf_end(image->shared_dwarf);
	smi_elf_close(&image->dwarf_file);
	smi_elf_close(&image->shared_file);
	smi_symbols_free(&image->symbols);
	smi_symbols_free(&image->stubs);
	free(image->segments.items);
	smi_descriptor_close(&image->held);
	free(image);
}

void smi_images_free(struct smi_images *images)
{
	for (struct smi_image *image; (image = images->all);) {
		images->all = image->next;
		free_image(image);
	}
	smi_hashmap_free(&images->current, NULL);
	smi_hashmap_free(&images->pool, free);
}
