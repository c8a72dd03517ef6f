/* SPDX-License-Identifier: MIT */
#include "machine/build_id.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sysfs.h"
#include "machine/elf_file.h"
#include "machine/parse.h"

int smi_build_id_from_notes(char **out, int fd)
{
	uint8_t notes[8192];
	const uint8_t *id = NULL;
	ssize_t got = fd < 0 ? fd : SMI_RETRY(read(fd, notes, sizeof(notes)));
	size_t size = got > 0 ? smi_parse_build_id(notes, (size_t)got, &id) : 0;

	if (fd < 0)
		return fd;
	close(fd);
	if (!size)
		return -ENODATA;
	*out = smi_hex(id, size);
	return *out ? 0 : -ENOMEM;
}

static int read_from_kernel(char **out)
{
	int result = smi_build_id_from_notes(out, smi_sysfs_open("/sys/kernel/notes"));

	if (result == -ENODATA)
		return smi_fail(ENODATA, "the kernel has no build ID in /sys/kernel/notes");
	return result ? smi_fail(-result,
				 "cannot read the kernel's build ID from /sys/kernel/notes: %m")
		      : 0;
}

static int read_from_file(char **out, const struct smi_elf *file, const char *path)
{
	char *id;

	if (smi_elf_check_sections(file, path))
		return -ENOEXEC;
	id = smi_elf_build_id(file);
	if (!id)
		return smi_no_memory();
	if (*id) {
		*out = id;
		return 0;
	}
	free(id);
	return smi_fail(ENODATA, "%s has no build ID; the linker adds one with --build-id", path);
}

int selfmon_build_id_read(char **out, const char *path)
{
	struct smi_elf file;
	struct stat info;
	int fd, result;

	*out = NULL;
	if (!path)
		return read_from_kernel(out);
	fd = smi_open_regular(AT_FDCWD, path, 0, &info);
	if (fd == -ENOEXEC)
		return smi_fail(ENOEXEC, "%s is not a regular file", path);
	if (fd < 0)
		return smi_fail(-fd, "cannot open %s: %m", path);
	result = smi_elf_open(&file, fd, path);
	if (!result)
		result = read_from_file(out, &file, path);
	smi_elf_close(&file);
	return result;
}
