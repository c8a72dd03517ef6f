/* SPDX-License-Identifier: MIT */
/*
 * A longjmp leaves a scoped call without its end, and so does a coroutine that suspends. This finds
 * out that the stack frame of such a call is gone. A call that was wrongly taken for gone still
 * counts when it ends.
 */
#include <linux/futex.h>
#include <sys/auxv.h>

#include "region/progress.h"

enum {
	/* The variables of this many open calls are looked at, from the innermost outwards. */
	PROBES = 8,
	/* A signal handler runs more than this far below the code that it has interrupted. */
	SIGNAL_FRAME_BYTES = 512
};

/* The kernel puts the auxiliary data above the first stack, and libc a thread above its own. */
uintptr_t smi_stack_top(void)
{
	uintptr_t thread = (uintptr_t)pthread_self();
	bool is_first = smi_thread_id() == getpid();

	return is_first ? getauxval(AT_RANDOM) : thread;
}

/* A fiber's or a handler's stack that lies above the thread's own comes out as very deep. */
static uintptr_t depth_of(const struct smi_recorder *recorder, uintptr_t frame)
{
	return recorder->stack_top - frame;
}

/* The kernel does the comparing, as the memory may have been unmapped. No thread is woken. */
bool smi_scope_is_gone(const struct selfmon_scope *scope, const struct smi_node *node)
{
	SMI_KEEP_ERRNO;
	uint32_t expected;

	memcpy(&expected, (const void *)&node, sizeof(expected));
	return syscall(SYS_futex, scope, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, &expected, expected) <
		       0 &&
	       (errno == EAGAIN || errno == EFAULT);
}

/* Two calls whose variables lie in coroutines nest only if one function has both. */
static bool is_other_coroutine(const struct smi_node *node, const struct smi_request *request)
{
	const struct selfmon_site *site = request->site;

	if (!site || !site->self || site->self == site || !node->rest->function ||
	    (uintptr_t)request->scope - request->frame < request->top - request->frame)
		return false;
	return node->rest->function != site->self || node->id == SMI_LOAD(site->id);
}

static bool is_gone(const struct smi_recorder *recorder, const struct smi_node *node,
		    const struct smi_request *request)
{
	if (node->scope == request->scope)
		return true;
	if (node->frame == SMI_NO_FRAME)
		return false;
	if (depth_of(recorder, request->frame) < depth_of(recorder, node->frame))
		return true;
	/* A call that began within the request's own frame must have begun in the same function. */
	return request->scope && node->frame - request->frame < request->top - request->frame &&
	       (node->caller != request->caller || is_other_coroutine(node, request));
}

/* Returns the outermost call that is gone, or NULL. */
static struct smi_node *find_gone(const struct smi_recorder *recorder,
				  const struct smi_request *request, unsigned probes)
{
	struct smi_node *gone = NULL;

	for (struct smi_node *node = recorder->at; smi_is_plain(recorder, node);
	     node = node->parent) {
		if (node->scope == &node->own)
			continue;
		if (is_gone(recorder, node, request)) {
			gone = node;
		} else if (probes && node->frame != SMI_NO_FRAME) {
			probes--;
			gone = smi_scope_is_gone(node->scope, node) ? node : gone;
		} else if (!probes && node->frame != request->frame) {
			break;
		}
	}
	return gone;
}

void smi_leave_gone_frames(struct smi_recorder *recorder, const struct smi_request *request,
			   bool thorough)
{
	struct smi_node *gone;

	thorough = thorough && recorder->at->frame != SMI_NO_FRAME;
	if (thorough)
		smi_pause_now(recorder);
	gone = find_gone(recorder, request, thorough ? PROBES : 0);
	if (thorough)
		smi_resume(recorder);
	if (!gone)
		return;
	smi_fast_peek(recorder);
	smi_detach_inside(recorder, gone->parent, true);
}

static bool is_on_signal_stack(void)
{
	SMI_KEEP_ERRNO;
	stack_t stack;

	return !sigaltstack(NULL, &stack) && stack.ss_flags & SS_ONSTACK;
}

static void make_even(uint64_t *steps)
{
	*steps += *steps % 2;
}

/*
 * Finds the open calls again from the nodes, which are in order, parents first. A call that was
 * being added counts, though its figures may lack it.
 */
static void repair(struct smi_recorder *recorder)
{
	struct smi_node *plain = recorder->root, *in_task = recorder->tasks;

	for (struct smi_node *node = recorder->root; node; node = node->rest->next) {
		/* A quiet call steps only the node's own number, and does so before it closes. */
		if (node->steps % 2 && !(node->rest->steps % 2))
			smi_set_state(node, SMI_CLOSED);
		make_even(&node->steps);
		make_even(&node->rest->steps);
		if (smi_state_of(node) == SMI_CLOSED)
			node->rest->carried = NULL;
		else if (node->parent == plain)
			plain = node;
		else if (node->parent == in_task)
			in_task = node;
	}
	make_even(&recorder->moves);
	recorder->host = plain;
	recorder->at = in_task->parent ? in_task : plain;
	if (in_task->parent || !recorder->task)
		return;
	/* The task was starting or stopping. It goes on without the calls that were inside it. */
	recorder->task->next = NULL;
	if (smi_use_of(recorder->task) == SMI_RUNNING)
		smi_set_use(recorder->task, SMI_SUSPENDED);
	recorder->task = NULL;
}

bool smi_recover(struct smi_recorder *recorder, uintptr_t frame)
{
	if (depth_of(recorder, frame) >
		    depth_of(recorder, SMI_LOAD(recorder->gate)) + SIGNAL_FRAME_BYTES ||
	    is_on_signal_stack())
		return false;
	SMI_STORE(recorder->gate, frame);
	repair(recorder);
	if (recorder->plan)
		smi_plan_recover(recorder->plan);
	recorder->wanted = (struct smi_wanted){ 0 };
	recorder->edge = (struct smi_edge){ .kind = SMI_EDGE_NONE };
	smi_totals_update(recorder);
	return true;
}
