/* SPDX-License-Identifier: MIT */
#include "base/text.h"

#include <stdio.h>

enum {
	STREAM_BYTES = 16 << 10
};

char *smi_trim(char *text)
{
	size_t length;

	text += strspn(text, SMI_BLANKS);
	for (length = strlen(text); length && strchr(SMI_BLANKS, text[length - 1]);)
		text[--length] = '\0';
	return text;
}

void smi_text_flush(struct smi_text *text)
{
	if (text->length)
		text->drain(text);
	text->length = 0;
}

bool smi_text_make_room(struct smi_text *text, size_t more)
{
	size_t capacity;
	char *room;

	if (text->drain)
		smi_text_flush(text);
	if (more < text->capacity - text->length)
		return true;
	capacity = 2 * text->capacity + more + (text->drain ? STREAM_BYTES : 256);
	room = smi_arena_alloc(text->arena, capacity, 1);
	if (!room)
		return false;
	if (text->data) {
		memcpy(room, text->data, text->length);
		smi_arena_discard(text->data);
	}
	text->data = room;
	text->capacity = capacity;
	return true;
}

void smi_put_number(struct smi_text *text, uint64_t number)
{
	char digits[20], *end = digits + sizeof(digits), *start = end;

	do
		*--start = (char)('0' + number % 10);
	while (number /= 10);
	smi_put_bytes(text, start, (size_t)(end - start));
}

void smi_vputf(struct smi_text *text, const char *format, va_list arguments)
{
	size_t room = text->capacity - text->length;
	va_list again;
	int length;

	va_copy(again, arguments);
	length = vsnprintf(room ? text->data + text->length : NULL, room, format, arguments);
	if (length >= 0 && (size_t)length >= room)
		length = smi_text_make_room(text, (size_t)length)
				 ? vsnprintf(text->data + text->length, (size_t)length + 1, format,
					     again)
				 : -1;
	va_end(again);
	text->arena->failed |= length < 0;
	text->length += length < 0 ? 0 : (size_t)length;
}

void smi_putf(struct smi_text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	smi_vputf(text, format, arguments);
	va_end(arguments);
}

/* Returns the length of the first character, or 0 if it is not UTF-8. mbrtowc() needs a locale. */
static inline size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;

	*code = *bytes;
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code > 0xf4)
		return 0;
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3fU);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static bool is_kept(uint32_t code, enum smi_keep keep)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	if (keep == SMI_KEEP_UNICODE || (keep == SMI_KEEP_LINES && (code == '\n' || code == '\t')))
		return true;
	return !control && !reorders;
}

void smi_put_name(struct smi_text *text, const char *name, enum smi_keep keep)
{
	const char *start = smi_or_empty(name), *at = start;

	for (;;) {
		uint32_t code;
		size_t length;

		while ((unsigned char)(*at - ' ') <= '~' - ' ')
			at++;
		if (!*at)
			break;
		length = decode(at, &code);
		if (length && is_kept(code, keep)) {
			at += length;
			continue;
		}
		smi_put_bytes(text, start, (size_t)(at - start));
		smi_putf(text, "\\x%02x", (unsigned char)*at);
		start = ++at;
	}
	smi_put_bytes(text, start, (size_t)(at - start));
}

/*
 * These are the main blocks of Unicode that are not one column wide. wcwidth() needs a locale, and
 * loading one calls malloc.
 */
static size_t columns_of(uint32_t code)
{
	static const struct {
		uint32_t first, last, columns;
	} blocks[] = {
		{ 0x0300, 0x036f, 0 },   { 0x1100, 0x115f, 2 }, { 0x200b, 0x200f, 0 },
		{ 0x20d0, 0x20ff, 0 },   { 0x2e80, 0xa4cf, 2 }, { 0xac00, 0xd7a3, 2 },
		{ 0xf900, 0xfaff, 2 },   { 0xfe00, 0xfe0f, 0 }, { 0xfe30, 0xfe6f, 2 },
		{ 0xff00, 0xff60, 2 },   { 0xffe0, 0xffe6, 2 }, { 0x1f300, 0x1faff, 2 },
		{ 0x20000, 0x3fffd, 2 },
	};

	for (size_t i = 0; i < SMI_LENGTH(blocks) && code >= blocks[i].first; i++)
		if (code <= blocks[i].last)
			return blocks[i].columns;
	return 1;
}

size_t smi_text_fit(const char *text, size_t width, size_t *columns)
{
	size_t bytes = 0;

	*columns = 0;
	while (text[bytes]) {
		uint32_t code;
		size_t length = decode(text + bytes, &code), more = columns_of(code);

		if (!length || *columns + more > width)
			break;
		*columns += more;
		bytes += length;
	}
	return bytes;
}
