/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "machine/machine.h"
#include "sample/tasks.h"

int smi_tasks_open(struct smi_tasks *tasks, bool live, bool kernel)
{
	if (!live)
		return selfmon_machine_open_recorded(&tasks->root, 0, NULL);
	tasks->own_pid = getpid();
	return selfmon_machine_open_live(&tasks->root, 0, kernel);
}

static void forget_sites(struct smi_task_group *group)
{
	smi_hashmap_free(&group->sites, NULL);
}

static void end_group(struct smi_tasks *tasks, struct smi_task_group *group)
{
	if (group->machine != tasks->root)
		selfmon_machine_close(group->machine);
	forget_sites(group);
	group->machine = NULL;
	group->thread_count = 0;
	group->era = ++tasks->era;
}

void smi_tasks_close(struct smi_tasks *tasks)
{
	struct smi_task_group *group;

	SMI_FOR_EACH_VALUE(group, &tasks->groups)
		end_group(tasks, group);
	smi_hashmap_free(&tasks->groups, free);
	smi_hashmap_free(&tasks->threads, free);
	smi_hashmap_free(&tasks->names, free);
	selfmon_machine_close(tasks->root);
}

/* Gives the pid a new address space: a copy of the parent's, or without one an empty one. */
static int begin_group(struct smi_tasks *tasks, struct smi_task_group *group,
		       struct selfmon_machine *parent)
{
	pid_t pid = group->pid <= INT32_MAX ? (pid_t)group->pid : 0;

	end_group(tasks, group);
	if (tasks->own_pid && (!pid || pid == tasks->own_pid)) {
		group->machine = tasks->root;
		return 0;
	}
	if (parent)
		return selfmon_machine_fork(&group->machine, pid, parent);
	return selfmon_machine_open_recorded(&group->machine, pid, tasks->root);
}

static struct smi_task_group *find_group(struct smi_tasks *tasks, uint64_t pid)
{
	return SMI_KEYED(&tasks->groups, &pid, struct smi_task_group);
}

static const char *present_name(struct smi_tasks *tasks, uint64_t tid)
{
	char name[64];

	if (!tasks->own_pid ||
	    smi_sysfs_read(name, sizeof(name), "/proc/self/task/%d/comm", (int)tid) <= 0)
		return NULL;
	return smi_intern(&tasks->names, name);
}

struct smi_task *smi_tasks_look_up(struct smi_tasks *tasks, uint32_t pid, uint32_t tid)
{
	uint64_t key = tid;
	struct smi_task *task = SMI_KEYED(&tasks->threads, &key, struct smi_task);
	struct smi_task_group *group;

	if (!task || (task->group && task->group->pid == pid && task->era == task->group->era))
		return task;
	group = find_group(tasks, pid);
	if (!group || (!group->machine && begin_group(tasks, group, NULL)))
		return NULL;
	group->thread_count++;
	*task = (struct smi_task){ tid, group, group->era, present_name(tasks, tid) };
	return task;
}

static int follow_mapping(struct smi_task_group *group, const struct smi_mapped *mapping)
{
	char build_id[2 * SMI_RECORD_BUILD_ID_BYTES + 1] = "";
	struct selfmon_map map = {
		.start = mapping->start,
		.end = mapping->start + mapping->length,
		.offset = mapping->offset,
		.path = mapping->path,
		.build_id = build_id,
		.inode = mapping->inode,
		.major = mapping->major,
		.minor = mapping->minor,
		.protection = mapping->protection,
		.shared = mapping->flags & MAP_SHARED,
	};

	for (size_t i = 0; i < mapping->build_id_size; i++)
		snprintf(build_id + 2 * i, 3, "%02x", mapping->build_id[i]);
	forget_sites(group);
	return selfmon_machine_add_map(group->machine, &map);
}

static int follow_fork(struct smi_tasks *tasks, const struct smi_record *record)
{
	struct smi_task *parent = smi_tasks_look_up(tasks, record->parent.pid, record->parent.tid);
	struct smi_task_group *group = find_group(tasks, record->pid);
	struct smi_task *child;

	if (!parent || !group ||
	    (group != parent->group && begin_group(tasks, group, parent->group->machine)))
		return smi_no_memory();
	child = smi_tasks_look_up(tasks, record->pid, record->tid);
	if (!child)
		return smi_no_memory();
	child->name = parent->name;
	return 0;
}

/* Whichever thread calls exec, it is the only one afterwards. */
static int follow_comm(struct smi_tasks *tasks, struct smi_task *task,
		       const struct smi_record *record)
{
	if (record->comm.exec) {
		end_group(tasks, task->group);
		task = smi_tasks_look_up(tasks, record->pid, record->tid);
	}
	if (task)
		task->name = smi_intern(&tasks->names, record->comm.name);
	return task && task->name ? 0 : smi_no_memory();
}

int smi_tasks_follow(struct smi_tasks *tasks, const struct smi_record *record)
{
	struct smi_task *task;

	tasks->latest = NULL;
	if (record->type == PERF_RECORD_FORK)
		return follow_fork(tasks, record);
	task = smi_tasks_look_up(tasks, record->pid, record->tid);
	if (!task)
		return smi_no_memory();
	if (record->type == PERF_RECORD_COMM)
		return follow_comm(tasks, task, record);
	if (record->type == PERF_RECORD_EXIT) {
		task->era = 0;
		if (!--task->group->thread_count)
			end_group(tasks, task->group);
		return 0;
	}
	if (record->mode != SELFMON_CPU_USER || task->group->machine == tasks->root)
		return 0;
	return follow_mapping(task->group, &record->mapping);
}

struct adoption {
	struct smi_tasks *tasks;
	struct selfmon_machine *live;
	pid_t pid;
};

/* Only a live machine can read a deleted library from memory, which it does for the family. */
static int adopt_file(const struct selfmon_map *map __attribute__((unused)),
		      void *context __attribute__((unused)))
{
	return 0;
}

static int adopt_thread(pid_t tid, const char *name, void *context)
{
	const struct adoption *adoption = context;
	struct smi_task *task =
		smi_tasks_look_up(adoption->tasks, (uint32_t)adoption->pid, (uint32_t)tid);

	if (task)
		task->name = smi_intern(&adoption->tasks->names, name);
	return task && task->name ? 0 : smi_no_memory();
}

int smi_tasks_adopt(struct smi_tasks *tasks, pid_t pid)
{
	struct adoption adoption = { .tasks = tasks, .pid = pid };
	struct smi_task_group *group = find_group(tasks, (uint64_t)pid);
	int error = group ? smi_machine_open_live(&adoption.live, pid, true, tasks->root)
			  : smi_no_memory();

	tasks->latest = NULL;
	if (!error)
		error = selfmon_machine_for_each_map(adoption.live, adopt_file, NULL);
	if (!error)
		error = begin_group(tasks, group, adoption.live);
	if (!error)
		error = selfmon_machine_for_each_thread(adoption.live, adopt_thread, &adoption);
	selfmon_machine_close(adoption.live);
	return error;
}

int smi_tasks_refresh(struct smi_tasks *tasks)
{
	struct smi_task_group *group;

	if (!tasks->own_pid)
		return 0;
	SMI_FOR_EACH_VALUE(group, &tasks->groups)
		forget_sites(group);
	/* selfmon_machine_refresh() would have the kernel's symbols read again at each drain. */
	return smi_machine_reread_maps(tasks->root);
}
