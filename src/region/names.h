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

static inline uint32_t smi_name_hash(const char *text, size_t left)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = left, word;

	for (; left >= sizeof(word); text += sizeof(word), left -= sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = (hash ^ word) * odd;
		hash ^= hash >> 32;
	}
	for (word = 0; left; left--)
		word = word << 8 | (unsigned char)*text++;
	return (uint32_t)((hash ^ word) * odd >> 32);
}

/* A text ends at its first zero, or after length bytes. */
static inline size_t smi_length_of(const char *text, size_t length)
{
	return length == SMI_TO_ZERO ? strlen(text) : strnlen(text, length);
}

/* The text may be NULL. */
SMI_ALWAYS_INLINE struct smi_given smi_give(const char *text, size_t length)
{
	if (!text) {
		text = length ? SMI_NULL_NAME : "";
		length = SMI_TO_ZERO;
	}
	length = smi_length_of(text, length);
	return (struct smi_given){ text, length, smi_name_hash(text, length) };
}

static inline struct smi_given smi_given_of(const struct smi_name *name)
{
	return (struct smi_given){ name->text, name->length, name->hash };
}

static inline bool smi_name_is(const struct smi_name *name, const char *text, size_t length)
{
	return name->length == length && !memcmp(name->text, text, length);
}

/* Returns whether a name is known or may still be added. Literals have a reserve of their own. */
bool smi_name_fits(const struct smi_given *given, bool literal);

/* Returns NULL without memory. The caller holds the lock of the process. */
const struct smi_name *smi_name_intern(const struct smi_given *given);

void smi_names_release(void);

#endif
