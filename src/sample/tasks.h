/* SPDX-License-Identifier: MIT */
/* The processes and threads that samples come from, each process with its machine. */
#ifndef SMI_SAMPLE_TASKS_H
#define SMI_SAMPLE_TASKS_H

#include "base/array.h"
#include "base/error.h"
#include "base/hashmap.h"
#include "sample/record.h"

struct smi_task_group {
	uint64_t pid;                    /* the key */
	struct selfmon_machine *machine; /* NULL once the process has ended */
	struct smi_hashmap sites;        /* by user address, since the mappings last changed */
	uint64_t era;                    /* changes with each fork and exec under this pid */
	size_t thread_count;
};

struct smi_task {
	uint64_t tid; /* the key */
	struct smi_task_group *group;
	uint64_t era; /* the thread is alive while this is its group's */
	const char *name;
};

struct smi_tasks {
	struct selfmon_machine *root; /* of the family: live, or recorded with no mappings */
	pid_t own_pid;                /* if root is live; else 0 */
	struct smi_hashmap groups, threads, names;
	struct smi_task *latest;
	uint64_t era;
};

int smi_tasks_open(struct smi_tasks *tasks, bool live, bool kernel);
void smi_tasks_close(struct smi_tasks *tasks);

/* Follows an MMAP2, COMM, FORK or EXIT record. */
int smi_tasks_follow(struct smi_tasks *tasks, const struct smi_record *record);

/* Takes in a running process, with the mappings and threads that it has now. */
int smi_tasks_adopt(struct smi_tasks *tasks, pid_t pid);

/* Reads the live machine's mappings again. */
int smi_tasks_refresh(struct smi_tasks *tasks);

struct smi_task *smi_tasks_look_up(struct smi_tasks *tasks, uint32_t pid, uint32_t tid);

/* Finds a thread, or adds one that no record has announced. Returns NULL if memory has run out. */
static inline struct smi_task *smi_tasks_find(struct smi_tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct smi_task *task = tasks->latest;

	if (SMI_LIKELY(task && task->tid == tid && task->group->pid == pid))
		return task;
	return tasks->latest = smi_tasks_look_up(tasks, pid, tid);
}

#endif
