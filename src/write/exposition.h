/* SPDX-License-Identifier: MIT */
/* Prometheus text: samples come in any order, and leave grouped by their family. */
#ifndef SMI_EXPOSITION_H
#define SMI_EXPOSITION_H

#include "write/writer.h"

#define SMI_MAX_FAMILIES 64

/* The name is "selfmon_" SCOPE "_" NAME, and the strings are constants. */
struct smi_metric_family {
	const char *name, *type, *help;
};

/*
 * Labels are passed by value, so that each level can add its own. An empty one is left out. Samples
 * share the labels that they have in common, and so take far less memory than their text.
 */
struct smi_labels {
	struct smi_writer *writer;
	const char *scope;
	const struct smi_label *last;
};

/* Starts zeroed but for the writer. */
struct smi_exposition {
	struct smi_writer *writer;
	size_t count;
	struct smi_metric_group {
		const char *scope;
		const struct smi_metric_family *family;
		struct smi_metric_sample *first, **end;
	} groups[SMI_MAX_FAMILIES];
};

struct smi_labels smi_labels_with(struct smi_labels labels, const char *name, const char *value);

/* suffix is "", or "_sum", "_count" or "_bucket" in a summary or a histogram. */
void smi_exposition_add(struct smi_exposition *exposition, const struct smi_metric_family *family,
			const char *suffix, const struct smi_labels *labels, double value);

/* Writes everything. */
void smi_exposition_finish(struct smi_exposition *exposition);

#endif
