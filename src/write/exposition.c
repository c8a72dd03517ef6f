/* SPDX-License-Identifier: MIT */
#include "write/exposition.h"

#include <math.h>

struct smi_label {
	const struct smi_label *before;
	const char *name;
	char value[];
};

struct smi_metric_sample {
	struct smi_metric_sample *next;
	const char *suffix;
	const struct smi_label *labels;
	double value;
};

struct smi_labels smi_labels_with(struct smi_labels labels, const char *name, const char *value)
{
	const char *clean = smi_clean(labels.writer, value, SMI_KEEP_LINES);
	size_t size = strlen(clean) + 1;
	struct smi_label *label =
		*clean ? smi_arena_alloc(&labels.writer->arena, 1, sizeof(*label) + size) : NULL;

	if (label) {
		label->before = labels.last;
		label->name = name;
		memcpy(label->value, clean, size);
		labels.last = label;
	}
	return labels;
}

static struct smi_metric_group *group_of(struct smi_exposition *exposition,
					 const struct smi_metric_family *family, const char *scope)
{
	struct smi_metric_group *group = exposition->groups;

	for (; group < exposition->groups + exposition->count; group++)
		if (group->family == family && !strcmp(group->scope, scope))
			return group;
	if (exposition->count == SMI_MAX_FAMILIES)
		return NULL;
	exposition->count++;
	*group = (struct smi_metric_group){ scope, family, NULL, &group->first };
	return group;
}

void smi_exposition_add(struct smi_exposition *exposition, const struct smi_metric_family *family,
			const char *suffix, const struct smi_labels *labels, double value)
{
	struct smi_metric_group *group = group_of(exposition, family, labels->scope);
	struct smi_arena *arena = &exposition->writer->arena;
	struct smi_metric_sample *sample = smi_arena_alloc(arena, 1, sizeof(*sample));

	if (!group || !sample) {
		arena->failed = true;
		return;
	}
	*sample = (struct smi_metric_sample){ NULL, suffix, labels->last, value };
	*group->end = sample;
	group->end = &sample->next;
}

static void put_labels(struct smi_text *out, const struct smi_label *label)
{
	if (label->before)
		put_labels(out, label->before);
	smi_put_char(out, label->before ? ',' : '{');
	smi_put(out, label->name);
	smi_put(out, "=\"");
	for (const char *at = label->value; *at;) {
		size_t plain = strcspn(at, "\\\"\n");

		smi_put_bytes(out, at, plain);
		at += plain;
		if (*at) {
			smi_put_char(out, '\\');
			smi_put_bytes(out, *at == '\n' ? "n" : at, 1);
			at++;
		}
	}
	smi_put_char(out, '"');
}

static void put_group(struct smi_text *out, const struct smi_metric_group *group)
{
	char name[80];

	snprintf(name, sizeof(name), "selfmon_%s_%s", group->scope, group->family->name);
	smi_putf(out, "# HELP %s %s\n# TYPE %s %s\n", name, group->family->help, name,
		 group->family->type);
	for (const struct smi_metric_sample *at = group->first; at; at = at->next) {
		smi_put(out, name);
		smi_put(out, at->suffix);
		if (at->labels)
			put_labels(out, at->labels);
		smi_put(out, at->labels ? "} " : " ");
		if (isfinite(at->value))
			smi_putf(out, "%.*g\n", at->value == floor(at->value) ? 17 : 12, at->value);
		else
			smi_put(out, "NaN\n");
	}
}

void smi_exposition_finish(struct smi_exposition *exposition)
{
	for (size_t i = 0; !exposition->writer->arena.failed && i < exposition->count; i++)
		put_group(exposition->writer->out, &exposition->groups[i]);
}
