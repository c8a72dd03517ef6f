/* SPDX-License-Identifier: MIT */
/*
 * Writes JSON as it goes, with no memory of its own. Each function takes the key of the value in
 * its object; the key is NULL inside an array. Keys and strings may hold any bytes.
 */
#ifndef SMI_JSON_H
#define SMI_JSON_H

#include "write/writer.h"

void smi_json_begin_object(struct smi_writer *writer, const char *key);
void smi_json_end_object(struct smi_writer *writer);
void smi_json_begin_array(struct smi_writer *writer, const char *key);
void smi_json_end_array(struct smi_writer *writer);

/* Puts the next value on a new line. */
void smi_json_new_line(struct smi_writer *writer);

/* Begins an array on a new line. */
void smi_json_begin_list(struct smi_writer *writer, const char *key);

/* Begins an object in an array, on a new line. */
void smi_json_begin_row(struct smi_writer *writer);

/* Writes the key alone. The caller then writes a value to writer->out. */
void smi_json_key(struct smi_writer *writer, const char *key);

/* NULL is written as "". */
void smi_json_text(struct smi_writer *writer, const char *key, const char *text);
void smi_json_bool(struct smi_writer *writer, const char *key, bool value);
void smi_json_integer(struct smi_writer *writer, const char *key, int64_t value);

/* A count above 2^63 - 1 is written as a string of digits. */
void smi_json_count(struct smi_writer *writer, const char *key, uint64_t count);

/* A whole number has no decimal point. NaN and infinities are null. */
void smi_json_number(struct smi_writer *writer, const char *key, double value);

/* Does the same for a derived figure, which gets six digits. */
void smi_json_derived(struct smi_writer *writer, const char *key, double value);

#endif
