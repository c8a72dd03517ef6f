/* SPDX-License-Identifier: MIT */
/* Gets the preloaded object into a command, or says why the dynamic linker would not load it. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/run/functions.h"
#include "cli/run/module.h"

/* Finds the file that execvp() would run. */
static bool find_command(const char *command, char *path, struct stat *info)
{
	const char *list = getenv("PATH");

	list = strchr(command, '/') ? "" : list ? list : "/bin:/usr/bin";
	for (const char *end;; list = end + 1) {
		end = strchrnul(list, ':');
		snprintf(path, PATH_MAX, "%.*s%s%s", (int)(end - list), list, end > list ? "/" : "",
			 command);
		if (!access(path, X_OK) && !stat(path, info) && S_ISREG(info->st_mode))
			return true;
		if (!*end)
			return false;
	}
}

/* Returns what is wrong with an ELF file, or NULL. A script is left to its interpreter. */
static const char *examine(int fd)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return "is not a 64-bit program";
	for (size_t i = 0; i < header.e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment),
			  (off_t)(header.e_phoff + i * sizeof(segment))) == sizeof(segment) &&
		    segment.p_type == PT_INTERP)
			return NULL;
	return "is linked statically";
}

static bool gains_privileges(const char *path, const struct stat *info)
{
	return (info->st_mode & S_ISUID && info->st_uid != getuid()) ||
	       (info->st_mode & S_ISGID && info->st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* A command that is not found is reported when it is started. */
static int check_command(const char *command)
{
	const char *problem = NULL;
	char path[PATH_MAX];
	struct stat info;
	int fd;

	if (!find_command(command, path, &info))
		return 0;
	if (gains_privileges(path, &info)) {
		problem = "is set-user-ID or gains other privileges";
	} else if ((fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0) {
		problem = examine(fd);
		close(fd);
	}
	if (!problem)
		return 0;
	return smi_fail(ENOEXEC,
			"-f cannot wrap the functions of %s: it %s, and so would not load %s", path,
			problem, SMI_HOOK_FILE);
}

/* The object has to match the libselfmon that this program runs with, so it is looked for there. */
static int find_object(char *path)
{
	static const char *const folders[] = { "", "selfmon/" };
	char wanted[PATH_MAX];
	const char *library;
	Dl_info info;

	library = dladdr(dlsym(RTLD_NEXT, "selfmon_scope_end"), &info) ? info.dli_fname : NULL;
	if (!library)
		return smi_fail(ENOENT, "-f needs a build of selfmon with shared libraries");
	for (size_t i = 0; i < SMI_LENGTH(folders); i++) {
		snprintf(wanted, sizeof(wanted), "%.*s%s" SMI_HOOK_FILE,
			 (int)(smi_base_name(library) - library), library, folders[i]);
		if (realpath(wanted, path))
			return 0;
	}
	return smi_fail(errno, "-f needs %s: %m", wanted);
}

static int append_to(const char *variable, const char *item)
{
	const char *others = smi_or_empty(getenv(variable));
	char *list;
	int error;

	if (asprintf(&list, "%s%s%s", others, *others ? ":" : "", item) < 0)
		return smi_no_memory();
	error = setenv(variable, list, 1) ? smi_no_memory() : 0;
	free(list);
	return error;
}

int cli_functions_preload(const struct cli_functions *functions, const char *command)
{
	char path[PATH_MAX];
	int error;

	if (!functions->patterns.count)
		return 0;
	if (!smi_arch_splice_reach)
		return smi_fail(EOPNOTSUPP, "-f works only with the backends for x86-64 and ARM64");
	error = check_command(command);
	if (error || (error = find_object(path)))
		return error;
	if (strpbrk(path, " :"))
		return smi_fail(EINVAL, "-f cannot preload %s, as that has a space or a colon",
				path);
	error = append_to("LD_PRELOAD", path);
	/* GCC's sanitizer wants to be loaded first, lest malloc be replaced. The object exports
	 * nothing. */
	return error ? error : append_to("ASAN_OPTIONS", "verify_asan_link_order=0");
}
