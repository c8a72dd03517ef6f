/* SPDX-License-Identifier: MIT */
/* jansson parses every key and value. This file only steps over the punctuation between them. */
#include "load/outline.h"

#include "base/error.h"
#include "base/text.h"

struct cursor {
	const char *start, *at, *end;
};

/* A list that is left in the text is an array whose one string holds this. */
struct mark {
	size_t zero; /* which no parsed string has */
	size_t count;
	struct cursor cursor;
};

static int fail_at(const struct cursor *cursor, bool truncated, const char *cause)
{
	size_t line = 1, column = 0;

	for (const char *at = cursor->start; at < cursor->at; at++) {
		line += *at == '\n';
		column = *at == '\n' ? 0 : column + ((*at & 0xc0) != 0x80);
	}
	if (truncated)
		return smi_fail(EINVAL, "it is truncated: it ends at line %zu, inside the JSON",
				line);
	return smi_fail(EINVAL, "it is not valid JSON: line %zu, column %zu: %s", line, column,
			cause);
}

static int fail_before(struct cursor cursor, const char *cause)
{
	bool ended = cursor.at == cursor.end;

	cursor.at += !ended;
	return fail_at(&cursor, ended, cause);
}

/* Returns the next byte that is not blank, or EOF. */
static int peek(struct cursor *cursor)
{
	while (cursor->at < cursor->end && *cursor->at && strchr(SMI_BLANKS, *cursor->at))
		cursor->at++;
	return cursor->at < cursor->end ? (unsigned char)*cursor->at : EOF;
}

static bool take(struct cursor *cursor, char wanted)
{
	bool found = peek(cursor) == wanted;

	cursor->at += found;
	return found;
}

static int parse(struct cursor *cursor, json_t **value)
{
	size_t left = (size_t)(cursor->end - cursor->at), used;
	enum json_error_code code;
	json_error_t why;

	*value =
		json_loadb(cursor->at, left,
			   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &why);
	used = smi_least((unsigned)why.position, left);
	cursor->at += used;
	if (*value)
		return 0;
	code = json_error_code(&why);
	if (code == json_error_out_of_memory || !*why.text)
		return smi_no_memory();
	/* A cut may fall inside a number, a word or a character, each with an error of its own. */
	return fail_at(
		cursor,
		used + (code == json_error_invalid_utf8 ? 3 : 0) >= left &&
			(cursor->end[-1] != '}' || code == json_error_premature_end_of_input),
		why.text);
}

/* Goes from an opening quote to the closing one, or else to the last byte. */
static const char *string_end(const char *at, const char *end)
{
	while ((at = memchr(at + 1, '"', (size_t)(end - at - 1)))) {
		const char *escapes = at;

		while (escapes[-1] == '\\')
			escapes--;
		if ((at - escapes) % 2 == 0)
			return at;
	}
	return end - 1;
}

/* Moves past a closing bracket, and counts the rows before it. Returns false if there is none. */
static bool skip_to(struct cursor *cursor, char bracket, size_t *count)
{
	static const bool matters[256] = { ['"'] = 1, ['['] = 1, [']'] = 1, ['{'] = 1, ['}'] = 1 };
	size_t depth = 1;

	*count = peek(cursor) != bracket;
	for (const char *at = cursor->at, *end = cursor->end; at < end; at++) {
		if (!matters[(unsigned char)*at]) {
			*count += depth == 1 && *at == ',';
		} else if (*at == '"') {
			at = string_end(at, end);
		} else if (*at == '[' || *at == '{') {
			depth++;
		} else if (!--depth) {
			cursor->at = at + 1;
			return *at == bracket;
		}
	}
	return false;
}

static int outline(struct cursor *cursor, unsigned levels, json_t **value);

/* Goes through a list from the row at *index on. It notes where each begins, if starts is given. */
static int walk(struct cursor cursor, bool outlined, smi_visit_row *visit, void *context,
		size_t *index, size_t *starts)
{
	const char *first = starts ? cursor.at - starts[*index] : NULL;

	if (!*index && take(&cursor, ']'))
		return 0;
	for (;; ++*index) {
		json_t *row = NULL;
		int error;

		if (starts && *index)
			starts[*index] = (size_t)(cursor.at - first);
		error = outline(&cursor, outlined, &row);
		if (!error && visit)
			error = visit(row, context);
		json_decref(row);
		if (error || take(&cursor, ']'))
			return error;
		if (!take(&cursor, ','))
			return fail_before(cursor, "',' or ']' expected");
	}
}

static int leave_list(struct cursor *cursor, json_t **list)
{
	struct mark mark = { .cursor = *cursor };

	/* Only parsing the rows can tell what is wrong with a list that does not end. */
	if (!skip_to(cursor, ']', &mark.count))
		return walk(mark.cursor, false, NULL, NULL, &(size_t){ 0 }, NULL);
	*list = json_array();
	return json_array_append_new(*list, json_stringn_nocheck((char *)&mark, sizeof(mark)))
		       ? smi_no_memory()
		       : 0;
}

/* These two are a quarter of a region's text, and are worked out again from the rest. */
static bool skip_derived(struct cursor *cursor, const char *key)
{
	struct cursor after = *cursor;
	size_t count;

	if ((strcmp(key, "imbalance") != 0 && strcmp(key, "metrics") != 0) || !take(&after, '{') ||
	    !skip_to(&after, '}', &count))
		return false;
	*cursor = after;
	return true;
}

static int add_member(struct cursor *cursor, unsigned levels, json_t *object)
{
	json_t *key = NULL, *value = NULL;
	int error =
		peek(cursor) == '"' ? parse(cursor, &key) : fail_before(*cursor, "key expected");

	if (!error && json_object_get(object, json_string_value(key)))
		error = fail_at(cursor, false, "duplicate object key");
	if (!error && !take(cursor, ':'))
		error = fail_before(*cursor, "':' expected");
	if (!error && !skip_derived(cursor, json_string_value(key)))
		error = take(cursor, '[') ? leave_list(cursor, &value)
					  : outline(cursor, levels - 1, &value);
	if (!error && value && json_object_set(object, json_string_value(key), value))
		error = smi_no_memory();
	json_decref(key);
	json_decref(value);
	return error;
}

/* Outlines so many levels of objects, and parses anything else. */
static int outline(struct cursor *cursor, unsigned levels, json_t **value)
{
	if (!levels || !take(cursor, '{'))
		return parse(cursor, value);
	*value = json_object();
	if (!*value)
		return smi_no_memory();
	if (take(cursor, '}'))
		return 0;
	do {
		int error = add_member(cursor, levels, *value);

		if (error)
			return error;
	} while (take(cursor, ','));
	return take(cursor, '}') ? 0 : fail_before(*cursor, "',' or '}' expected");
}

int smi_outline(json_t **root, const char *text, size_t size)
{
	struct cursor cursor = { text, text, text + size };
	int error;

	*root = NULL;
	if (peek(&cursor) == EOF)
		return smi_fail(EINVAL, "it is empty");
	if (peek(&cursor) != '{')
		return smi_fail(EINVAL, "it is not a selfmon result, which is a JSON object");
	error = outline(&cursor, 2, root);
	return error || peek(&cursor) == EOF ? error : fail_before(cursor, "end of file expected");
}

static bool is_marked(const json_t *list, struct mark *mark)
{
	const json_t *first = json_array_get(list, 0);

	if (json_string_length(first) != sizeof(*mark) || *json_string_value(first))
		return false;
	memcpy(mark, json_string_value(first), sizeof(*mark));
	return true;
}

size_t smi_row_count(const json_t *list)
{
	struct mark mark;

	return is_marked(list, &mark) ? mark.count : json_array_size(list);
}

int smi_visit_rows(const json_t *object, const char *key, bool outlined, smi_visit_row *visit,
		   void *context)
{
	const json_t *list = json_object_get(object, key);
	struct mark mark;
	size_t index = 0;
	int error = 0;

	if (list && !json_is_array(list))
		return smi_fail(EINVAL, "\"%s\" should be a list", key);
	if (is_marked(list, &mark))
		error = walk(mark.cursor, outlined, visit, context, &index, NULL);
	else
		while (index < json_array_size(list) &&
		       !(error = visit(json_array_get(list, index), context)))
			index++;
	return error ? smi_fail_in(error, "%s[%zu]", key, index) : 0;
}

int smi_visit_path(const json_t *region, struct smi_last_path *last, smi_visit_row *visit,
		   void *context)
{
	size_t same = 0, most;
	struct mark mark;
	int error;

	if (!is_marked(json_object_get(region, "path"), &mark) || !mark.count ||
	    mark.count > SELFMON_RESULT_MAX_DEPTH)
		return smi_fail(EINVAL, "\"path\" should be a list of 1 to %d names",
				SELFMON_RESULT_MAX_DEPTH);
	most = smi_least(last->starts[last->index], (size_t)(mark.cursor.end - mark.cursor.at));
	while (same < most && mark.cursor.at[same] == last->text[same])
		same++;
	while (last->starts[last->index] > same)
		last->index--;
	last->text = mark.cursor.at;
	mark.cursor.at += last->starts[last->index];
	error = walk(mark.cursor, false, visit, context, &last->index, last->starts);
	return error ? smi_fail_in(error, "path[%zu]", last->index) : 0;
}
