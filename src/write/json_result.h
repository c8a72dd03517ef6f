/* SPDX-License-Identifier: MIT */
/* The parts of a result in JSON. */
#ifndef SMI_JSON_RESULT_H
#define SMI_JSON_RESULT_H

#include "write/json.h"

/* Writes the fields of a record into the object that is open. */
void smi_json_fields(struct smi_writer *writer, const struct smi_schema *schema,
		     const void *record);

/* Writes a list of records, unless it is empty. */
void smi_json_records(struct smi_writer *writer, const char *key, const struct smi_schema *schema,
		      const void *records, size_t count);

/*
 * Begins the object of an event, with its status. If the status has a value, it also writes the
 * fields of the record, and returns true.
 */
bool smi_json_begin_event(struct smi_writer *writer, size_t event, enum selfmon_status status,
			  const struct smi_schema *schema, const void *record);

/* Writes the "metrics" of an object, from one value for each of writer->metrics. */
void smi_json_metrics(struct smi_writer *writer, const struct smi_value *values);

void smi_json_regions(struct smi_writer *writer);
void smi_json_benchmarks(struct smi_writer *writer);
void smi_json_commands(struct smi_writer *writer);
void smi_json_profile(struct smi_writer *writer);

#endif
