/* SPDX-License-Identifier: MIT */
/* Commands and the profile in JSON. */
#include "write/json_result.h"

static void write_command(struct smi_writer *writer, const struct selfmon_result_command *command)
{
	struct smi_value metrics[SELFMON_MAX_METRICS];

	smi_json_begin_row(writer);
	smi_json_fields(writer, &smi_command_schema, command);
	smi_json_count(writer, "missed_system_ns", smi_command_missed(writer->result, command));
	smi_json_begin_object(writer, "events");
	for (size_t i = 0; i < writer->result->event_count; i++) {
		smi_json_begin_event(writer, i, command->counts[i].status, &smi_count_schema,
				     &command->counts[i]);
		smi_json_end_object(writer);
	}
	smi_json_end_object(writer);
	for (size_t i = 0; i < writer->metric_count; i++)
		metrics[i] = smi_command_metric(&writer->metrics[i], command);
	smi_json_metrics(writer, metrics);
	smi_json_end_object(writer);
}

void smi_json_commands(struct smi_writer *writer)
{
	smi_json_begin_list(writer, "commands");
	for (size_t i = 0; i < writer->result->command_count; i++)
		write_command(writer, &writer->result->commands[i]);
	smi_json_end_array(writer);
}

static void write_entry(struct smi_writer *writer, const struct selfmon_result_entry *entry)
{
	smi_json_begin_row(writer);
	smi_json_fields(writer, &smi_entry_schema, entry);
	smi_json_derived(writer, "percent",
			 smi_profile_share(writer->result->profile, entry->samples, entry->weight));
	smi_json_end_object(writer);
}

static void write_stack(struct smi_writer *writer, const struct selfmon_result_stack *stack)
{
	smi_json_begin_row(writer);
	smi_json_fields(writer, &smi_stack_schema, stack);
	smi_json_begin_array(writer, "frames");
	for (size_t i = 0; i < stack->depth; i++)
		smi_json_count(writer, NULL, stack->frames[i]);
	smi_json_end_array(writer);
	smi_json_end_object(writer);
}

void smi_json_profile(struct smi_writer *writer)
{
	const struct selfmon_result_profile *profile = writer->result->profile;

	smi_json_new_line(writer);
	smi_json_begin_object(writer, "profile");
	smi_json_fields(writer, &smi_profile_schema, profile);
	smi_json_count(writer, "missed_system_ns", smi_profile_missed(profile));
	smi_json_begin_list(writer, "entries");
	for (size_t i = 0; i < profile->entry_count; i++)
		write_entry(writer, &profile->entries[i]);
	smi_json_end_array(writer);
	smi_json_records(writer, "frames", &smi_frame_schema, profile->frames,
			 profile->frame_count);
	smi_json_begin_list(writer, "stacks");
	for (size_t i = 0; i < profile->stack_count; i++)
		write_stack(writer, &profile->stacks[i]);
	smi_json_end_array(writer);
	smi_json_records(writer, "instructions", &smi_instruction_schema, profile->instructions,
			 profile->instruction_count);
	smi_json_end_object(writer);
}
