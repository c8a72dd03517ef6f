/* SPDX-License-Identifier: MIT */
/* Numbers for people to read. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "write/table.h"

enum {
	MOST_DECIMALS = 12
};

static int decimals(double size)
{
	return size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
}

/*
 * printf() rounds a half to the even digit, and JavaScript rounds it up. The page's base.js takes
 * the same steps as this file, so that both write the same text.
 */
static double rounded(double value, int digits)
{
	double power = 1;

	while (digits-- > 0)
		power *= 10;
	value = round(value * power) / power;
	return value == 0 ? 0 : value;
}

/* Returns the decimals that give three digits, or two below 1. A whole count has none. */
static int digits_of(double value, bool is_count)
{
	double size = fabs(value), least = 0.0995;
	int digits = decimals(size);

	for (; size < least && digits < MOST_DECIMALS; digits++)
		least /= 10;
	size = rounded(size, digits);
	return size == 0 || (is_count && size == round(size)) ? 0 : digits;
}

struct smi_phrase smi_human(double value, const char *unit)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E", NULL };
	static const char *const times[] = { "ns", "us", "ms", "s", NULL };
	bool is_time = smi_same_text(unit, "ns");
	const char *const *step = is_time ? times : prefixes;
	struct smi_phrase out = { "-" };
	int digits;

	if (!isfinite(value))
		return out;
	if (smi_same_text(unit, "%")) {
		digits = fabs(value) < 0.995 ? 2 : 1;
		snprintf(out.text, sizeof(out.text), "%.*f%%", digits, rounded(value, digits));
		return out;
	}
	unit = is_time ? "" : smi_or_empty(unit);
	for (; step[1] && fabs(value) >= 999.5; step++)
		value /= 1000;
	digits = digits_of(value, !**step);
	snprintf(out.text, sizeof(out.text), "%.*f%s%s%.24s", digits, rounded(value, digits),
		 **step || *unit ? " " : "", *step, unit);
	return out;
}

struct smi_phrase smi_human_change(double change)
{
	struct smi_phrase out = { "" };
	int digits = fabs(100 * change) < 9.995 ? 2 : 1;

	if (isinf(change))
		strcpy(out.text, change > 0 ? "+inf" : "-inf");
	else if (fabs(change) >= 1e4)
		snprintf(out.text, sizeof(out.text), "%+.1e%%", 100 * change);
	else if (!isnan(change))
		snprintf(out.text, sizeof(out.text), "%+.*f%%", digits,
			 rounded(100 * change, digits));
	return out;
}

struct smi_phrase smi_grouped(uint64_t number)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, number), at = 0;
	struct smi_phrase out = { "" };

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			out.text[at++] = ',';
		out.text[at++] = digits[i];
	}
	return out;
}
