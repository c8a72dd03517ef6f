/* SPDX-License-Identifier: MIT */
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/thread.h"

bool smi_parse_number(const char *text, unsigned base, uint64_t *value)
{
	text += strspn(text, SMI_BLANKS);
	return smi_take_number(&text, strncasecmp(text, "0x", 2) ? base : 16, value) &&
	       !text[strspn(text, SMI_BLANKS)];
}

bool smi_take_range(const char **text, uint64_t *first, uint64_t *last)
{
	const char *at = *text;

	if (!smi_take_number(&at, 10, first))
		return false;
	*last = *first;
	if (*at == '-')
		at += 1 + smi_scan_number(at + 1, 10, last);
	if (*last < *first)
		return false;
	*text = at + (*at == ',');
	return true;
}

double smi_parse_quantity(const char *text, const struct smi_unit *units)
{
	SMI_PLAIN_LOCALE;
	char *end;
	double number = strtod(text, &end);

	if (end == text || !isfinite(number) || number < 0)
		return NAN;
	for (end += strspn(end, SMI_BLANKS); units->suffix; units++) {
		size_t length = strlen(units->suffix);

		if (!strncmp(end, units->suffix, length) &&
		    !end[length + strspn(end + length, SMI_BLANKS)])
			return number * units->factor;
	}
	return NAN;
}

double smi_parse_seconds(const char *text)
{
	static const struct smi_unit units[] = { { "", 1 },   { "ms", 1e-3 }, { "s", 1 },
						 { "m", 60 }, { "min", 60 },  { "h", 3600 },
						 { NULL, 0 } };

	return smi_parse_quantity(text, units);
}
