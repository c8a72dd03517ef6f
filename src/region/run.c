/* SPDX-License-Identifier: MIT */
/* Finds the run that a process belongs to, by looking at its ancestors in /proc. */
#include <stdlib.h>

#include "base/file.h"
#include "base/number.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "region/output.h"

enum {
	ENVIRONMENT_BYTES = 2 << 20,
	MAX_ANCESTORS = 64,
	/* In a stat file, counted from the field after the state. */
	PARENT_FIELD = 0,
	GROUP_FIELD = 1,
	TERMINAL_FIELD = 3,
	START_FIELD = 18
};

struct process {
	int pid;
	bool is_selfmon; /* the command, which has the library but no regions */
	uint64_t fields[START_FIELD + 1];
};

static bool read_process(struct process *process, int pid)
{
	char text[1024], *rest;

	*process = (struct process){ .pid = pid };
	if (smi_sysfs_read(text, sizeof(text), "/proc/%d/stat", pid) <= 0)
		return false;
	process->is_selfmon = strstr(text, "selfmon) ");
	rest = strrchr(text, ')');
	for (size_t i = 0; i < 2; i++)
		strsep(&rest, " ");
	for (size_t i = 0; rest && i < SMI_LENGTH(process->fields); i++)
		smi_scan_number(strsep(&rest, " "), 10, &process->fields[i]);
	return rest;
}

static int names_library(char *line, void *unused)
{
	(void)unused;
	return strstr(line, "/libselfmon.so") != NULL;
}

static bool has_library(const struct process *process)
{
	int fd = process->is_selfmon ? -1 : smi_sysfs_open("/proc/%d/maps", process->pid);
	bool found = fd >= 0 && smi_read_lines(fd, names_library, NULL) > 0;

	if (fd >= 0)
		close(fd);
	return found;
}

/* An interactive shell gives each command a process group, and each is a run of its own. */
static bool is_shell_of(const struct process *parent, const struct process *child, int rank)
{
	return rank < 0 && parent->fields[TERMINAL_FIELD] &&
	       parent->fields[GROUP_FIELD] != child->fields[GROUP_FIELD];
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
		top.fields[START_FIELD] = smi_output_start_ns();
	for (int i = 0; environment && i < MAX_ANCESTORS; i++, top = parent) {
		ssize_t length;

		if (!read_process(&parent, (int)top.fields[PARENT_FIELD]) ||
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
	run.id = (top.fields[START_FIELD] << 22 ^ (uint64_t)top.pid) *
			 UINT64_C(0x9e3779b97f4a7c15) >>
		 16;
	smi_arena_free(&arena);
	return run;
}
