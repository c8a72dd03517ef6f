/* SPDX-License-Identifier: MIT */
#include "event/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "event/pmu.h"

enum {
	LONGEST = 127
};

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/*
 * Counts insertions, deletions, changes and swaps of neighbours. It stops counting once past the
 * limit.
 */
static size_t edit_distance(const char *a, const char *b, size_t limit)
{
	size_t a_length = strlen(a), b_length = strlen(b), rows[3][LONGEST + 1];

	if (b_length > LONGEST || a_length > b_length + limit || b_length > a_length + limit)
		return limit + 1;
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *second = rows[(i + 1) % 3];
		size_t best = row[0] = i;

		for (size_t j = 1; j <= b_length; j++) {
			row[j] = smi_least(smi_least(above[j], row[j - 1]) + 1,
					   above[j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				row[j] = smi_least(row[j], second[j - 2] + 1);
			best = smi_least(best, row[j]);
		}
		if (best > limit)
			return best;
	}
	return rows[a_length % 3][b_length];
}

void smi_nearest_offer_as(struct smi_nearest *nearest, const char *spelling, const char *name)
{
	size_t limit =
		*nearest->hint ? nearest->distance : smi_least(1 + strlen(nearest->wanted) / 4, 5);
	size_t distance = edit_distance(nearest->wanted, spelling, limit);

	if (!*spelling || distance > limit || (*nearest->hint && distance == limit))
		return;
	nearest->distance = distance;
	snprintf(nearest->hint, sizeof(nearest->hint), "; did you mean \"%s\"?", name);
}

void smi_nearest_offer(struct smi_nearest *nearest, const char *name)
{
	smi_nearest_offer_as(nearest, name, name);
}

void smi_nearest_offer_files(struct smi_nearest *nearest, const char *pmu, const char *directory)
{
	struct smi_entries files;

	smi_entries_read(&files, SMI_PMUS "/%s/%s", pmu, directory);
	for (size_t i = 0; i < files.count; i++)
		if (smi_alias_is_event(files.at[i].name))
			smi_nearest_offer(nearest, files.at[i].name);
	smi_entries_free(&files);
}
