/* SPDX-License-Identifier: MIT */
/* A key is mostly its member's name. Saved files depend on them, so none may be renamed. */
#include "result/schema.h"

#include <string.h>

/* clang-format off */
#define KEYED(key, record, member, type, presence) \
	{ key, SMI_FIELD_##type, SMI_##presence, offsetof(struct selfmon_##record, member) }
#define FIELD(record, member, type, presence) KEYED(#member, record, member, type, presence)
#define SCHEMA(name, record, ...) \
	static const struct smi_field name##_fields[] = { __VA_ARGS__, { 0 } }; \
	const struct smi_schema smi_##name##_schema = { sizeof(struct selfmon_##record), name##_fields }

SCHEMA(event, result_event,
	FIELD(result_event, name, TEXT, REQUIRED),
	FIELD(result_event, unit, TEXT, ALWAYS),
	FIELD(result_event, scale, REAL, ALWAYS),
	FIELD(result_event, modes, MODES, ALWAYS),
	FIELD(result_event, source, TEXT, OMIT_ZERO),
	FIELD(result_event, cores, TEXT, OMIT_ZERO),
	FIELD(result_event, reason, TEXT, OMIT_ZERO));

SCHEMA(fact, result_fact,
	FIELD(result_fact, name, TEXT, ALWAYS),
	FIELD(result_fact, value, TEXT, ALWAYS));

SCHEMA(tally, result_tally,
	FIELD(result_tally, name, TEXT, ALWAYS),
	FIELD(result_tally, count, COUNT, REQUIRED));

SCHEMA(process, result_process,
	FIELD(result_process, host, TEXT, OMIT_ZERO),
	FIELD(result_process, cpu, TEXT, OMIT_ZERO),
	FIELD(result_process, vendor, TEXT, OMIT_ZERO),
	FIELD(result_process, kernel, TEXT, OMIT_ZERO),
	FIELD(result_process, command, TEXT, OMIT_ZERO),
	FIELD(result_process, file, TEXT, OMIT_ZERO),
	FIELD(result_process, pid, INT, ALWAYS),
	FIELD(result_process, rank, INT, ALWAYS),
	FIELD(result_process, start_ns, COUNT, ALWAYS),
	FIELD(result_process, elapsed_ns, COUNT, ALWAYS),
	FIELD(result_process, overhead_ns, COUNT, OMIT_ZERO),
	FIELD(result_process, skipped_overhead_ns, COUNT, OMIT_ZERO),
	FIELD(result_process, cpus, COUNT, OMIT_ZERO));

SCHEMA(part, result_part,
	FIELD(result_part, region, INDEX, REQUIRED),
	FIELD(result_part, calls, COUNT, REQUIRED));

SCHEMA(thread, result_thread,
	FIELD(result_thread, name, TEXT, OMIT_ZERO),
	FIELD(result_thread, process, INDEX, ALWAYS),
	FIELD(result_thread, tid, INT, ALWAYS),
	FIELD(result_thread, earlier_threads, COUNT, OMIT_ZERO));

SCHEMA(region, result_region,
	FIELD(result_region, calls, COUNT, REQUIRED),
	FIELD(result_region, open_calls, COUNT, OMIT_ZERO),
	FIELD(result_region, abandoned_calls, COUNT, OMIT_ZERO),
	FIELD(result_region, unfinished_calls, COUNT, OMIT_ZERO),
	FIELD(result_region, joined, INDEX, OMIT_ZERO),
	FIELD(result_region, items, COUNT, OMIT_ZERO),
	FIELD(result_region, inflated, BOOL, OMIT_ZERO));

SCHEMA(measure, result_measure,
	FIELD(result_measure, sum, COUNT, REQUIRED),
	FIELD(result_measure, self, COUNT, ALWAYS),
	FIELD(result_measure, min, COUNT, REQUIRED),
	FIELD(result_measure, max, COUNT, REQUIRED),
	FIELD(result_measure, overhead, COST, ALWAYS),
	FIELD(result_measure, self_overhead, COST, OMIT_ZERO),
	FIELD(result_measure, noise, COST, OMIT_ZERO),
	FIELD(result_measure, margin, COST, OMIT_ZERO));

SCHEMA(call, result_call,
	FIELD(result_call, name, TEXT, OMIT_ZERO),
	FIELD(result_call, process, INDEX, OMIT_ZERO),
	FIELD(result_call, tid, INT, ALWAYS),
	FIELD(result_call, async, BOOL, OMIT_ZERO),
	FIELD(result_call, start_ns, COUNT, ALWAYS));

SCHEMA(benchmark, result_benchmark,
	FIELD(result_benchmark, name, TEXT, REQUIRED),
	FIELD(result_benchmark, family, TEXT, OMIT_ZERO),
	FIELD(result_benchmark, has_argument, BOOL, OMIT_ZERO),
	FIELD(result_benchmark, argument, INT64, OMIT_ZERO),
	FIELD(result_benchmark, label, TEXT, OMIT_ZERO),
	FIELD(result_benchmark, threads, UNSIGNED, ALWAYS),
	FIELD(result_benchmark, iterations, COUNT, ALWAYS),
	FIELD(result_benchmark, discarded, COUNT, ALWAYS),
	FIELD(result_benchmark, bytes, REAL, OMIT_ZERO),
	FIELD(result_benchmark, items, REAL, OMIT_ZERO),
	FIELD(result_benchmark, pace_ns, REAL, OMIT_ZERO),
	FIELD(result_benchmark, stop, TEXT, OMIT_ZERO),
	FIELD(result_benchmark, optimized_away, BOOL, OMIT_ZERO),
	FIELD(result_benchmark, warning, TEXT, OMIT_ZERO),
	FIELD(result_benchmark, error, TEXT, OMIT_ZERO),
	FIELD(result_benchmark, skipped, BOOL, OMIT_ZERO),
	FIELD(result_benchmark, averaged, BOOL, OMIT_ZERO),
	FIELD(result_benchmark, big_o, TEXT, OMIT_ZERO),
	FIELD(result_benchmark, coefficient, REAL, OMIT_ZERO),
	FIELD(result_benchmark, rms, REAL, OMIT_ZERO),
	FIELD(result_benchmark, time_unit, TEXT, OMIT_ZERO),
	FIELD(result_benchmark, repetitions, UNSIGNED, OMIT_ZERO));

SCHEMA(series, result_series,
	FIELD(result_series, median, REAL, REQUIRED),
	FIELD(result_series, low, REAL, REQUIRED),
	FIELD(result_series, high, REAL, REQUIRED),
	FIELD(result_series, subtracted, REAL, OMIT_ZERO));

SCHEMA(figure, result_figure,
	FIELD(result_figure, name, TEXT, ALWAYS),
	FIELD(result_figure, value, REAL, ALWAYS));

SCHEMA(command, result_command,
	FIELD(result_command, line, TEXT, ALWAYS),
	FIELD(result_command, exit_status, INT, ALWAYS),
	FIELD(result_command, signal, INT, OMIT_ZERO),
	FIELD(result_command, elapsed_ns, COUNT, ALWAYS),
	FIELD(result_command, user_ns, COUNT, ALWAYS),
	FIELD(result_command, system_ns, COUNT, ALWAYS));

SCHEMA(count, count,
	FIELD(count, value, COUNT, REQUIRED),
	FIELD(count, estimate, COUNT, REQUIRED),
	FIELD(count, enabled_ns, COUNT, ALWAYS),
	FIELD(count, running_ns, COUNT, ALWAYS));

SCHEMA(profile, result_profile,
	FIELD(result_profile, command, TEXT, OMIT_ZERO),
	FIELD(result_profile, event, TEXT, ALWAYS),
	FIELD(result_profile, unit, TEXT, OMIT_ZERO),
	FIELD(result_profile, modes, MODES, ALWAYS),
	FIELD(result_profile, status, STATUS, REQUIRED),
	FIELD(result_profile, frequency, COUNT, OMIT_ZERO),
	FIELD(result_profile, period, COUNT, OMIT_ZERO),
	FIELD(result_profile, samples, COUNT, REQUIRED),
	FIELD(result_profile, weight, COUNT, ALWAYS),
	FIELD(result_profile, lost, COUNT, ALWAYS),
	FIELD(result_profile, throttled, COUNT, ALWAYS),
	FIELD(result_profile, unresolved, COUNT, ALWAYS),
	FIELD(result_profile, elapsed_ns, COUNT, OMIT_ZERO),
	FIELD(result_profile, user_ns, COUNT, OMIT_ZERO),
	FIELD(result_profile, system_ns, COUNT, OMIT_ZERO),
	FIELD(result_profile, hot_symbol, TEXT, OMIT_ZERO),
	FIELD(result_profile, hot_module, TEXT, OMIT_ZERO));

SCHEMA(entry, result_entry,
	FIELD(result_entry, symbol, TEXT, OMIT_ZERO),
	FIELD(result_entry, module, TEXT, OMIT_ZERO),
	FIELD(result_entry, file, TEXT, OMIT_ZERO),
	FIELD(result_entry, line, UNSIGNED, OMIT_ZERO),
	FIELD(result_entry, address, ADDRESS, OMIT_ZERO),
	FIELD(result_entry, data_address, ADDRESS, OMIT_ZERO),
	FIELD(result_entry, thread, TEXT, OMIT_ZERO),
	FIELD(result_entry, tid, INT, OMIT_ZERO),
	FIELD(result_entry, mode, TEXT, OMIT_ZERO),
	FIELD(result_entry, samples, COUNT, REQUIRED),
	FIELD(result_entry, weight, COUNT, ALWAYS));

SCHEMA(frame, result_frame,
	FIELD(result_frame, symbol, TEXT, OMIT_ZERO),
	FIELD(result_frame, module, TEXT, OMIT_ZERO),
	FIELD(result_frame, mode, TEXT, OMIT_ZERO));

SCHEMA(stack, result_stack,
	FIELD(result_stack, samples, COUNT, REQUIRED),
	FIELD(result_stack, weight, COUNT, ALWAYS));

SCHEMA(instruction, result_instruction,
	FIELD(result_instruction, address, ADDRESS, ALWAYS),
	FIELD(result_instruction, text, TEXT, ALWAYS),
	FIELD(result_instruction, symbol, TEXT, OMIT_ZERO),
	FIELD(result_instruction, module, TEXT, OMIT_ZERO),
	FIELD(result_instruction, source, TEXT, OMIT_ZERO),
	FIELD(result_instruction, samples, COUNT, ALWAYS),
	FIELD(result_instruction, weight, COUNT, ALWAYS));

SCHEMA(change, comparison_row,
	FIELD(comparison_row, name, TEXT, REQUIRED),
	FIELD(comparison_row, metric, TEXT, REQUIRED),
	FIELD(comparison_row, unit, TEXT, ALWAYS),
	FIELD(comparison_row, per, TEXT, OMIT_ZERO),
	KEYED("old", comparison_row, old_value, DERIVED, REQUIRED),
	KEYED("new", comparison_row, new_value, DERIVED, REQUIRED),
	FIELD(comparison_row, change, DERIVED, REQUIRED),
	FIELD(comparison_row, low, DERIVED, REQUIRED),
	FIELD(comparison_row, high, DERIVED, REQUIRED),
	FIELD(comparison_row, verdict, VERDICT, REQUIRED),
	FIELD(comparison_row, decides, BOOL, ALWAYS),
	FIELD(comparison_row, remark, TEXT, OMIT_ZERO));
/* clang-format on */

void smi_schema_copy(struct selfmon_result *result, const struct smi_schema *schema, void *to,
		     const void *from)
{
	memcpy(to, from, schema->size);
	for (const struct smi_field *field = schema->fields; field->key; field++) {
		void *member = (char *)to + field->offset;

		if (field->type == SMI_FIELD_TEXT)
			*(const char **)member =
				selfmon_result_copy(result, *(const char **)member);
	}
}

void smi_result_add_changes(struct selfmon_result *result,
			    const struct selfmon_comparison_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		void *row = SELFMON_RESULT_APPEND(result, result->changes, result->change_count);

		if (row)
			smi_schema_copy(result, &smi_change_schema, row, &rows[i]);
	}
}
