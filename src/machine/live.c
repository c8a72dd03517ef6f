/* SPDX-License-Identifier: MIT */
/* A machine that reads a running process, and keeps up with it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/stat.h"
#include "base/sysfs.h"
#include "machine/machine.h"
#include "machine/parse.h"
#include "machine/process.h"

static int explain(pid_t pid, int error)
{
	if (error == ENOENT || error == ESRCH)
		return smi_fail(ESRCH, "process %d does not exist, or has exited", pid);
	if (error == EACCES || error == EPERM)
		return smi_fail(EACCES,
				"permission to read process %d is denied: it belongs to another "
				"user or is not dumpable; run as its user, or with CAP_SYS_PTRACE",
				pid);
	return smi_fail(error, "cannot read the mappings of process %d: %m", pid);
}

struct reading {
	smi_mappings mappings;
	struct smi_hashmap *pool;
};

/*
 * The file is not read atomically. A line that overlaps an earlier one is newer, and replaces it.
 */
static int add_line(char *line, void *context)
{
	struct reading *reading = context;
	struct selfmon_map map;

	return smi_parse_map(line, &map) ? smi_mappings_add(&reading->mappings, &map, reading->pool)
					 : 0;
}

/* /proc may number processes as another PID namespace does. */
static pid_t own_pid(void)
{
	char text[16] = "";

	return readlink("/proc/self", text, sizeof(text) - 1) > 0 ? (pid_t)strtol(text, NULL, 10)
								  : getpid();
}

static int open_directory(struct selfmon_machine *machine)
{
	int fd = smi_sysfs_open("/proc/%d", machine->pid);

	machine->directory = smi_descriptor_of_file(fd);
	return fd;
}

/*
 * If the program has closed the descriptor, it is reopened only for our own process. Any other pid
 * may have been reused.
 */
static int directory_of(struct selfmon_machine *machine)
{
	int fd = smi_descriptor_get(&machine->directory);

	if (fd >= 0)
		return fd;
	return machine->pid == own_pid() ? open_directory(machine) : -EBADF;
}

/* Returns the descriptor that it read. */
static int read_maps(struct selfmon_machine *machine, struct reading *reading)
{
	int directory = directory_of(machine), fd, result;
	int thread = directory < 0 ? directory : smi_process_enter(directory, NULL);

	if (thread < 0)
		return thread;
	fd = openat(thread, "maps", O_RDONLY | O_CLOEXEC);
	reading->mappings.count = 0;
	result = fd < 0 ? -errno : smi_read_lines(fd, add_line, reading);
	/* Neither a kernel thread nor a zombie has mappings, but only the first has a root. */
	if (!result && !reading->mappings.count && faccessat(thread, "root", F_OK, 0) &&
	    errno != EACCES)
		result = -ESRCH;
	close(thread);
	if (result && fd >= 0)
		close(fd);
	return result ? result : fd;
}

int smi_live_reread(struct selfmon_machine *machine)
{
	struct reading reading = { .pool = smi_machine_pool(machine) };
	int fd = -ESRCH;

	/* The thread through which the process is read may exit meanwhile. */
	for (int tries = 0; tries < 4 && (fd == -ESRCH || fd == -ENOENT) && !machine->ended;
	     tries++)
		fd = read_maps(machine, &reading);
	if (fd < 0) {
		smi_mappings_free(&reading.mappings);
		machine->ended = fd == -ESRCH || fd == -ENOENT;
		return explain(machine->pid, -fd);
	}
	smi_descriptor_close(&machine->maps);
	machine->maps = smi_descriptor_of_file(fd);
	/* An exiting process loses its memory a moment before it becomes a zombie. */
	if (!reading.mappings.count) {
		smi_mappings_free(&reading.mappings);
		return 0;
	}
	smi_mappings_free(&machine->mappings);
	machine->mappings = reading.mappings;
	return 0;
}

struct smi_mapping *smi_live_check(struct selfmon_machine *machine, uint64_t address,
				   struct smi_mapping *mapping)
{
	/* The kernel's own lookup does not know [vsyscall], which never changes. */
	int same = address >> 63 ? 1
				 : smi_process_confirm(smi_descriptor_get(&machine->maps), address,
						       mapping ? &mapping->map : NULL);

	if (same > 0 && mapping && mapping->image && smi_image_changed(mapping->image))
		same = 0;
	if (!same || (same < 0 && machine->reread_epoch != machine->recheck.epoch &&
		      smi_recheck_can_reread(&machine->recheck))) {
		uint64_t meter = smi_recheck_meter();

		/*
		 * After the exec of a set-user-ID program, the old mappings would give false names.
		 */
		if (smi_live_reread(machine) == -EACCES)
			machine->mappings.count = 0;
		smi_recheck_charge(&machine->recheck, meter);
		machine->recheck.epoch = machine->reread_epoch = machine->recheck.last_ns;
		mapping = smi_mappings_find(&machine->mappings, address);
	}
	if (mapping)
		mapping->checked = machine->recheck.epoch;
	smi_recheck_resume(&machine->recheck);
	return mapping;
}

int smi_machine_open_live(struct selfmon_machine **out, pid_t pid, bool kernel_maps,
			  struct selfmon_machine *relative)
{
	struct selfmon_machine *machine;
	int result =
		smi_machine_create(&machine, !pid || pid == getpid() ? own_pid() : pid, relative);

	*out = NULL;
	if (result)
		return result;
	machine->live = true;
	machine->kernel_maps = kernel_maps;
	result = open_directory(machine);
	result = result < 0 ? explain(machine->pid, -result) : smi_live_reread(machine);
	if (result)
		selfmon_machine_close(machine);
	else
		*out = machine;
	return result;
}

int selfmon_machine_open_live(struct selfmon_machine **out, pid_t pid, bool kernel_maps)
{
	return smi_machine_open_live(out, pid, kernel_maps, NULL);
}

struct thread_walk {
	selfmon_thread_visitor *visit;
	void *context;
	bool visited;
};

static int visit_thread(int directory, pid_t tid, void *context)
{
	struct thread_walk *walk = context;
	struct smi_process_stat stat;
	char path[32];

	snprintf(path, sizeof(path), "task/%d/stat", tid);
	if (!smi_process_stat(openat(directory, path, O_RDONLY | O_CLOEXEC), &stat) ||
	    smi_thread_has_ended(&stat))
		return 0;
	walk->visited = true;
	return walk->visit(tid, stat.name, walk->context);
}

int selfmon_machine_for_each_thread(struct selfmon_machine *machine, selfmon_thread_visitor *visit,
				    void *context)
{
	struct thread_walk walk = { visit, context, false };
	int result;

	if (!machine->live)
		return smi_fail(EINVAL, "only a live machine knows its threads");
	smi_machine_lock(machine);
	result = directory_of(machine);
	smi_machine_unlock(machine);
	if (result >= 0)
		result = smi_process_walk(result, visit_thread, &walk);
	return walk.visited ? result : explain(machine->pid, result ? -result : ESRCH);
}

int smi_machine_reread_maps(struct selfmon_machine *machine)
{
	int error;

	smi_machine_lock(machine);
	error = smi_live_reread(machine);
	smi_machine_unlock(machine);
	return error;
}
