/* SPDX-License-Identifier: MIT */
/* Individual calls in the Trace Event format, which Perfetto and chrome://tracing open. */
#include "write/json.h"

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

/*
 * The slices of a thread have to nest, so an async call is a pair of events on a track of its own.
 */
static void begin_call(struct smi_writer *writer, const struct selfmon_result_call *call,
		       const char *phase, double time_ns)
{
	begin_event(writer, call->name, phase, call->process, call->tid);
	if (call->async) {
		smi_json_text(writer, "cat", "async");
		smi_json_count(writer, "id", (uint64_t)(call - writer->result->trace));
	}
	smi_json_number(writer, "ts", time_ns / 1000);
}

static void add_call(struct trace *trace, const struct selfmon_result_call *call)
{
	struct smi_writer *writer = trace->writer;
	const struct selfmon_result *result = writer->result;
	uint64_t start = call->start_ns,
		 duration = call->values && writer->wall >= 0 ? call->values[writer->wall] : 0;

	duration = duration == SELFMON_NO_VALUE ? 0 : duration;
	if (call->process < result->process_count)
		start += result->processes[call->process].start_ns - trace->origin_ns;
	begin_call(writer, call, call->async ? "b" : "X", (double)start);
	if (!call->async)
		smi_json_number(writer, "dur", (double)duration / 1000);
	smi_json_begin_object(writer, "args");
	for (size_t i = 0; call->values && i < result->event_count; i++)
		if ((int)i != writer->wall)
			add_argument(trace, i, call->values[i]);
	smi_json_end_object(writer);
	smi_json_end_object(writer);
	if (!call->async)
		return;
	begin_call(writer, call, "e", (double)start + (double)duration);
	smi_json_end_object(writer);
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
	for (size_t i = 0; i < writer->result->trace_count; i++)
		add_call(&trace, &writer->result->trace[i]);
	smi_json_end_array(writer);
	smi_json_new_line(writer);
	smi_json_text(writer, "displayTimeUnit", "ns");
	add_metadata(&trace);
	smi_put(writer->out, "}\n");
}
