/* SPDX-License-Identifier: MIT */
/* Finds the run that a process belongs to, by looking at its ancestors in /proc. */
#include <stdlib.h>

#include "base/file.h"
#include "base/stat.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "region/output.h"

enum {
	ENVIRONMENT_BYTES = 2 << 20,
	MAX_ANCESTORS = 64
};

struct process {
	int pid;
	struct smi_process_stat stat;
};

static bool read_process(struct process *process, int pid)
{
	*process = (struct process){ .pid = pid };
	return smi_process_stat(smi_sysfs_open("/proc/%d/stat", pid), &process->stat);
}

/* The command has the library, but no regions. */
static bool is_selfmon(const struct process *process)
{
	return memmem(process->stat.name, strlen(process->stat.name) + 1, "selfmon",
		      sizeof("selfmon"));
}

static int names_library(char *line, void *unused)
{
	(void)unused;
	return strstr(line, "/libselfmon.so") != NULL;
}

static bool has_library(const struct process *process)
{
	int fd = is_selfmon(process) ? -1 : smi_sysfs_open("/proc/%d/maps", process->pid);
	bool found = fd >= 0 && smi_read_lines(fd, names_library, NULL) > 0;

	if (fd >= 0)
		close(fd);
	return found;
}

/* An interactive shell gives each command a process group, and each is a run of its own. */
static bool is_shell_of(const struct process *parent, const struct process *child, int rank)
{
	return rank < 0 && parent->stat.terminal && parent->stat.group != child->stat.group;
}

/* Whether an environment has a variable that ends in this text. */
static bool has_setting(const char *environment, ssize_t length, const char *ending)
{
	return length > 0 && ending &&
	       memmem(environment, (size_t)length + 1, ending, strlen(ending) + 1);
}

struct smi_process_run smi_run_find(bool name_has_rank)
{
	struct smi_arena arena = { 0 };
	char *environment = smi_arena_alloc(&arena, 1, ENVIRONMENT_BYTES);
	const char *output = smi_arena_printf(&arena, "SELFMON_OUTPUT=%s",
					      smi_or_empty(secure_getenv("SELFMON_OUTPUT")));
	int rank = selfmon_result_own_rank();
	struct smi_process_run run = { 0 };
	struct process top, parent;

	if (!read_process(&top, getpid()))
		top.stat.start_time = smi_output_start_ns();
	for (int i = 0; environment && i < MAX_ANCESTORS; i++, top = parent) {
		ssize_t length;

		if (!read_process(&parent, (int)top.stat.parent) ||
		    is_shell_of(&parent, &top, rank))
			break;
		length = smi_sysfs_read(environment, ENVIRONMENT_BYTES, "/proc/%d/environ",
					parent.pid);
		if (!has_setting(environment, length, output))
			break;
		if (!name_has_rank || rank < 0 ||
		    has_setting(environment, length, smi_arena_printf(&arena, "_RANK=%d", rank)) ||
		    has_setting(environment, length, smi_arena_printf(&arena, "_PROCID=%d", rank)))
			run.has_regions_above = run.has_regions_above || has_library(&parent);
	}
	run.id = (top.stat.start_time << 22 ^ (uint64_t)top.pid) * UINT64_C(0x9e3779b97f4a7c15) >>
		 16;
	smi_arena_free(&arena);
	return run;
}
