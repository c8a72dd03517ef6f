/* SPDX-License-Identifier: MIT */
/* The JSON file as a whole, and what its parts share. */
#include "write/json_result.h"

#include <inttypes.h>
#include <math.h>

static void write_field(struct smi_writer *writer, const struct smi_field *field,
			const void *member)
{
	bool always = field->presence != SMI_OMIT_ZERO;
	const char *key = field->key, *text = NULL;
	int64_t integer = 0;
	uint64_t count = 0;
	double real = 0;

	switch (field->type) {
	case SMI_FIELD_TEXT:
		text = smi_or_empty(*(const char *const *)member);
		break;
	case SMI_FIELD_STATUS:
		text = selfmon_status_name(*(const enum selfmon_status *)member);
		break;
	case SMI_FIELD_MODES:
		text = selfmon_modes_name(*(const unsigned *)member);
		break;
	case SMI_FIELD_VERDICT:
		text = selfmon_verdict_name(*(const enum selfmon_verdict *)member);
		break;
	case SMI_FIELD_DERIVED:
		smi_json_derived(writer, key, *(const double *)member);
		return;
	case SMI_FIELD_BOOL:
		if (always || *(const bool *)member)
			smi_json_bool(writer, key, *(const bool *)member);
		return;
	case SMI_FIELD_ADDRESS:
		if (always || *(const uint64_t *)member) {
			smi_json_key(writer, key);
			smi_putf(writer->out, "\"0x%" PRIx64 "\"", *(const uint64_t *)member);
		}
		return;
	case SMI_FIELD_INT:
		integer = *(const int *)member;
		break;
	case SMI_FIELD_INT64:
		integer = *(const int64_t *)member;
		break;
	case SMI_FIELD_UNSIGNED:
		count = *(const unsigned *)member;
		break;
	case SMI_FIELD_INDEX:
		count = *(const size_t *)member;
		break;
	case SMI_FIELD_COUNT:
		count = *(const uint64_t *)member;
		break;
	case SMI_FIELD_REAL:
		real = *(const double *)member;
		break;
	case SMI_FIELD_COST:
		real = round(*(const double *)member);
		break;
	}
	if (text && (*text || always))
		smi_json_text(writer, key, text);
	else if (integer)
		smi_json_integer(writer, key, integer);
	else if (real != 0)
		smi_json_number(writer, key, real);
	else if (count || always)
		smi_json_count(writer, key, count);
}

void smi_json_fields(struct smi_writer *writer, const struct smi_schema *schema, const void *record)
{
	for (const struct smi_field *field = schema->fields; field->key; field++)
		write_field(writer, field, (const char *)record + field->offset);
}

void smi_json_records(struct smi_writer *writer, const char *key, const struct smi_schema *schema,
		      const void *records, size_t count)
{
	if (!count)
		return;
	smi_json_begin_list(writer, key);
	for (size_t i = 0; i < count; i++) {
		smi_json_begin_row(writer);
		smi_json_fields(writer, schema, (const char *)records + i * schema->size);
		smi_json_end_object(writer);
	}
	smi_json_end_array(writer);
}

bool smi_json_begin_event(struct smi_writer *writer, size_t event, enum selfmon_status status,
			  const struct smi_schema *schema, const void *record)
{
	smi_json_begin_object(writer, smi_or_empty(writer->result->events[event].name));
	smi_json_text(writer, "status", selfmon_status_name(status));
	if (smi_has_value(status))
		smi_json_fields(writer, schema, record);
	return smi_has_value(status);
}

void smi_json_metrics(struct smi_writer *writer, const struct smi_value *values)
{
	if (!writer->metric_count)
		return;
	smi_json_begin_object(writer, "metrics");
	for (size_t i = 0; i < writer->metric_count; i++) {
		smi_json_begin_object(writer, writer->metrics[i].metric->name);
		smi_json_text(writer, "status", selfmon_status_name(values[i].status));
		smi_json_derived(writer, "value", values[i].value);
		smi_json_end_object(writer);
	}
	smi_json_end_object(writer);
}

static void write_events(struct smi_writer *writer)
{
	smi_json_begin_list(writer, "events");
	for (size_t i = 0; i < writer->result->event_count; i++) {
		struct selfmon_result_event event = writer->result->events[i];

		event.scale = smi_event_scale(&event);
		smi_json_begin_row(writer);
		smi_json_fields(writer, &smi_event_schema, &event);
		smi_json_end_object(writer);
	}
	smi_json_end_array(writer);
}

static void write_metric_definitions(struct smi_writer *writer)
{
	const struct selfmon_result_event *events = writer->result->events;

	smi_json_begin_list(writer, "metrics");
	for (size_t i = 0; i < writer->metric_count; i++) {
		const struct selfmon_metric_use *use = &writer->metrics[i];

		smi_json_begin_row(writer);
		smi_json_text(writer, "name", use->metric->name);
		smi_json_text(writer, "unit", use->metric->unit);
		smi_json_text(writer, "description", use->metric->description);
		smi_json_text(writer, "numerator", events[use->numerator].name);
		smi_json_text(writer, "denominator", events[use->denominator].name);
		smi_json_text(writer, "modes", selfmon_modes_name(events[use->numerator].modes));
		smi_json_end_object(writer);
	}
	smi_json_end_array(writer);
}

static void write_notes(struct smi_writer *writer)
{
	smi_json_begin_list(writer, "notes");
	for (size_t i = 0; i < writer->result->note_count; i++) {
		smi_json_new_line(writer);
		smi_json_text(writer, NULL, writer->result->notes[i]);
	}
	smi_json_end_array(writer);
}

void smi_write_json(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;

	smi_putf(writer->out, "{\"format\": %d,\n\"generator\": \"selfmon\"",
		 SELFMON_REPORT_FORMAT);
	writer->needs_comma = true;
	write_events(writer);
	if (writer->metric_count)
		write_metric_definitions(writer);
	smi_json_records(writer, "facts", &smi_fact_schema, result->facts, result->fact_count);
	if (result->note_count)
		write_notes(writer);
	smi_json_records(writer, "unmatched", &smi_tally_schema, result->unmatched,
			 result->unmatched_count);
	smi_json_records(writer, "dropped", &smi_tally_schema, result->dropped,
			 result->dropped_count);
	smi_json_regions(writer);
	if (result->benchmark_count)
		smi_json_benchmarks(writer);
	smi_json_records(writer, "changes", &smi_change_schema, result->changes,
			 result->change_count);
	if (result->command_count)
		smi_json_commands(writer);
	if (result->profile)
		smi_json_profile(writer);
	smi_put(writer->out, "}\n");
}
