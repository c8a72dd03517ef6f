/* SPDX-License-Identifier: MIT */
#include "write/exposition.h"

#include <math.h>

struct smi_labels smi_labels_with(struct smi_labels labels, const char *name, const char *value)
{
	if (*smi_or_empty(value) && labels.count < SMI_MAX_LABELS) {
		labels.pairs[labels.count][0] = name;
		labels.pairs[labels.count++][1] = value;
	}
	return labels;
}

static struct smi_text *lines_of(struct smi_exposition *exposition,
				 const struct smi_metric_family *family, const char *scope)
{
	struct smi_metric_lines *group = exposition->groups;

	for (; group < exposition->groups + exposition->count; group++)
		if (group->family == family && !strcmp(group->scope, scope))
			return &group->text;
	if (exposition->count == SMI_MAX_FAMILIES)
		return NULL;
	exposition->count++;
	*group =
		(struct smi_metric_lines){ scope, family, { .arena = &exposition->writer->arena } };
	smi_putf(&group->text, "# HELP selfmon_%s_%s %s\n# TYPE selfmon_%s_%s %s\n", scope,
		 family->name, family->help, scope, family->name, family->type);
	return &group->text;
}

static void put_label(struct smi_writer *writer, struct smi_text *lines, const char *const pair[2])
{
	smi_put(lines, pair[0]);
	smi_put(lines, "=\"");
	for (const char *at = smi_clean(writer, pair[1], SMI_KEEP_LINES); *at;) {
		size_t plain = strcspn(at, "\\\"\n");

		smi_put_bytes(lines, at, plain);
		at += plain;
		if (*at) {
			smi_put_char(lines, '\\');
			smi_put_bytes(lines, *at == '\n' ? "n" : at, 1);
			at++;
		}
	}
	smi_put_char(lines, '"');
}

void smi_exposition_add(struct smi_exposition *exposition, const struct smi_metric_family *family,
			const char *suffix, const struct smi_labels *labels, double value)
{
	struct smi_text *lines = lines_of(exposition, family, labels->scope);

	if (!lines) {
		exposition->writer->arena.failed = true;
		return;
	}
	smi_putf(lines, "selfmon_%s_%s%s", labels->scope, family->name, suffix);
	for (size_t i = 0; i < labels->count; i++) {
		smi_put_char(lines, i ? ',' : '{');
		put_label(exposition->writer, lines, labels->pairs[i]);
	}
	smi_put(lines, labels->count ? "} " : " ");
	if (isfinite(value))
		smi_putf(lines, "%.*g\n", value == floor(value) ? 17 : 12, value);
	else
		smi_put(lines, "NaN\n");
}

void smi_exposition_finish(struct smi_exposition *exposition)
{
	struct smi_text *out = exposition->writer->out;

	/* Each group is handed to the output as it is, which spares a copy. */
	smi_text_flush(out);
	for (size_t i = 0; i < exposition->count; i++) {
		struct smi_text *lines = &exposition->groups[i].text;

		lines->drain = out->drain;
		lines->context = out->context;
		smi_text_flush(lines);
	}
}
