/* SPDX-License-Identifier: MIT */
#ifndef TESTS_MACHINE_FIXTURE_H
#define TESTS_MACHINE_FIXTURE_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <selfmon/machine.h>

#include "tests/support/test.h"

#define ADDRESS(pointer) ((uint64_t)(uintptr_t)(pointer))

struct plugin {
	void *handle;
	char path[PATH_MAX];
	uint64_t exported, hidden, bss;
};

/* A path below test_directory(), valid until the next call. */
const char *scratch_path(const char *name);

/*
 * Writes the library called "alpha", "omega" or "frame" to a path, keeping the inode of a file
 * there.
 */
void plugin_copy(const char *name, const char *path);

/* Copies a library to a file below test_directory(), and loads it. */
void plugin_load(struct plugin *plugin, const char *name, const char *file);

struct selfmon_machine *open_self(void);
struct selfmon_location resolved(struct selfmon_machine *machine, uint64_t address);
struct selfmon_map map_at(struct selfmon_machine *machine, uint64_t address);

#define assert_symbol(machine, address, name)                                                      \
	assert_string_equal(symbol_or_reason(resolved(machine, address)), name)
const char *symbol_or_reason(struct selfmon_location location);

/* Runs a function in a child that waits to be killed afterwards. Returns once it has run. */
pid_t child_start(void (*function)(void));
void child_stop(pid_t child);

/* For a child: gives up root, if it has that, but keeps test_directory(). */
void become_nobody(void);

uint64_t random_next(uint64_t *seed);

#endif
