/* SPDX-License-Identifier: MIT */
/*
 * The begin and the end of a wrapped call. This file is compiled to use general registers only.
 *
 * A call's frame cannot be on the stack, where it would move the arguments. It is in a table, under
 * the stack pointer of its caller. Two calls that are in progress never have the same one, so an
 * entry needs no lock and is never released, whatever threads, signals, fibers and longjmp do.
 * Only a runtime that copies stacks in and out breaks that rule.
 */
#include <errno.h>
#include <sys/mman.h>
#include <unwind.h>

#include "hook/preload.h"

enum {
	FRAMES = 1 << 21,
	PROBES = 16,
	/* A tail call nests in its caller. Past this many in a row, it takes its caller's place. */
	MAX_TAIL_CALLS = 32
};

struct frame {
	struct smi_link link;
	uintptr_t key;
	struct selfmon_scope scope;
	/* A call and its tail calls form a chain, whose first frame knows the last. */
	struct frame *last, *outer;
};

static struct frame *frames;
static bool are_stacks_copied;

void smi_hook_expect_copied_stacks(void)
{
	SMI_STORE(are_stacks_copied, true);
}

int smi_hook_map_frames(void)
{
	const size_t size = FRAMES * sizeof(*frames);

	frames = mmap(NULL, size, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (frames == MAP_FAILED)
		return errno;
	madvise(frames, size, MADV_NOHUGEPAGE);
	return 0;
}

/* A key is a stack pointer, and below it the place in the chain. */
SMI_ALWAYS_INLINE uintptr_t key_of(uintptr_t stack)
{
	return stack * MAX_TAIL_CALLS;
}

/* Neighbours on a stack are neighbours in the table, so that few of its pages are touched. */
SMI_ALWAYS_INLINE struct frame *find_frame(uintptr_t key)
{
	uintptr_t stack = key / MAX_TAIL_CALLS;
	uint64_t hash = key_of(stack >> 16) + key % MAX_TAIL_CALLS;

	for (unsigned probe = 0; probe < PROBES; probe++) {
		struct frame *frame;
		uintptr_t found;

		hash = (hash + 1) * UINT64_C(0x9e3779b97f4a7c15);
		frame = &frames[((hash >> 40) + stack / 16) % FRAMES];
		found = SMI_LOAD(frame->key);
		if (SMI_LIKELY(found == key) ||
		    (!found && __atomic_compare_exchange_n(&frame->key, &found, key, false,
							   __ATOMIC_RELAXED, __ATOMIC_RELAXED)))
			return frame;
	}
	return NULL;
}

/* The function will return to the thunk of the chain's first call, which then ends them all. */
static SMI_NOINLINE void enter_by_tail_call(struct smi_hooked *function, uintptr_t stack,
					    struct frame *first)
{
	struct frame *outer = first->last, *frame;

	if (outer->key % MAX_TAIL_CALLS == MAX_TAIL_CALLS - 1) {
		first->last = outer->outer;
		smi_wrapped_end(&outer->scope, stack);
		outer = first->last;
	}
	frame = find_frame(outer->key + 1);
	if (smi_wrapped_begin(&function->region, frame ? &frame->scope : NULL, stack) && frame) {
		frame->outer = outer;
		first->last = frame;
	}
}

/*
 * A function that looks at its caller must not see the thunk. The chain that reaches it by a tail
 * call is given up, and its calls are found to be abandoned, as after a longjmp.
 */
static SMI_NOINLINE intptr_t notice(enum smi_role role, uintptr_t stack, const void *return_address,
				    struct frame *first)
{
	if (role == SMI_MODULES_CHANGE) {
		smi_wrapped_aside(smi_hook_scan, stack);
	} else if (role == SMI_THREAD_ENDS) {
		smi_wrapped_run(smi_hook_thread_ends);
	} else if (return_address == smi_arch_thunk_return) {
		first->last = NULL;
		return -(intptr_t)&first->link;
	}
	return 0;
}

intptr_t smi_hook_enter(struct smi_hooked *function, uintptr_t stack, const void *return_address,
			struct smi_link *saved)
{
	struct frame *frame;

	if (SMI_UNLIKELY(function->role != SMI_MEASURED))
		return notice(function->role, stack, return_address, (struct frame *)saved);
	if (SMI_UNLIKELY(return_address == smi_arch_thunk_return)) {
		enter_by_tail_call(function, stack, (struct frame *)saved);
		return 0;
	}
	frame = find_frame(key_of(stack));
	if (SMI_UNLIKELY(!frame || (frame->last && SMI_LOAD(are_stacks_copied)))) {
		smi_wrapped_begin(&function->region, NULL, stack);
		return 0;
	}
	frame->link.return_address = return_address;
	frame->link.saved = saved;
	frame->link.resume = function->resume;
	frame->last = frame;
	if (SMI_LIKELY(smi_wrapped_begin(&function->region, &frame->scope, stack)))
		return (intptr_t)&frame->link;
	frame->last = NULL;
	return 0;
}

static SMI_NOINLINE void leave_tail_calls(struct frame *first)
{
	for (struct frame *frame; (frame = first->last);) {
		first->last = frame->outer;
		smi_wrapped_end(&frame->scope, frame->key / MAX_TAIL_CALLS);
	}
}

void smi_hook_leave(struct smi_link *link)
{
	struct frame *first = (struct frame *)link;

	if (SMI_UNLIKELY(first->last != first)) {
		leave_tail_calls(first);
		return;
	}
	first->last = NULL;
	smi_wrapped_end(&first->scope, first->key / MAX_TAIL_CALLS);
}

/* The unwinder calls this when an exception or a cancellation passes through the thunk. */
_Unwind_Reason_Code smi_hook_personality(int version, _Unwind_Action actions, uint64_t kind,
					 struct _Unwind_Exception *exception,
					 struct _Unwind_Context *context);

__attribute__((used)) _Unwind_Reason_Code smi_hook_personality(int version, _Unwind_Action actions,
							       uint64_t kind,
							       struct _Unwind_Exception *exception,
							       struct _Unwind_Context *context)
{
	struct frame *frame;

	(void)version, (void)kind, (void)exception;
	if (actions & _UA_CLEANUP_PHASE && (frame = find_frame(key_of(_Unwind_GetCFA(context)))))
		smi_hook_leave(&frame->link);
	return _URC_CONTINUE_UNWIND;
}
