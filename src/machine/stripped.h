/* SPDX-License-Identifier: MIT */
/* A stripped file has lost the names of its functions, but its unwind table has their bounds. */
#ifndef SMI_MACHINE_STRIPPED_H
#define SMI_MACHINE_STRIPPED_H

#include <selfmon/location.h>

/*
 * Gives a location that has no symbol the name "[file+0xSTART]", with its offset and size, if an
 * unwind entry covers it. Fails only if memory has run out. It takes no lock, so no other thread
 * may be using the family.
 */
int smi_stripped_name(struct selfmon_location *location);

#endif
