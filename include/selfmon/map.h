/* SPDX-License-Identifier: MIT */
/*
 * A machine stands for the address space of one process, together with the kernel.
 *
 * Threads may share a machine, but no other call on it may run during its close. Machines that are
 * opened from one another form a family, which loads each file and the kernel's symbols once. Every
 * string that a machine returns stays valid until the last machine of its family is closed.
 */
#ifndef SELFMON_MAP_H
#define SELFMON_MAP_H

#include <stdbool.h>
#include <sys/types.h>

#include <selfmon/status.h>

SELFMON_BEGIN_DECLS

struct selfmon_machine;

struct selfmon_map {
	uint64_t start, end;  /* end is the first address past the mapping */
	uint64_t offset;      /* the offset of start in the file */
	const char *path;     /* a file, a name such as "[vdso]", or "" */
	const char *build_id; /* lower-case hex of any length, or "" */
	uint64_t inode;
	uint32_t major, minor;
	unsigned protection; /* PROT_READ, PROT_WRITE, PROT_EXEC */
	bool shared;
	bool deleted; /* path no longer leads to the mapped file */
	uint64_t reserved[2];
};

/* A visitor may call into the machine. Any result but 0 ends the walk and becomes its result. */
typedef int selfmon_map_visitor(const struct selfmon_map *map, void *context);
typedef int selfmon_thread_visitor(pid_t tid, const char *name, void *context);

/*
 * Opens a running process; 0 is this one. The machine follows changes to the mappings, and keeps
 * the last ones that it saw when the process ends. Without kernel_maps, kernel addresses have no
 * name. Fails with -ESRCH if the process is gone, and -EACCES if it is forbidden.
 */
SELFMON_API int selfmon_machine_open_live(struct selfmon_machine **out, pid_t pid,
					  bool kernel_maps);

/*
 * Opens a recorded machine. It has the kernel's maps, and only those user mappings that you add
 * with selfmon_machine_add_map(). It joins the family of relative, unless that is NULL. While the
 * process pid exists, its files and memory are reached through it. It need not exist, and may be 0.
 */
SELFMON_API int selfmon_machine_open_recorded(struct selfmon_machine **out, pid_t pid,
					      struct selfmon_machine *relative);

/* Opens a recorded machine in the parent's family, with a copy of the parent's mappings. */
SELFMON_API int selfmon_machine_fork(struct selfmon_machine **out, pid_t pid,
				     struct selfmon_machine *parent);

/*
 * Adds a mapping to a recorded machine, over whatever was there. The file must have the build ID
 * if one is given (NULL and "" give none), and else the inode unless that is 0. A file mapped with
 * PROT_EXEC is opened now, so that it may be deleted later. The path may be spelt as in a
 * PERF_RECORD_MMAP2: "//anon", or with " (deleted)". Strings are copied.
 */
SELFMON_API int selfmon_machine_add_map(struct selfmon_machine *machine,
					const struct selfmon_map *map);

/* Drops every user mapping of a recorded machine, as exec does. */
SELFMON_API void selfmon_machine_clear(struct selfmon_machine *machine);

/* Reads a live machine's mappings again now, and the kernel's symbols when next needed. */
SELFMON_API int selfmon_machine_refresh(struct selfmon_machine *machine);

SELFMON_API void selfmon_machine_close(struct selfmon_machine *machine);

/* Visits the user mappings in address order. */
SELFMON_API int selfmon_machine_for_each_map(struct selfmon_machine *machine,
					     selfmon_map_visitor *visit, void *context);

/*
 * Visits the kernel, "[kernel.kallsyms]", and its modules in address order. A module's path is its
 * file below /lib/modules, or "[name]". Where addresses are hidden, the kernel spans everything
 * and a module runs from 0 to its length. A machine without kernel maps has none to visit.
 */
SELFMON_API int selfmon_machine_for_each_kernel_map(struct selfmon_machine *machine,
						    selfmon_map_visitor *visit, void *context);

/* Visits the threads that have not exited. */
SELFMON_API int selfmon_machine_for_each_thread(struct selfmon_machine *machine,
						selfmon_thread_visitor *visit, void *context);

/*
 * Gives the build ID of an ELF file, or of the running kernel if path is NULL, as hex that the
 * caller frees. Fails with -ENODATA if there is none, and -ENOEXEC if the file is damaged.
 */
SELFMON_API int selfmon_build_id_read(char **out, const char *path);

SELFMON_END_DECLS

#endif
