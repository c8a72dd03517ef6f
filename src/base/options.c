/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <string.h>

#include "base/error.h"

enum {
	MAX_OPTIONS_SIZE = 4096
};

bool smi_copy_struct(void *to, size_t to_size, const void *from, size_t from_size)
{
	memset(to, 0, to_size);
	memcpy(to, from, smi_least(to_size, from_size));
	for (size_t i = to_size; i < from_size; i++)
		if (((const char *)from)[i])
			return false;
	return true;
}

int smi_copy_options(void *known, size_t known_size, const void *given)
{
	size_t size;

	memset(known, 0, known_size);
	if (!given)
		return 0;
	memcpy(&size, given, sizeof(size));
	if (size < sizeof(size) || size > MAX_OPTIONS_SIZE)
		return smi_fail(EINVAL,
				"the options give their size as %zu: set .size = sizeof(options)",
				size);
	if (!smi_copy_struct(known, known_size, given, size))
		return smi_fail(E2BIG,
				"an option is set that selfmon %s lacks: upgrade the library",
				selfmon_version());
	return 0;
}
