/* SPDX-License-Identifier: MIT */
/* Individual calls in the Trace Event format, which Perfetto and chrome://tracing open. */
#include "base/array.h"
#include "write/json.h"

struct slice {
	const struct selfmon_result_call *call;
	uint64_t start_ns, end_ns; /* since the start of its process */
};

struct trace {
	struct smi_writer *writer;
	uint64_t origin_ns;
	enum selfmon_status statuses[SELFMON_RESULT_MAX_EVENTS];
};

/* Processes on different hosts may have the same pid, so merged ones are numbered. */
static int64_t pid_of(const struct selfmon_result *result, size_t process)
{
	return result->process_count == 1 ? result->processes->pid : (int64_t)process + 1;
}

static void begin_event(struct smi_writer *writer, const char *name, const char *phase,
			size_t process, int tid)
{
	smi_json_begin_row(writer);
	smi_json_text(writer, "name", name);
	smi_json_text(writer, "ph", phase);
	smi_json_integer(writer, "pid", pid_of(writer->result, process));
	smi_json_integer(writer, "tid", tid);
}

static void add_name(struct trace *trace, const char *kind, size_t process, int tid,
		     const char *name)
{
	begin_event(trace->writer, kind, "M", process, tid);
	smi_json_begin_object(trace->writer, "args");
	smi_json_text(trace->writer, "name", name);
	smi_json_end_object(trace->writer);
	smi_json_end_object(trace->writer);
}

static void add_names(struct trace *trace)
{
	const struct selfmon_result *result = trace->writer->result;

	for (size_t i = 0; i < result->process_count; i++) {
		char name[320];

		snprintf(name, sizeof(name), "%.100s (%s)",
			 smi_or_empty(result->processes[i].command),
			 smi_label_process(result, i, SMI_BY_PROCESS).text);
		add_name(trace, "process_name", i, 0, name);
	}
	for (size_t i = 0; i < result->thread_count; i++)
		add_name(trace, "thread_name", result->threads[i].process, result->threads[i].tid,
			 result->threads[i].name);
}

/* An exact count is a number. Anything else is text that gives the status. */
static void add_argument(const struct trace *trace, size_t index, uint64_t value)
{
	struct smi_writer *writer = trace->writer;
	const struct selfmon_result_event *event = &writer->result->events[index];
	enum selfmon_status status = trace->statuses[index];
	double scaled = (double)value * smi_event_scale(event);
	const char *key = smi_or_empty(event->name);

	if (value == SELFMON_NO_VALUE) {
		smi_json_text(writer, key,
			      selfmon_status_name(smi_worse(status, SELFMON_NOT_COUNTED)));
	} else if (status && smi_has_value(status)) {
		smi_json_key(writer, key);
		smi_putf(writer->out, "\"%.15g (%s)\"", scaled, selfmon_status_name(status));
	} else {
		smi_json_number(writer, key, scaled);
	}
}

/* A double would lose the nanoseconds of a late time, and with them the nesting. */
static void put_microseconds(struct smi_writer *writer, const char *key, uint64_t ns)
{
	smi_json_count(writer, key, ns / 1000);
	if (ns % 1000)
		smi_put_char(writer->out, '.');
	for (uint64_t rest = ns % 1000; rest; rest = rest % 100 * 10)
		smi_put_char(writer->out, (char)('0' + rest / 100));
}

static void begin_call(const struct trace *trace, const struct selfmon_result_call *call,
		       const char *phase, uint64_t time_ns)
{
	struct smi_writer *writer = trace->writer;
	const struct selfmon_result *result = writer->result;

	begin_event(writer, call->name, phase, call->process, call->tid);
	if (*phase != 'X') {
		smi_json_text(writer, "cat", "async");
		smi_json_count(writer, "id", (uint64_t)(call - result->trace));
	}
	if (call->process < result->process_count)
		time_ns = smi_add(time_ns,
				  result->processes[call->process].start_ns - trace->origin_ns);
	put_microseconds(writer, "ts", time_ns);
}

/* A call that does not nest is a pair of events on a track of its own. */
static void add_slice(const struct trace *trace, const struct slice *slice, bool nests)
{
	const struct selfmon_result_call *call = slice->call;
	struct smi_writer *writer = trace->writer;

	begin_call(trace, call, nests ? "X" : "b", slice->start_ns);
	if (nests)
		put_microseconds(writer, "dur", smi_growth(slice->start_ns, slice->end_ns));
	smi_json_begin_object(writer, "args");
	for (size_t i = 0; call->values && i < writer->result->event_count; i++)
		if ((int)i != writer->wall)
			add_argument(trace, i, call->values[i]);
	smi_json_end_object(writer);
	smi_json_end_object(writer);
	if (nests)
		return;
	begin_call(trace, call, "e", slice->end_ns);
	smi_json_end_object(writer);
}

static int by_thread(const struct slice *a, const struct slice *b)
{
	if (a->call->process != b->call->process)
		return SMI_COMPARE(a->call->process, b->call->process);
	return SMI_COMPARE(a->call->tid, b->call->tid);
}

/* Calls are recorded as they end, so of two with the same times, the later is the parent. */
static int parents_first(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;
	int order = by_thread(a, b);

	if (order)
		return order;
	if (a->start_ns != b->start_ns)
		return SMI_COMPARE(a->start_ns, b->start_ns);
	if (a->end_ns != b->end_ns)
		return SMI_COMPARE(b->end_ns, a->end_ns);
	return SMI_COMPARE(b->call, a->call);
}

static struct slice *sorted_slices(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;
	struct slice *slices =
		smi_arena_alloc(&writer->arena, result->trace_count, sizeof(*slices));

	if (!slices)
		return NULL;
	for (size_t i = 0; i < result->trace_count; i++) {
		const struct selfmon_result_call *call = &result->trace[i];

		slices[i] = (struct slice){ call, call->start_ns,
					    smi_add(call->start_ns,
						    smi_time_of(call->values, writer->wall)) };
	}
	smi_sort(slices, result->trace_count, sizeof(*slices), parents_first);
	return slices;
}

static void add_slices(const struct trace *trace)
{
	struct slice *slices = sorted_slices(trace->writer);
	size_t depth = 0; /* the open slices are kept in the places of those that are written */

	for (size_t i = 0; slices && i < trace->writer->result->trace_count; i++) {
		struct slice slice = slices[i];
		bool nests;

		while (depth && (by_thread(&slices[depth - 1], &slice) ||
				 slices[depth - 1].end_ns <= slice.start_ns))
			depth--;
		nests = !slice.call->async && (!depth || slice.end_ns <= slices[depth - 1].end_ns);
		if (nests)
			slices[depth++] = slice;
		add_slice(trace, &slice, nests);
	}
}

static void survey(struct trace *trace)
{
	const struct selfmon_result *result = trace->writer->result;

	for (size_t i = 0; i < result->process_count; i++)
		if (result->processes[i].start_ns < trace->origin_ns)
			trace->origin_ns = result->processes[i].start_ns;
	for (size_t i = 0; i < result->tree.count; i++)
		for (size_t event = 0; result->tree.regions[i].calls && event < result->event_count;
		     event++)
			trace->statuses[event] =
				smi_worse(trace->statuses[event],
					  result->tree.regions[i].measures[event].status);
}

static void add_metadata(const struct trace *trace)
{
	struct smi_writer *writer = trace->writer;
	const struct selfmon_result *result = writer->result;

	smi_json_new_line(writer);
	smi_json_begin_object(writer, "metadata");
	smi_json_begin_object(writer, "events");
	for (size_t i = 0; i < result->event_count; i++) {
		smi_json_begin_object(writer, smi_or_empty(result->events[i].name));
		smi_json_text(writer, "status", selfmon_status_name(trace->statuses[i]));
		smi_json_text(writer, "modes", selfmon_modes_name(result->events[i].modes));
		smi_json_text(writer, "unit", result->events[i].unit);
		smi_json_end_object(writer);
	}
	smi_json_end_object(writer);
	smi_json_begin_object(writer, "dropped");
	for (size_t i = 0; i < result->dropped_count; i++)
		smi_json_count(writer, smi_or_empty(result->dropped[i].name),
			       result->dropped[i].count);
	smi_json_end_object(writer);
	smi_json_end_object(writer);
}

void smi_write_trace(struct smi_writer *writer)
{
	struct trace trace = { .writer = writer, .origin_ns = UINT64_MAX };

	survey(&trace);
	smi_put(writer->out, "{\"traceEvents\": [");
	add_names(&trace);
	add_slices(&trace);
	smi_json_end_array(writer);
	smi_json_new_line(writer);
	smi_json_text(writer, "displayTimeUnit", "ns");
	add_metadata(&trace);
	smi_put(writer->out, "}\n");
}
