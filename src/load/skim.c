/* SPDX-License-Identifier: MIT */
/*
 * A merge has no use for derived figures or for the trees of threads, which are most of a file,
 * and jansson cannot skip a value. So they are cut out before it sees the text.
 */
#include "load/read.h"

#define KEY(text) text, sizeof(text) - 1

/*
 * A depth is the number of open brackets. From depth 4 on, an event's name could equal one of these
 * keys, but its value is then an object.
 */
static const struct {
	size_t depth;
	const char *key;
	size_t length;
} unused[] = {
	{ 5, KEY("\"net\":") },         { 5, KEY("\"self_net\":") }, { 5, KEY("\"p50\":") },
	{ 5, KEY("\"p90\":") },         { 5, KEY("\"p99\":") },      { 5, KEY("\"p999\":") },
	{ 4, KEY("\"explanation\":") }, { 3, KEY("\"metrics\":") },  { 3, KEY("\"imbalance\":") },
	{ 3, KEY("\"regions\":") },
};

/* Returns the next byte that is not blank, or the last byte. */
static const char *skip_blanks(const char *at, const char *end)
{
	while (at + 1 < end && (unsigned char)*at <= ' ')
		at++;
	return at;
}

static bool is_unused(const char *at, const char *end, size_t depth)
{
	at = skip_blanks(at, end);
	for (size_t i = 0; i < SMI_LENGTH(unused); i++)
		if (unused[i].depth == depth && (size_t)(end - at) > unused[i].length &&
		    at[1] == unused[i].key[1] && !memcmp(at, unused[i].key, unused[i].length))
			return depth < 4 || *skip_blanks(at + unused[i].length, end) != '{';
	return false;
}

/* Returns the closing quote, or the last byte. */
static const char *string_end(const char *at, const char *end)
{
	for (at++; at < end && *at != '"'; at++)
		if (*at == '\\' && at + 1 < end)
			at++;
	return at < end ? at : end - 1;
}

size_t smi_skim(const char *text, size_t size, char *out)
{
	const char *end = text + size, *kept = text; /* NULL while a member is being left out */
	size_t depth = 0, cut_depth = 0, length = 0;

	for (const char *at = text; at < end; at++) {
		bool closes = *at == '}' || *at == ']';

		if (*at == '"')
			at = string_end(at, end);
		else if (*at == '{' || *at == '[')
			depth++;
		else if (!kept && depth == cut_depth && (closes || *at == ','))
			kept = at;
		if (kept && *at == ',' && is_unused(at + 1, end, depth)) {
			memcpy(out + length, kept, (size_t)(at - kept));
			length += (size_t)(at - kept);
			kept = NULL;
			cut_depth = depth;
		}
		depth -= closes;
	}
	if (kept)
		memcpy(out + length, kept, (size_t)(end - kept));
	return length + (kept ? (size_t)(end - kept) : 0);
}
