/* SPDX-License-Identifier: MIT */
/*
 * Tasks are regions that can be suspended, and resumed on any thread.
 *
 *	struct selfmon_task *task = selfmon_task_begin("request");
 *	...
 *	selfmon_task_suspend(task);
 *	...
 *	selfmon_task_resume(task);
 *	...
 *	selfmon_task_end(task);
 *
 * Wall time runs from the begin to the end. Every other event is counted only while the task runs.
 * A region that begins meanwhile is the task's child, and is suspended and resumed with it. A task
 * is a root of the report's tree, as it may outlive the region that began it. One task runs on a
 * thread at a time: if another starts there, the first waits until that one suspends or ends.
 *
 * These functions never fail, take NULL and leave errno alone. Only one thread may use a task at a
 * time. C++20 coroutines have a wrapper in <selfmon/coroutine.h>.
 */
#ifndef SELFMON_TASK_H
#define SELFMON_TASK_H

#include <selfmon/status.h>

/* A task that has begun. */
struct selfmon_task;

#ifndef SELFMON_DISABLE

SELFMON_BEGIN_DECLS

/* Begins a task, which then runs on this thread. Returns NULL if regions are off. */
SELFMON_API struct selfmon_task *selfmon_task_begin(const char *name);

/* Does the same with a name of so many bytes, which need not end in a zero. */
SELFMON_API struct selfmon_task *selfmon_task_begin_n(const char *name, size_t length);

/* Stops counting for a task. Call it on the task's thread, before another thread may resume it. */
SELFMON_API void selfmon_task_suspend(struct selfmon_task *task);

/* Lets a suspended task run on this thread. */
SELFMON_API void selfmon_task_resume(struct selfmon_task *task);

/* Records and releases a task that is suspended, or that runs on this thread. */
SELFMON_API void selfmon_task_end(struct selfmon_task *task);

SELFMON_END_DECLS

#else

static __inline__ struct selfmon_task *selfmon_no_task_(const char *name, size_t length)
{
	(void)name;
	(void)length;
	return NULL;
}

#define selfmon_task_begin(name) selfmon_no_task_(name, 0)
#define selfmon_task_begin_n(name, length) selfmon_no_task_(name, length)
#define selfmon_task_suspend(task) ((void)(task))
#define selfmon_task_resume(task) ((void)(task))
#define selfmon_task_end(task) ((void)(task))

#endif
#endif
