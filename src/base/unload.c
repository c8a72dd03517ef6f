/* SPDX-License-Identifier: MIT */
#include "base/unload.h"
#include "base/valgrind.h"

#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>

#ifdef __GLIBC__
#define IS_GLIBC true
#else
#define IS_GLIBC false
#endif

enum {
	/* At the start of a program, constructors run within this many bytes of argv. */
	START_DEPTH = 1024,
	START_MAIN_BYTES = 1024 /* __libc_start_main() is shorter than this */
};

/* The linker defines these for the executable or shared object that holds this copy. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
extern const ElfW(Ehdr) __ehdr_start __attribute__((weak, visibility("hidden")));
extern const ElfW(Dyn) own_dynamic[] __asm__("_DYNAMIC")
	__attribute__((weak, visibility("hidden")));
extern void libc_start_main(void) __asm__("__libc_start_main");
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static bool may_unload, sees_exit, exiting, unloading;

static bool is_removable_object(void)
{
	if (!&__ehdr_start || (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff == getauxval(AT_PHDR))
		return false;
	for (const ElfW(Dyn) *entry = own_dynamic; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_FLAGS_1 && entry->d_un.d_val & DF_1_NODELETE)
			return false;
	return true;
}

static void note_exit(void)
{
	exiting = true;
}

/*
 * Once the program has started, the top of its stack holds a return address in __libc_start_main().
 * The upper bits of that may be a signature.
 */
__attribute__((no_sanitize("address"))) static bool has_started(char **argv)
{
	const uintptr_t *words = (const uintptr_t *)argv;
	bool found = false;

	VALGRIND_DISABLE_ERROR_REPORTING;
	for (size_t i = 1; !found && i <= START_DEPTH / sizeof(*words); i++)
		found = (uint64_t)(*(words - i) - (uintptr_t)libc_start_main - 1) % SMI_BIT(48) <
			START_MAIN_BYTES;
	VALGRIND_ENABLE_ERROR_REPORTING;
	return found;
}

/*
 * An object that is loaded after the program has started has its atexit handlers run before its
 * destructors at exit, but after them in dlclose(). One that came with the program is never
 * unloaded. Only glibc passes argv here, and musl never unloads anything.
 */
__attribute__((constructor(101))) static void note_load(int argc, char **argv)
{
	(void)argc;
	may_unload = IS_GLIBC && is_removable_object() &&
		     (uintptr_t)argv - (uintptr_t)__builtin_frame_address(0) > START_DEPTH;
	sees_exit = may_unload && has_started(argv) && !atexit(note_exit);
}

__attribute__((destructor)) static void note_end(void)
{
	unloading = sees_exit && !exiting;
}

bool smi_may_unload(void)
{
	return may_unload;
}

bool smi_is_unloading(void)
{
	return unloading;
}
