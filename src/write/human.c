/* SPDX-License-Identifier: MIT */
/* Numbers for people to read. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "write/table.h"

static int decimals(double size)
{
	return size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
}

static struct smi_phrase human_time(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct smi_phrase out;
	size_t step = 0;

	for (; step + 1 < SMI_LENGTH(units) && fabs(ns) >= 999.5; step++)
		ns /= 1000;
	snprintf(out.text, sizeof(out.text), "%.*f %s", ns == 0 ? 0 : decimals(fabs(ns)), ns,
		 units[step]);
	return out;
}

struct smi_phrase smi_human(double value, const char *unit)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	struct smi_phrase out = { "-" };
	size_t step = 0;
	const char *gap;
	int digits;

	unit = smi_or_empty(unit);
	if (!isfinite(value))
		return out;
	if (!strcmp(unit, "ns"))
		return human_time(value);
	if (!strcmp(unit, "%")) {
		snprintf(out.text, sizeof(out.text), "%.*f%%",
			 value != 0 && fabs(value) < 0.995 ? 2 : 1, value);
		return out;
	}
	for (; step + 1 < SMI_LENGTH(prefixes) && fabs(value) >= 999.5; step++)
		value /= 1000;
	gap = step || *unit ? " " : "";
	digits = decimals(fabs(value));
	/* The text depends only on the rounded value, so 1.001 reads as 1 does. */
	if (!step && fabs(value - round(value)) < (digits == 2 ? 0.005 : 0.05))
		digits = 0;
	if (value != 0 && fabs(value) < 0.095)
		snprintf(out.text, sizeof(out.text), "%.2g%s%.24s", value, gap, unit);
	else
		snprintf(out.text, sizeof(out.text), "%.*f%s%s%.24s", digits, value, gap,
			 prefixes[step], unit);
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
