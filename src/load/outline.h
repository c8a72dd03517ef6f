/* SPDX-License-Identifier: MIT */
/*
 * jansson's tree of a text is many times as large as the text. An outline is the tree of an object
 * whose lists are left in the text, to be parsed one row at a time. Functions return 0, or fail
 * with the line and the cause. An outline leaves out the objects "imbalance" and "metrics".
 */
#ifndef SMI_OUTLINE_H
#define SMI_OUTLINE_H

#include <jansson.h>

#include <selfmon/result_region.h>

#include "base/base.h"

/*
 * Outlines a text, which has to be one object, and the objects directly in it. The text must
 * outlive the outline. The caller releases *root, even after a failure.
 */
int smi_outline(json_t **root, const char *text, size_t size);

/* Returns the length of a list, whether it is parsed or was left in the text. */
size_t smi_row_count(const json_t *list);

/* The row lasts until this returns. */
typedef int smi_visit_row(const json_t *row, void *context);

/*
 * Visits the rows of the list under a key, if there is one, and says in an error which row it was.
 * With outlined, rows that are still to be parsed are only outlined in their turn.
 */
int smi_visit_rows(const json_t *object, const char *key, bool outlined, smi_visit_row *visit,
		   void *context);

/* Where the names of the last path began. Start it zeroed. */
struct smi_last_path {
	const char *text;
	size_t index; /* of the name that is being visited */
	size_t starts[SELFMON_RESULT_MAX_DEPTH];
};

/*
 * Visits the names in the "path" of an outlined region. Those at the start that repeat the last
 * path are most of a deep tree's text, and are not parsed again.
 */
int smi_visit_path(const json_t *region, struct smi_last_path *last, smi_visit_row *visit,
		   void *context);

#endif
