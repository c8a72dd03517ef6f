/* SPDX-License-Identifier: MIT */
/* The options of sampling, and the attribute that they ask for. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/stack.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/sysfs.h"
#include "sample/options.h"

enum {
	DEFAULT_FREQUENCY = 4000,
	DEFAULT_DWARF_FREQUENCY = 1000,
	DEFAULT_STACK_BYTES = 16384,
	REST_OF_SAMPLE_BYTES = 2048,
	SHORTEST_TIMER_NS = 10000 /* the kernel's; a shorter period would understate each weight */
};

/* In the order of the bits of enum selfmon_key. */
static const char *const key_names[] = { "symbol", "module", "line", "instruction",
					 "thread", "mode",   "data" };

static unsigned find_key(const char *name, size_t length)
{
	for (size_t i = 0; i < SMI_LENGTH(key_names); i++)
		if (strlen(key_names[i]) == length && !strncasecmp(key_names[i], name, length))
			return 1U << i;
	return 0;
}

int selfmon_keys_parse(unsigned *keys, const char *text)
{
	static const char separators[] = ", \t\r\n";
	unsigned found = 0;

	if (!keys || !text)
		return smi_fail(EINVAL, "selfmon_keys_parse needs a result and a text");
	text += strspn(text, separators);
	do {
		size_t length = strcspn(text, separators);
		unsigned key = find_key(text, length);

		if (!key)
			return smi_fail(
				EINVAL,
				"there is no key \"%.*s\"; choose from symbol, module, line, "
				"instruction, thread, mode and data",
				length < 64 ? (int)length : 64, text);
		found |= key;
		text += length + strspn(text + length, separators);
	} while (*text);
	*keys = found;
	return 0;
}

int smi_sample_options(struct selfmon_sample_opts *opts, const struct selfmon_sample_opts *given)
{
	int error = smi_copy_options(opts, sizeof(*opts), given);

	if (error)
		return error;
	/* The copy is passed on as options itself. */
	opts->size = sizeof(*opts);
	if (opts->keys >> SMI_LENGTH(key_names))
		return smi_fail(EINVAL, "the keys %#x are no mask of enum selfmon_key", opts->keys);
	if ((unsigned)opts->call_graph > SELFMON_CALL_GRAPH_DWARF)
		return smi_fail(EINVAL, "%d is no enum selfmon_call_graph", (int)opts->call_graph);
	if (opts->frequency && opts->period)
		return smi_fail(EINVAL, "give a frequency or a period, and not both");
	if (opts->period > INT64_MAX)
		return smi_fail(EINVAL, "the period must be below 2^63");
	if (opts->stack_bytes > SELFMON_MAX_STACK_BYTES)
		return smi_fail(EINVAL, "a sample can hold %d bytes of stack, and not %u",
				SELFMON_MAX_STACK_BYTES, opts->stack_bytes);
	if (!opts->keys)
		opts->keys = SELFMON_KEY_SYMBOL | SELFMON_KEY_MODULE;
	if (opts->keys & SELFMON_KEY_INSTRUCTION)
		opts->keys |= SELFMON_KEY_MODULE;
	opts->stack_bytes = opts->stack_bytes ? (opts->stack_bytes + 7) & ~7U : DEFAULT_STACK_BYTES;
	if (opts->call_graph == SELFMON_CALL_GRAPH_DWARF && opts->pages > 0 &&
	    (uint64_t)opts->pages * (uint64_t)getpagesize() <
		    opts->stack_bytes + REST_OF_SAMPLE_BYTES)
		return smi_fail(EINVAL,
				"a ring of %d pages cannot hold a sample with %u bytes of stack",
				opts->pages, opts->stack_bytes);
	return 0;
}

static void choose_rate(struct perf_event_attr *attr, enum selfmon_event_kind kind,
			const struct selfmon_sample_opts *opts)
{
	bool dwarf = opts->call_graph == SELFMON_CALL_GRAPH_DWARF;

	if (opts->frequency || opts->period) {
		attr->freq = opts->frequency != 0;
		attr->sample_period = opts->frequency ? opts->frequency : opts->period;
	} else if (!attr->sample_period) {
		attr->freq = kind == SELFMON_EVENT_CORE || kind == SELFMON_EVENT_CLOCK;
		attr->sample_period = 1;
		if (attr->freq)
			attr->sample_freq = dwarf ? DEFAULT_DWARF_FREQUENCY : DEFAULT_FREQUENCY;
	}
}

static void limit_rate(struct perf_event_attr *attr, enum selfmon_event_kind kind)
{
	long limit;

	if (attr->freq &&
	    !smi_sysfs_read_long(&limit, "/proc/sys/kernel/perf_event_max_sample_rate") &&
	    limit > 0 && attr->sample_freq > (uint64_t)limit)
		attr->sample_freq = (uint64_t)limit;
	if (kind != SELFMON_EVENT_CLOCK)
		return;
	if (attr->freq && attr->sample_freq > SMI_SECOND / SHORTEST_TIMER_NS)
		attr->sample_freq = SMI_SECOND / SHORTEST_TIMER_NS;
	if (!attr->freq && attr->sample_period < SHORTEST_TIMER_NS)
		attr->sample_period = SHORTEST_TIMER_NS;
}

static int ask_for_stacks(struct perf_event_attr *attr, const struct selfmon_sample_opts *opts)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/*
	 * Newer kernels take a chain that may have kernel frames as a reason to ask for privilege.
	 */
	attr->exclude_callchain_kernel |= attr->exclude_kernel;
	if (opts->call_graph == SELFMON_CALL_GRAPH_FP)
		return 0;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = 1;
	attr->sample_stack_user = opts->stack_bytes;
	attr->sample_regs_user = selfmon_stack_sample_mask();
	if (!attr->sample_regs_user)
		return smi_fail(EOPNOTSUPP, "selfmon cannot unwind with DWARF on this CPU; use "
					    "frame pointers");
	return 0;
}

int selfmon_sample_attr(struct perf_event_attr *attr, const struct selfmon_event *event,
			const struct selfmon_sample_opts *given)
{
	struct selfmon_sample_opts opts;
	int error = smi_sample_options(&opts, given);

	if (error)
		return error;
	if (!attr || !event)
		return smi_fail(EINVAL, "selfmon_sample_attr needs an attribute and its event");
	if (event->kind == SELFMON_EVENT_TOPDOWN)
		return smi_fail(EOPNOTSUPP, "cannot sample \"%s\": top-down events only count",
				event->name);
	choose_rate(attr, event->kind, &opts);
	limit_rate(attr, event->kind);
	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	/* Asked for its period, a software event ignores a fixed one and samples every time. */
	if (attr->freq || attr->sample_period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (opts.keys & SELFMON_KEY_DATA)
		attr->sample_type |= PERF_SAMPLE_ADDR;
	return opts.call_graph ? ask_for_stacks(attr, &opts) : 0;
}
