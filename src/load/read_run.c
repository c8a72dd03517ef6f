/* SPDX-License-Identifier: MIT */
/* Benchmarks, commands and the profile, from JSON. */
#include <errno.h>

#include "base/error.h"
#include "load/read.h"

static int read_series(struct smi_reader *reader, const json_t *object, void *record)
{
	struct selfmon_result_series *series = record;
	const json_t *rounds = json_object_get(object, "rounds");

	if (rounds && !json_is_array(rounds))
		return smi_read_fail("rounds", "a list");
	series->round_count = json_array_size(rounds);
	series->rounds = selfmon_result_alloc(reader->result, series->round_count, sizeof(double));
	if (!series->rounds)
		return -ENOMEM;
	for (size_t i = 0; i < series->round_count; i++)
		if (!smi_read_real(json_array_get(rounds, i), &series->rounds[i]))
			return smi_read_fail("rounds", "a list of numbers");
	return 0;
}

/* Returns the field that a figure of this name stands for in the files of selfmon 0.1, or NULL. */
static double *field_of(const struct selfmon_result *result,
			struct selfmon_result_benchmark *benchmark, const char *name)
{
	if (!strcmp(name, SELFMON_WALL_TIME " pace"))
		return &benchmark->pace_ns;
	for (size_t i = 0; i < result->event_count; i++) {
		size_t length = strlen(result->events[i].name);

		if (!strncmp(name, result->events[i].name, length) &&
		    !strcmp(name + length, " subtracted"))
			return &benchmark->series[i].subtracted;
	}
	return NULL;
}

static void migrate_figures(const struct selfmon_result *result,
			    struct selfmon_result_benchmark *benchmark)
{
	size_t kept = 0;

	for (size_t i = 0; i < benchmark->figure_count; i++) {
		double *field =
			field_of(result, benchmark, smi_or_empty(benchmark->figures[i].name));

		if (field)
			*field = benchmark->figures[i].value;
		else
			benchmark->figures[kept++] = benchmark->figures[i];
	}
	benchmark->figure_count = kept;
}

static int read_benchmark(struct smi_reader *reader, const json_t *object, void *record)
{
	struct selfmon_result_benchmark *benchmark = record;
	int error = smi_read_spend(reader);

	if (error)
		return error;
	benchmark->series = selfmon_result_alloc(reader->result, reader->result->event_count,
						 sizeof(*benchmark->series));
	if (!benchmark->series)
		return -ENOMEM;
	error = smi_read_events(reader, object, &smi_series_schema,
				offsetof(struct selfmon_result_series, status), read_series,
				benchmark->series);
	if (!error)
		error = smi_read_list(reader, object, "figures", &smi_figure_schema, NULL,
				      &benchmark->figures, &benchmark->figure_count);
	if (!error)
		error = smi_read_list(reader, object, "counters", &smi_figure_schema, NULL,
				      &benchmark->counters, &benchmark->counter_count);
	migrate_figures(reader->result, benchmark);
	return error;
}

static int read_command(struct smi_reader *reader, const json_t *object, void *record)
{
	struct selfmon_result_command *command = record;
	int error = smi_read_spend(reader);

	if (error)
		return error;
	command->counts = selfmon_result_alloc(reader->result, reader->result->event_count,
					       sizeof(*command->counts));
	if (!command->counts)
		return -ENOMEM;
	return smi_read_events(reader, object, &smi_count_schema,
			       offsetof(struct selfmon_count, status), NULL, command->counts);
}

static int read_stack(struct smi_reader *reader, const json_t *object, void *record)
{
	static const char wanted[] = "a list of up to 4096 indexes in the profile's \"frames\"";
	const json_t *frames = json_object_get(object, "frames");
	struct selfmon_result_stack *stack = record;

	stack->depth = json_array_size(frames);
	if (!json_is_array(frames) || stack->depth > SELFMON_RESULT_MAX_FRAMES)
		return smi_read_fail("frames", wanted);
	stack->frames = selfmon_result_alloc(reader->result, stack->depth, sizeof(*stack->frames));
	if (!stack->frames)
		return -ENOMEM;
	for (size_t i = 0; i < stack->depth; i++) {
		uint64_t frame;

		if (!smi_read_count(json_array_get(frames, i), &frame) ||
		    frame >= reader->result->profile->frame_count)
			return smi_read_fail("frames", wanted);
		stack->frames[i] = (uint32_t)frame;
	}
	return 0;
}

static int read_profile(struct smi_reader *reader, const json_t *object)
{
	struct selfmon_result_profile *profile =
		selfmon_result_alloc(reader->result, 1, sizeof(*profile));
	int error;

	if (!profile)
		return -ENOMEM;
	reader->result->profile = profile;
	error = smi_read_fields(reader, object, &smi_profile_schema, profile);
	if (!error)
		error = smi_read_list(reader, object, "entries", &smi_entry_schema, NULL,
				      &profile->entries, &profile->entry_count);
	if (!error)
		error = smi_read_list(reader, object, "frames", &smi_frame_schema, NULL,
				      &profile->frames, &profile->frame_count);
	if (!error)
		error = smi_read_list(reader, object, "stacks", &smi_stack_schema, read_stack,
				      &profile->stacks, &profile->stack_count);
	if (!error)
		error = smi_read_list(reader, object, "instructions", &smi_instruction_schema, NULL,
				      &profile->instructions, &profile->instruction_count);
	return error ? smi_fail_in(error, "profile") : 0;
}

int smi_read_runs(struct smi_reader *reader, const json_t *root)
{
	const json_t *profile = json_object_get(root, "profile");
	struct selfmon_result *result = reader->result;
	int error = smi_read_list(reader, root, "benchmarks", &smi_benchmark_schema, read_benchmark,
				  &result->benchmarks, &result->benchmark_count);

	if (!error)
		error = smi_read_list(reader, root, "failed_benchmarks", &smi_benchmark_schema,
				      NULL, &result->benchmarks, &result->benchmark_count);
	if (!error)
		error = smi_read_list(reader, root, "commands", &smi_command_schema, read_command,
				      &result->commands, &result->command_count);
	if (!error)
		error = smi_read_list(reader, root, "changes", &smi_change_schema, NULL,
				      &result->changes, &result->change_count);
	return error || !profile ? error : read_profile(reader, profile);
}
