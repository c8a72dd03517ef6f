/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "load/read.h"

int smi_read_fail(const char *key, const char *wanted)
{
	return smi_fail(EINVAL, "\"%s\" should be %s", key, wanted);
}

/* Tools that hold numbers as doubles, such as jq, write large ones back with an exponent. */
static bool read_integer(const json_t *value, json_int_t least, json_int_t most, json_int_t *out)
{
	double real = json_real_value(value);

	if (json_is_integer(value))
		*out = json_integer_value(value);
	else if (json_is_real(value) && real == floor(real) && fabs(real) < 0x1p63)
		*out = (json_int_t)real;
	else
		return false;
	return *out >= least && *out <= most;
}

bool smi_read_count(const json_t *value, uint64_t *count)
{
	json_int_t number;

	if (!read_integer(value, 0, INT64_MAX, &number))
		return smi_parse_number(smi_or_empty(json_string_value(value)), 10, count);
	*count = (uint64_t)number;
	return true;
}

bool smi_read_real(const json_t *value, double *real)
{
	*real = json_is_null(value) ? NAN : json_number_value(value);
	return json_is_number(value) || json_is_null(value);
}

static bool read_status(const json_t *value, enum selfmon_status *status)
{
	const char *text = smi_or_empty(json_string_value(value));

	for (*status = SELFMON_EXACT; *status <= SELFMON_DENIED; ++*status)
		if (!strcmp(text, selfmon_status_name(*status)))
			return true;
	return false;
}

static bool read_modes(const json_t *value, unsigned *modes)
{
	const char *text = smi_or_empty(json_string_value(value));

	for (*modes = 0; *modes <= (SELFMON_MODE_USER | SELFMON_MODE_KERNEL); ++*modes)
		if (!strcmp(text, selfmon_modes_name(*modes)))
			return true;
	return false;
}

static bool read_verdict(const json_t *value, enum selfmon_verdict *verdict)
{
	const char *text = smi_or_empty(json_string_value(value));

	for (*verdict = SELFMON_SAME; *verdict <= SELFMON_REMOVED; ++*verdict)
		if (!strcmp(text, selfmon_verdict_name(*verdict)))
			return true;
	return false;
}

/* Returns NULL, or what the value should have been. */
static const char *read_field(struct smi_reader *reader, enum smi_field_type type,
			      const json_t *value, void *member)
{
	static const char whole[] = "a whole number in range", count[] = "a count, 0 or more";
	json_int_t number = 0;
	bool good;

	switch (type) {
	case SMI_FIELD_TEXT:
		*(const char **)member =
			selfmon_result_copy(reader->result, json_string_value(value));
		return json_is_string(value) ? NULL : "a string";
	case SMI_FIELD_BOOL:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value) ? NULL : "true or false";
	case SMI_FIELD_INT:
		good = read_integer(value, INT_MIN, INT_MAX, &number);
		*(int *)member = (int)number;
		return good ? NULL : whole;
	case SMI_FIELD_UNSIGNED:
		good = read_integer(value, 0, UINT_MAX, &number);
		*(unsigned *)member = (unsigned)number;
		return good ? NULL : whole;
	case SMI_FIELD_INT64:
		good = read_integer(value, INT64_MIN, INT64_MAX, &number);
		*(int64_t *)member = number;
		return good ? NULL : whole;
	case SMI_FIELD_INDEX:
		good = read_integer(value, 0, INT_MAX, &number);
		*(size_t *)member = (size_t)number;
		return good ? NULL : whole;
	case SMI_FIELD_COUNT:
	case SMI_FIELD_ADDRESS:
		return smi_read_count(value, member) ? NULL : count;
	case SMI_FIELD_REAL:
	case SMI_FIELD_DERIVED:
		return smi_read_real(value, member) ? NULL : "a number";
	case SMI_FIELD_COST:
		good = smi_read_real(value, member);
		return good && !(*(double *)member < 0) ? NULL : "a number, 0 or more";
	case SMI_FIELD_STATUS:
		return read_status(value, member) ? NULL : "a status, such as \"exact\"";
	case SMI_FIELD_MODES:
		return read_modes(value, member) ? NULL : "user, kernel, user+kernel or none";
	case SMI_FIELD_VERDICT:
		return read_verdict(value, member) ? NULL : "a verdict, such as \"same\"";
	}
	return NULL;
}

int smi_read_fields(struct smi_reader *reader, const json_t *object,
		    const struct smi_schema *schema, void *record)
{
	if (!json_is_object(object))
		return smi_fail(EINVAL, "an object was expected");
	for (const struct smi_field *field = schema->fields; field->key; field++) {
		const json_t *value = json_object_get(object, field->key);
		const char *wanted;

		if (!value && field->presence == SMI_REQUIRED)
			return smi_fail(EINVAL, "\"%s\" is missing", field->key);
		if (!value)
			continue;
		wanted = read_field(reader, field->type, value, (char *)record + field->offset);
		if (wanted)
			return smi_read_fail(field->key, wanted);
	}
	return 0;
}

struct list {
	struct smi_reader *reader;
	const struct smi_schema *schema;
	smi_read_more *more;
	void *array;
	size_t *count;
};

static int read_record(const json_t *row, void *context)
{
	const struct list *list = context;
	void *record;
	int error;

	if (json_is_true(json_object_get(row, SMI_DERIVED_KEY)))
		return 0;
	record = selfmon_result_append(list->reader->result, list->array, list->count,
				       list->schema->size);
	error = record ? smi_read_fields(list->reader, row, list->schema, record) : -ENOMEM;
	return error || !list->more ? error : list->more(list->reader, row, record);
}

int smi_read_list(struct smi_reader *reader, const json_t *object, const char *key,
		  const struct smi_schema *schema, smi_read_more *more, void *array, size_t *count)
{
	size_t rows = smi_row_count(json_object_get(object, key));
	bool has_long_lists = schema == &smi_process_schema || schema == &smi_thread_schema;

	if (rows && !smi_arena_reserve(smi_result_arena(reader->result), array, *count,
				       *count + rows, schema->size))
		return -ENOMEM;
	return smi_visit_rows(object, key, has_long_lists, read_record,
			      &(struct list){ reader, schema, more, array, count });
}

int smi_read_spend(struct smi_reader *reader)
{
	if (reader->budget <= reader->result->event_count)
		return smi_fail(EINVAL, "most of the entries lack their events");
	reader->budget -= reader->result->event_count + 1;
	return 0;
}

static int read_event(struct smi_reader *reader, const json_t *object,
		      const struct smi_schema *schema, enum selfmon_status *status,
		      smi_read_more *more, void *record)
{
	int error;

	*status = SELFMON_NOT_COUNTED;
	if (!object)
		return 0;
	if (!read_status(json_object_get(object, "status"), status))
		return smi_read_fail("status", "a status, such as \"exact\"");
	if (!smi_has_value(*status))
		return 0;
	error = smi_read_fields(reader, object, schema, record);
	return error || !more ? error : more(reader, object, record);
}

int smi_read_events(struct smi_reader *reader, const json_t *object,
		    const struct smi_schema *schema, size_t status_offset, smi_read_more *more,
		    void *records)
{
	const json_t *events = json_object_get(object, "events");
	size_t found = 0;

	if (!json_is_object(events))
		return smi_read_fail("events", "an object");
	for (size_t i = 0; i < reader->result->event_count; i++) {
		const char *name = reader->result->events[i].name;
		const json_t *event = json_object_get(events, name);
		char *record = (char *)records + i * schema->size;
		int error = read_event(reader, event, schema, (void *)(record + status_offset),
				       more, record);

		if (error)
			return smi_fail_in(error, "%.100s", name);
		found += event != NULL;
	}
	if (found != json_object_size(events))
		return smi_fail(EINVAL, "it has an event that the file's \"events\" do not list");
	return 0;
}
