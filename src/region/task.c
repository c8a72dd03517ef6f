/* SPDX-License-Identifier: MIT */
/*
 * A task that runs is an open call under the recorder's root of tasks. To suspend it, its call and
 * those inside are lifted into a list of progresses, outermost first. To resume it, they are opened
 * again in the tree of whichever thread that happens on. The first progress is the task's handle.
 */
#include <selfmon/task.h>

#include "region/progress.h"

static struct smi_progress *progress_of(struct selfmon_task *task)
{
	return (struct smi_progress *)task;
}

/* Gives a progress to each call that began in this run. Without memory, those are detached. */
static void prepare_calls(struct smi_recorder *recorder)
{
	for (struct smi_node *node = recorder->at; smi_is_plain(recorder, node);
	     node = node->parent) {
		struct smi_progress *call = node->rest->carried ? NULL : smi_progress_new(recorder);

		if (call) {
			smi_progress_identify(call, node);
			smi_set_use(call, SMI_IN_TASK);
			node->rest->carried = call;
		} else if (!node->rest->carried) {
			smi_detach_inside(recorder, node->parent, true);
		}
	}
}

struct smi_progress *smi_task_lift(struct smi_recorder *recorder)
{
	struct smi_progress *task = recorder->task, *inner = NULL;

	if (!task)
		return NULL;
	if (recorder->at != task->node)
		prepare_calls(recorder);
	/* Only an update notes that an event is missing here, which the next thread cannot know. */
	if (!smi_is_quiet(recorder, task->node) || recorder->lacks_events)
		smi_totals_update(recorder);
	while (inner != task) {
		struct smi_node *node = recorder->at, *outer = smi_enclosing(recorder, node);
		struct smi_progress *call = smi_lift(recorder, node, NULL, outer);

		SMI_STORE(call->next, inner);
		if (call->scope) {
			recorder->lifted[recorder->lifted_count++ % SMI_LENGTH(recorder->lifted)] =
				call;
			smi_set_use(call, SMI_LIFTED);
		}
		inner = call;
		recorder->at = outer;
	}
	recorder->task = NULL;
	recorder->too_deep = 0;
	return task;
}

/* Tasks themselves may go past the limit on paths, as there are no more of them than names. */
static struct smi_node *node_for(struct smi_recorder *recorder, struct smi_node *parent,
				 const struct smi_progress *call)
{
	struct smi_given name;

	if (SMI_LIKELY(call->node->parent == parent))
		return call->node;
	name = smi_given_of(call->node->rest->name);
	return smi_node_get(recorder, parent, &name);
}

/*
 * The frames that the calls had say nothing about the stack that they continue on. Their ends have
 * to take the slow path.
 */
static void reopen(struct smi_recorder *recorder, struct smi_node *node, struct smi_progress *call)
{
	SMI_STORE(call->node, node);
	call->resumptions += call->start_ns != 0;
	node->scope = call->scope ? call->scope : &node->own;
	node->frame = SMI_NO_FRAME;
	node->rest->carried = call;
	node->series[SMI_QUIET].window = 0;
	if (call->weight) {
		recorder->measure_begin(recorder->plan, &node->own, node, recorder);
		return;
	}
	smi_node_divert(node);
	smi_set_state(node, SMI_UNMEASURED);
	smi_hand_back(recorder, node);
}

/* Takes up the first of these calls that has not ended while it was suspended, or returns NULL. */
static struct smi_progress *take_up(struct smi_progress *call)
{
	while (call && call->scope &&
	       __atomic_exchange_n(&call->use, SMI_IN_TASK, __ATOMIC_ACQ_REL) == SMI_ENDED) {
		struct smi_progress *ended = call;

		call = call->next;
		smi_progress_free(ended);
	}
	return call;
}

static void drop_calls(struct smi_recorder *recorder, struct smi_progress *call)
{
	for (struct smi_progress *next; call; call = next) {
		next = take_up(call->next);
		smi_drop(recorder, SMI_DROP_LIMIT);
		smi_progress_free(call);
	}
}

/* The task may have been resumed elsewhere since, so the call is copied first and claimed after. */
bool smi_end_suspended(struct smi_recorder *recorder, const struct selfmon_scope *scope)
{
	struct smi_progress *copy = recorder->scratch;

	for (size_t i = 1; i <= SMI_LENGTH(recorder->lifted); i++) {
		struct smi_progress *call = recorder->lifted[(recorder->lifted_count - i) %
							     SMI_LENGTH(recorder->lifted)];
		uint64_t lifted = SMI_LIFTED;

		if (!call || smi_use_of(call) != SMI_LIFTED)
			continue;
		smi_copy_words(copy, call, smi_progress_bytes());
		if (!smi_is_call_of(copy, scope) || copy->node->rest->recorder != recorder ||
		    !__atomic_compare_exchange_n(&call->use, &lifted, SMI_ENDED, false,
						 __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
			continue;
		smi_totals_update(recorder);
		smi_progress_reach(copy, smi_reading_ns(recorder));
		smi_record(recorder, copy->node, copy, smi_reading_ns(recorder));
		return true;
	}
	return false;
}

void smi_task_run(struct smi_recorder *recorder, struct smi_progress *task)
{
	uintptr_t frame = SMI_LOAD(recorder->gate);
	struct smi_node *node = task ? node_for(recorder, recorder->tasks, task) : NULL;
	struct smi_progress *call = task, *next;

	if (!node) {
		if (task)
			smi_set_use(task, SMI_SUSPENDED);
		smi_hand_back(recorder, recorder->at);
		return;
	}
	recorder->too_deep = 0;
	recorder->host = recorder->at;
	recorder->task = task;
	smi_set_use(task, SMI_RUNNING);
	for (;; call = next) {
		next = take_up(call->next);
		reopen(recorder, node, call);
		if (!next)
			return;
		smi_hold(recorder, node, frame);
		node = node_for(recorder, node, next);
		if (!node)
			break;
	}
	drop_calls(recorder, next);
	smi_hand_back(recorder, recorder->at);
}

/* Runs a task in place of the one that runs now, if there is one. */
static void start(struct smi_recorder *recorder, struct smi_progress *task)
{
	task->outer = NULL;
	if (recorder->task) {
		smi_fast_peek(recorder);
		task->outer = smi_task_lift(recorder);
		smi_set_use(task->outer, SMI_WAITING);
	}
	smi_task_run(recorder, task);
}

/* A task that has begun goes on even if regions have been switched off. */
SMI_ALWAYS_INLINE struct smi_recorder *acquire(enum smi_attach when)
{
	struct smi_recorder *recorder = smi_recorder;

	return SMI_LIKELY(smi_take(recorder)) ? recorder
					      : smi_acquire_or_drop(SMI_ARCH_CALLERS_STACK(), when);
}

struct selfmon_task *selfmon_task_begin_n(const char *text, size_t length)
{
	struct smi_recorder *recorder = selfmon_is_on_() ? acquire(SMI_ATTACH_IF_ON) : NULL;
	struct smi_progress *task;
	struct smi_given name;
	struct smi_node *node;

	if (!recorder)
		return NULL;
	name = smi_give(text, length);
	node = smi_node_find(recorder, recorder->tasks, 0, &name);
	if (!node && !smi_name_fits(&name, false))
		name = smi_give(SMI_OTHER, SMI_TO_ZERO);
	node = node ? node : smi_node_get(recorder, recorder->tasks, &name);
	task = node ? smi_progress_new(recorder) : NULL;
	if (!task) {
		smi_drop(recorder, SMI_DROP_LIMIT);
		smi_hand_back(recorder, recorder->at);
		return NULL;
	}
	SMI_STORE(task->node, node);
	task->weight = 1;
	start(recorder, task);
	return (struct selfmon_task *)task;
}

struct selfmon_task *selfmon_task_begin(const char *name)
{
	return selfmon_task_begin_n(name, SMI_TO_ZERO);
}

/* Suspends a task that waits on this thread. Returns false if it does not. */
static bool stop_waiting(struct smi_recorder *recorder, struct smi_progress *task)
{
	struct smi_progress *later = recorder->task;

	while (later && later->outer != task)
		later = later->outer;
	if (!later)
		return false;
	later->outer = task->outer;
	smi_set_use(task, SMI_SUSPENDED);
	return true;
}

/* A forked child finds its parent's tasks zeroed, and so unused. */
static bool is_live(struct selfmon_task *task)
{
	return task && smi_use_of(progress_of(task)) != SMI_UNUSED;
}

void selfmon_task_suspend(struct selfmon_task *handle)
{
	struct smi_recorder *recorder = is_live(handle) ? acquire(SMI_ATTACH_ALWAYS) : NULL;
	struct smi_progress *task = progress_of(handle), *outer;

	if (!recorder)
		return;
	if (SMI_UNLIKELY(recorder->task != task)) {
		if (!stop_waiting(recorder, task) && smi_use_of(task) != SMI_SUSPENDED)
			smi_drop(recorder, SMI_DROP_MISUSED);
		smi_hand_back(recorder, recorder->at);
		return;
	}
	smi_fast_peek(recorder);
	outer = smi_task_lift(recorder)->outer;
	smi_set_use(task, SMI_SUSPENDED);
	if (SMI_UNLIKELY(outer))
		smi_task_run(recorder, outer);
	else
		smi_hand_back(recorder, recorder->at);
}

/* Returns whether the task now runs on this thread. Either way the recorder is released. */
static bool resume(struct smi_recorder *recorder, struct smi_progress *task)
{
	if (SMI_LIKELY(smi_use_of(task) == SMI_SUSPENDED) || stop_waiting(recorder, task)) {
		start(recorder, task);
	} else {
		if (recorder->task != task)
			smi_drop(recorder, SMI_DROP_MISUSED);
		smi_hand_back(recorder, recorder->at);
	}
	return recorder->task == task;
}

void selfmon_task_resume(struct selfmon_task *task)
{
	struct smi_recorder *recorder = is_live(task) ? acquire(SMI_ATTACH_ALWAYS) : NULL;

	if (recorder)
		resume(recorder, progress_of(task));
}

void selfmon_task_end(struct selfmon_task *handle)
{
	struct smi_recorder *recorder = is_live(handle) ? acquire(SMI_ATTACH_ALWAYS) : NULL;
	struct smi_progress *task = progress_of(handle), *outer;

	if (!recorder ||
	    (recorder->task != task && !(resume(recorder, task) && acquire(SMI_ATTACH_ALWAYS))))
		return;
	outer = task->outer;
	smi_fast_peek(recorder);
	smi_end_call(recorder, task->node);
	recorder->task = NULL;
	smi_keep_row_room(recorder);
	smi_task_run(recorder, outer);
}
