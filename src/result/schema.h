/* SPDX-License-Identifier: MIT */
/* The plain fields of the JSON format, described once for the writer, the reader and the merge. */
#ifndef SMI_SCHEMA_H
#define SMI_SCHEMA_H

#include "result/model.h"

enum smi_field_type {
	SMI_FIELD_TEXT,
	SMI_FIELD_BOOL,
	SMI_FIELD_INT,
	SMI_FIELD_UNSIGNED,
	SMI_FIELD_INT64,
	SMI_FIELD_INDEX,   /* size_t */
	SMI_FIELD_COUNT,   /* uint64_t; above 2^63 - 1 a string of digits */
	SMI_FIELD_ADDRESS, /* uint64_t as "0x..." */
	SMI_FIELD_REAL,
	SMI_FIELD_COST,    /* a double that is a part of a count, and is stored whole like one */
	SMI_FIELD_DERIVED, /* a double that was worked out, and keeps six digits */
	SMI_FIELD_STATUS,
	SMI_FIELD_MODES,
	SMI_FIELD_VERDICT
};

enum smi_field_presence {
	SMI_OMIT_ZERO,
	SMI_ALWAYS,  /* written even when zero */
	SMI_REQUIRED /* and a file without it is refused */
};

struct smi_field {
	const char *key; /* NULL ends a list */
	enum smi_field_type type;
	enum smi_field_presence presence;
	size_t offset;
};

struct smi_schema {
	size_t size;
	const struct smi_field *fields;
};

extern const struct smi_schema smi_event_schema, smi_fact_schema, smi_tally_schema,
	smi_process_schema, smi_part_schema, smi_thread_schema, smi_region_schema,
	smi_measure_schema, smi_call_schema, smi_benchmark_schema, smi_series_schema,
	smi_figure_schema, smi_command_schema, smi_count_schema, smi_profile_schema,
	smi_entry_schema, smi_frame_schema, smi_stack_schema, smi_instruction_schema,
	smi_change_schema;

/* A row of "benchmarks" with this key only repeats another, in Google Benchmark's terms. */
#define SMI_DERIVED_KEY "derived"

/* Copies a struct and its strings into a result. Its arrays still belong to the source. */
void smi_schema_copy(struct selfmon_result *result, const struct smi_schema *schema, void *to,
		     const void *from);

/* Adds copies of the rows of a comparison to a result. */
SMI_SHARED void smi_result_add_changes(struct selfmon_result *result,
				       const struct selfmon_comparison_row *rows, size_t count);

#endif
