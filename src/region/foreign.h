/* SPDX-License-Identifier: MIT */
/*
 * Another process's records are copied into this one, a recorder at a time, and then go through the
 * same code as this process's own. Nothing in them is trusted: every pointer of a copy is replaced
 * or cleared, and every number that serves as an index is checked.
 */
#ifndef SMI_REGION_FOREIGN_H
#define SMI_REGION_FOREIGN_H

#include "base/hashmap.h"
#include "region/copy.h"

struct smi_visitor {
	struct smi_foreign_view visit;
	struct selfmon_result *result;
	struct smi_arena arena;
	struct smi_hashmap names;     /* by their address there */
	struct smi_hashmap recorders; /* those that have been copied */
	uint64_t next_recorder;       /* its address there */
	size_t budget;                /* of bytes that may still be copied */
	bool damaged;                 /* something could not be read, or made no sense */

	/*
	 * These are about the recorder that is being copied. Its memory is used again for the next.
	 */
	struct smi_block *blocks, *block;
	size_t used; /* of that block */
	struct smi_recorder *recorder;
	struct smi_hashmap nodes; /* by their address there */
};

/* A bool that holds another value than 0 or 1 must not even be read. */
static inline bool smi_is_set(const bool *flag)
{
	return *(const unsigned char *)flag;
}

/* foreign.c. These note the damage when they fail. */
bool smi_visitor_read(struct smi_visitor *visitor, const void *address, void *bytes, size_t size);
/* Returns a copy that lasts as long as the result, or NULL. */
const struct smi_name *smi_visitor_name(struct smi_visitor *visitor,
					const struct smi_name *address);

/* foreign_recorder.c */
const struct smi_recorder *smi_visitor_next_recorder(struct smi_foreign_view *visit);

#endif
