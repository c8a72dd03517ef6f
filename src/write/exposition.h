/* SPDX-License-Identifier: MIT */
/* Prometheus text: samples come in any order, and leave grouped by their family. */
#ifndef SMI_EXPOSITION_H
#define SMI_EXPOSITION_H

#include "write/writer.h"

#define SMI_MAX_FAMILIES 64
#define SMI_MAX_LABELS 16

/* The name is "selfmon_" SCOPE "_" NAME, and the strings are constants. */
struct smi_metric_family {
	const char *name, *type, *help;
};

/* Labels are passed by value, so that each level can add its own. An empty one is left out. */
struct smi_labels {
	const char *scope;
	size_t count;
	const char *pairs[SMI_MAX_LABELS][2];
};

/* Starts zeroed but for the writer. */
struct smi_exposition {
	struct smi_writer *writer;
	size_t count;
	struct smi_metric_lines {
		const char *scope;
		const struct smi_metric_family *family;
		struct smi_text text;
	} groups[SMI_MAX_FAMILIES];
};

struct smi_labels smi_labels_with(struct smi_labels labels, const char *name, const char *value);

/* suffix is "", or "_sum", "_count" or "_bucket" in a summary or a histogram. */
void smi_exposition_add(struct smi_exposition *exposition, const struct smi_metric_family *family,
			const char *suffix, const struct smi_labels *labels, double value);

/* Writes everything. */
void smi_exposition_finish(struct smi_exposition *exposition);

#endif
