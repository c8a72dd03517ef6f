/* SPDX-License-Identifier: MIT */
#include "write/json.h"

#include <math.h>

static void put_string(struct smi_writer *writer, const char *raw)
{
	struct smi_text *out = writer->out;
	const char *at = smi_clean(writer, raw, SMI_KEEP_UNICODE);

	smi_put_char(out, '"');
	while (*at) {
		size_t plain = 0;

		while ((unsigned char)at[plain] >= ' ' && at[plain] != '"' && at[plain] != '\\')
			plain++;
		smi_put_bytes(out, at, plain);
		at += plain;
		if (*at == '"' || *at == '\\')
			smi_putf(out, "\\%c", *at++);
		else if (*at)
			smi_putf(out, "\\u%04x", (unsigned)*at++);
	}
	smi_put_char(out, '"');
}

void smi_json_key(struct smi_writer *writer, const char *key)
{
	if (writer->needs_comma)
		smi_put_char(writer->out, ',');
	if (writer->starts_line)
		smi_put_char(writer->out, '\n');
	if (key) {
		put_string(writer, key);
		smi_put(writer->out, writer->starts_line ? ": " : ":");
	}
	writer->needs_comma = true;
	writer->starts_line = false;
}

static void begin(struct smi_writer *writer, const char *key, char bracket)
{
	smi_json_key(writer, key);
	smi_put_char(writer->out, bracket);
	writer->needs_comma = false;
}

static void end(struct smi_writer *writer, char bracket)
{
	smi_put_char(writer->out, bracket);
	writer->needs_comma = true;
}

void smi_json_begin_object(struct smi_writer *writer, const char *key)
{
	begin(writer, key, '{');
}

void smi_json_end_object(struct smi_writer *writer)
{
	end(writer, '}');
}

void smi_json_begin_array(struct smi_writer *writer, const char *key)
{
	begin(writer, key, '[');
}

void smi_json_end_array(struct smi_writer *writer)
{
	end(writer, ']');
}

void smi_json_new_line(struct smi_writer *writer)
{
	writer->starts_line = true;
}

void smi_json_begin_list(struct smi_writer *writer, const char *key)
{
	smi_json_new_line(writer);
	smi_json_begin_array(writer, key);
}

void smi_json_begin_row(struct smi_writer *writer)
{
	smi_json_new_line(writer);
	smi_json_begin_object(writer, NULL);
}

void smi_json_text(struct smi_writer *writer, const char *key, const char *text)
{
	smi_json_key(writer, key);
	put_string(writer, text);
}

void smi_json_bool(struct smi_writer *writer, const char *key, bool value)
{
	smi_json_key(writer, key);
	smi_put(writer->out, value ? "true" : "false");
}

void smi_json_integer(struct smi_writer *writer, const char *key, int64_t value)
{
	smi_json_key(writer, key);
	if (value < 0)
		smi_put_char(writer->out, '-');
	smi_put_number(writer->out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void smi_json_count(struct smi_writer *writer, const char *key, uint64_t count)
{
	smi_json_key(writer, key);
	if (count > INT64_MAX)
		smi_putf(writer->out, "\"%llu\"", (unsigned long long)count);
	else
		smi_put_number(writer->out, count);
}

static void put_real(struct smi_writer *writer, const char *key, double value, int digits)
{
	if (value == floor(value) && fabs(value) < 0x1p63) {
		smi_json_integer(writer, key, (int64_t)value);
		return;
	}
	smi_json_key(writer, key);
	if (isfinite(value))
		smi_putf(writer->out, "%.*g", digits, value);
	else
		smi_put(writer->out, "null");
}

void smi_json_number(struct smi_writer *writer, const char *key, double value)
{
	put_real(writer, key, value, 15);
}

void smi_json_derived(struct smi_writer *writer, const char *key, double value)
{
	put_real(writer, key, fabs(value) >= 1e5 ? round(value) : value, 6);
}
