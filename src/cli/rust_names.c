/* SPDX-License-Identifier: MIT */
/* Gives the command libiberty's demangler for Rust, which the libraries may not link. */
#include "machine/machine.h"

/* Distributions disagree on where demangle.h goes. */
char *rust_demangle(const char *name, int options);

/* It takes both manglings, and without options leaves out their hashes. */
static char *demangle(const char *name)
{
	return rust_demangle(name, 0);
}

__attribute__((constructor)) static void add_demangler(void)
{
	smi_set_demangler(demangle);
}
