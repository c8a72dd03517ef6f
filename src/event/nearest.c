/* SPDX-License-Identifier: MIT */
/* The name that a misspelling most likely meant. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "event/parse.h"

enum {
	LONGEST = 127
};

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/*
 * Insertions, deletions, changes and swaps of neighbours; any value above the limit once past it.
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
			row[j] = least(least(above[j], row[j - 1]) + 1,
				       above[j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				row[j] = least(row[j], second[j - 2] + 1);
			best = least(best, row[j]);
		}
		if (best > limit)
			return best;
	}
	return rows[a_length % 3][b_length];
}

static void offer_as(struct smi_nearest *nearest, const char *spelling, const char *name)
{
	size_t limit =
		*nearest->hint ? nearest->distance : least(1 + strlen(nearest->wanted) / 4, 5);
	size_t distance = edit_distance(nearest->wanted, spelling, limit);

	if (!*spelling || distance > limit || (*nearest->hint && distance == limit))
		return;
	nearest->distance = distance;
	snprintf(nearest->hint, sizeof(nearest->hint), "; did you mean \"%s\"?", name);
}

void smi_nearest_offer(struct smi_nearest *nearest, const char *name)
{
	offer_as(nearest, name, name);
}

void smi_nearest_offer_files(struct smi_nearest *nearest, const char *pmu, const char *directory)
{
	struct smi_entries files;

	smi_entries_read(&files, SMI_PMUS "/%s/%s", pmu, directory);
	for (int i = 0; i < files.count; i++)
		if (smi_alias_is_event(files.at[i]->d_name))
			smi_nearest_offer(nearest, files.at[i]->d_name);
	smi_entries_free(&files);
}

static int offer_event(const struct selfmon_event_name *event, void *nearest)
{
	smi_nearest_offer(nearest, event->name);
	smi_nearest_offer(nearest, event->alias);
	/* A tracepoint is often written without its system. */
	if (event->source == SELFMON_SOURCE_TRACEPOINT)
		offer_as(nearest, strchr(event->name, ':') + 1, event->name);
	return 0;
}

void smi_nearest_offer_events(struct smi_nearest *nearest, unsigned sources)
{
	selfmon_event_for_each(sources, offer_event, nearest);
}
