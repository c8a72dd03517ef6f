/* SPDX-License-Identifier: MIT */
/* A stripped file has lost the names of its functions, but its unwind table has their bounds. */
#ifndef SMI_MACHINE_STRIPPED_H
#define SMI_MACHINE_STRIPPED_H

#include <selfmon/location.h>

#include "base/array.h"
#include "base/error.h"
#include "base/hashmap.h"

/* Start it zeroed. */
struct smi_stripped {
	struct smi_hashmap files, names;
};

/*
 * Gives a location that has no symbol the name "[file+0xSTART]", with its offset and size, if an
 * unwind entry covers it. Fails only if memory has run out.
 */
int smi_stripped_name(struct smi_stripped *stripped, struct selfmon_location *location);

void smi_stripped_close(struct smi_stripped *stripped);

#endif
