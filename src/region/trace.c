/* SPDX-License-Identifier: MIT */
/*
 * The trace is one array of calls for the whole process. To keep the last calls, it wraps around.
 */
#include "region/store.h"

enum {
	/* A thread takes this many entries at once, so that threads seldom meet. */
	BLOCK = 32
};

static struct smi_call *next_of_first(struct smi_recorder *recorder, struct smi_recorders *process)
{
	size_t size = smi_config.trace_calls, first;
	struct smi_call *call;

	if (!recorder->trace_left) {
		if (SMI_LOAD(process->trace_taken) >= size)
			return NULL;
		first = __atomic_fetch_add(&process->trace_taken, BLOCK, __ATOMIC_RELAXED);
		if (first >= size)
			return NULL;
		recorder->trace_next = smi_call_at(process->trace, first);
		SELFMON_HOT_BARRIER();
		recorder->trace_left = smi_least(size - first, BLOCK);
	}
	call = recorder->trace_next;
	recorder->trace_left--;
	SELFMON_HOT_BARRIER();
	recorder->trace_next = smi_call_at(call, 1);
	return call;
}

/* A snapshot skips an entry that has no name, so the name is cleared while the rest changes. */
static struct smi_call *next_of_last(struct smi_recorders *process)
{
	size_t taken = __atomic_fetch_add(&process->trace_taken, 1, __ATOMIC_RELAXED);
	struct smi_call *call = smi_call_at(process->trace, taken % smi_config.trace_calls);

	(void)__atomic_exchange_n(&call->name, NULL, __ATOMIC_ACQ_REL);
	return call;
}

void smi_trace(struct smi_recorder *recorder, const struct smi_node *node, uint64_t start_ns,
	       uint64_t *values, bool async)
{
	struct smi_recorders *process = smi_recorders(false);
	struct smi_call *call = NULL;

	if (recorder->calibrating || values[0] < smi_config.trace_over_ns)
		return;
	if (process->trace)
		call = smi_config.trace_last ? next_of_last(process)
					     : next_of_first(recorder, process);
	if (!call) {
		smi_drop(recorder, SMI_DROP_TRACE);
		return;
	}
	if (!async) {
		/* Rounding, or a new anchor of the clock, must not end a call before its child. */
		if (start_ns + values[0] < recorder->trace_end_ns)
			values[0] = recorder->trace_end_ns - start_ns;
		recorder->trace_end_ns = start_ns + values[0];
	}
	call->async = async;
	smi_call_write(call, node, start_ns, values);
}
