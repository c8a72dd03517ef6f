/* SPDX-License-Identifier: MIT */
/* Reading numbers from text. Nothing here depends on the locale, or sets the last error. */
#ifndef SMI_NUMBER_H
#define SMI_NUMBER_H

#include <stdbool.h>

#include "base/base.h"

/* Returns the value of a hexadecimal digit, or 16 for any other character. */
static inline unsigned smi_digit(char character)
{
	unsigned decimal = (unsigned)(character - '0'),
		 letter = (unsigned)((character | 0x20) - 'a');

	return decimal < 10 ? decimal : letter < 6 ? letter + 10 : 16;
}

/*
 * Reads a number in base 10 or 16, where it may start with 0x. Returns the number of bytes that it
 * took, or 0 if there is no digit or the number overflows. It takes no sign and no blanks.
 */
static inline size_t smi_scan_number(const char *text, unsigned base, uint64_t *value)
{
	size_t first = base == 16 && text[0] == '0' && (text[1] | 0x20) == 'x' ? 2 : 0, at;
	uint64_t sum = 0;

	for (at = first; smi_digit(text[at]) < base; at++)
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, smi_digit(text[at]), &sum))
			return 0;
	*value = sum;
	return at > first ? at : 0;
}

/* Does the same, and moves past the number. */
static inline bool smi_take_number(const char **text, unsigned base, uint64_t *value)
{
	size_t length = smi_scan_number(*text, base, value);

	*text += length;
	return length;
}

/*
 * Reads a text that is one number, with or without blanks around it. 0x means hexadecimal in any
 * base, and a leading 0 does not mean octal.
 */
SMI_SHARED bool smi_parse_number(const char *text, unsigned base, uint64_t *value);

/* Reads the next "N" or "N-M" of a comma-separated list, and moves past it. */
bool smi_take_range(const char **text, uint64_t *first, uint64_t *last);

struct smi_unit {
	const char *suffix; /* NULL ends a list */
	double factor;
};

/*
 * Reads a real number that is not negative, and one of the suffixes. Returns NaN for anything else.
 */
SMI_SHARED double smi_parse_quantity(const char *text, const struct smi_unit *units);

/* Does that for a time such as "2", "50ms" or "1.5 h", and returns seconds. */
SMI_SHARED double smi_parse_seconds(const char *text);

#endif
