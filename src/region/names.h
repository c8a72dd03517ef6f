/* SPDX-License-Identifier: MIT */
/* The names of regions, copied once for the whole process. */
#ifndef SMI_REGION_NAMES_H
#define SMI_REGION_NAMES_H

#include <string.h>

#include "base/base.h"

#define SMI_NULL_NAME "(null)"
#define SMI_OVERFLOW "(overflow)"
#define SMI_OTHER "(other)"

struct smi_name {
	const struct smi_name *next;
	uint32_t id; /* from 1 */
	uint32_t hash;
	size_t length;
	char text[];
};

/* A name as the program gave it. */
struct smi_given {
	const char *text;
	size_t length;
	uint32_t hash;
};

/* The length of a text that ends in a zero. */
#define SMI_TO_ZERO SIZE_MAX

/* The text may be NULL. It ends at its first zero, or after length bytes. */
struct smi_given smi_give(const char *text, size_t length);

static inline struct smi_given smi_given_of(const struct smi_name *name)
{
	return (struct smi_given){ name->text, name->length, name->hash };
}

static inline bool smi_name_is(const struct smi_name *name, const struct smi_given *given)
{
	return name->length == given->length && !memcmp(name->text, given->text, given->length);
}

/* Returns whether a name is known or may still be added. Literals have a reserve of their own. */
bool smi_name_fits(const struct smi_given *given, bool literal);

/* Returns NULL without memory. The caller holds the lock of the process. */
const struct smi_name *smi_name_intern(const struct smi_given *given);

void smi_names_release(void);

#endif
