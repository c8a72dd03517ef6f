/* SPDX-License-Identifier: MIT */
/* Strings, and text that is built a piece at a time. Nothing here calls malloc. */
#ifndef SMI_TEXT_H
#define SMI_TEXT_H

#include <string.h>

#include "base/arena.h"

#define SMI_BLANKS " \t\r\n"

static inline const char *smi_or_empty(const char *text)
{
	return text ? text : "";
}

/* Compares two strings, and takes NULL for "". */
static inline bool smi_same_text(const char *a, const char *b)
{
	return !strcmp(smi_or_empty(a), smi_or_empty(b));
}

/* Returns a path without its directories. */
static inline const char *smi_base_name(const char *path)
{
	const char *slash = strrchr(smi_or_empty(path), '/');

	return slash && slash[1] ? slash + 1 : smi_or_empty(path);
}

/* Cuts the blanks off both ends of a string, in place. */
SMI_SHARED char *smi_trim(char *text);

/* A short string that is returned by value. Use it within one expression: f(x).text. */
struct smi_phrase {
	char text[160];
};

/*
 * Start it zeroed, with only the arena set. It then grows to hold all that is added. With a drain
 * function it is a stream instead: whenever it is full, that function has to take the data.
 * A failure is remembered in the arena.
 */
struct smi_text {
	struct smi_arena *arena;
	void (*drain)(const struct smi_text *text);
	void *context; /* for the drain function */
	char *data;
	size_t length, capacity;
};

/* Makes room for more bytes and a terminating zero. Returns false when memory has run out. */
SMI_SHARED bool smi_text_make_room(struct smi_text *text, size_t more);

static inline void smi_put_bytes(struct smi_text *text, const char *bytes, size_t count)
{
	if (count >= text->capacity - text->length && !smi_text_make_room(text, count))
		return;
	memcpy(text->data + text->length, bytes, count);
	text->length += count;
}

static inline void smi_put(struct smi_text *text, const char *string)
{
	smi_put_bytes(text, string, strlen(string));
}

static inline void smi_put_char(struct smi_text *text, char character)
{
	smi_put_bytes(text, &character, 1);
}

SMI_SHARED void smi_put_number(struct smi_text *text, uint64_t number);
SMI_SHARED SMI_PRINTF(2) void smi_putf(struct smi_text *text, const char *format, ...);
SMI_SHARED SMI_VPRINTF(2) void smi_vputf(struct smi_text *text, const char *format,
					 va_list arguments);

/* Returns the text as a string, and empties it. The string lasts until more is added. */
static inline char *smi_text_take(struct smi_text *text)
{
	static char empty[1];
	size_t length = text->length;

	text->length = 0;
	if (!text->data)
		return empty;
	text->data[length] = '\0';
	return text->data;
}

/* Hands all that a stream holds to its drain function. */
SMI_SHARED void smi_text_flush(struct smi_text *text);

/*
 * Names come from users and from files, and may hold any bytes. This says which to show as they
 * are.
 */
enum smi_keep {
	SMI_KEEP_PRINTABLE, /* what is safe on a terminal */
	SMI_KEEP_LINES,     /* newlines and tabs too */
	SMI_KEEP_UNICODE    /* any character */
};

/* Adds a name, which may be NULL. Broken UTF-8, and what is not to be kept, is written as \xNN. */
SMI_SHARED void smi_put_name(struct smi_text *text, const char *name, enum smi_keep keep);

/* Takes what fits in width columns from UTF-8 text. Returns the bytes, and stores the columns. */
SMI_SHARED size_t smi_text_fit(const char *text, size_t width, size_t *columns);

#endif
