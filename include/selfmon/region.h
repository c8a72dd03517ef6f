/* SPDX-License-Identifier: MIT */
/*
 * Regions: one line counts a piece of a program, and a report follows at exit.
 *
 *	void probe(void)
 *	{
 *		SELFMON_REGION("probe");
 *		...
 *	}
 *
 * No set-up is needed. SELFMON_EVENTS in the environment chooses the events, and SELFMON_OUTPUT
 * the file. A region begins and ends on one thread. It never fails, and leaves errno alone. Calls
 * that cannot be recorded are counted in the report. After its first call, a region takes no lock,
 * allocates nothing and makes no system call while its thread stays on its CPU. A signal handler
 * may use regions once its thread has run one. With -DSELFMON_DISABLE the macros do nothing, and
 * the program need not link the library.
 */
#ifndef SELFMON_REGION_H
#define SELFMON_REGION_H

#include <errno.h>

#include <selfmon/result.h>

#define SELFMON_REGION_MAX_NAME 4095   /* bytes in a name */
#define SELFMON_REGION_MAX_NAMES 65536 /* in a process */
#define SELFMON_REGION_MAX_PATHS 65536 /* in one thread's tree */

#ifndef SELFMON_DISABLE

SELFMON_BEGIN_DECLS

/* A site caches the lookup of one name. Start it zeroed. Threads may share it. */
struct selfmon_site {
	uint32_t id, hash;
	/*
	 * The macros point this at the site. That forces a relocation, so the site's page is
	 * faulted in at load time and not inside a region.
	 */
	const void *self;
};

/* A handle on a call of a region that has begun. */
struct selfmon_scope;

/* Begins a region inside this thread's innermost one. The name is copied. */
SELFMON_API void selfmon_region_begin(const char *name);

/*
 * Ends this thread's innermost region of that name. Any that are still open inside it are dropped.
 * If there is none, the end is counted as unmatched and changes nothing.
 */
SELFMON_API void selfmon_region_end(const char *name);

/* Adds to the number of items that this thread's innermost region handles, for figures per item. */
SELFMON_API void selfmon_region_add_items(uint64_t items);

/*
 * Begins a region as selfmon_region_begin() does, but caches the name in a site. The site may be
 * NULL, and must otherwise always be given the same name. Returns NULL if there is nothing to end.
 */
SELFMON_API struct selfmon_scope *selfmon_site_begin(struct selfmon_site *site, const char *name);

/* Does the same for a call that handles this many items. */
SELFMON_API struct selfmon_scope *selfmon_site_begin_items(struct selfmon_site *site,
							   const char *name, uint64_t items);

/* Ends a region as selfmon_region_end() does, through a site. Neither argument may be NULL. */
SELFMON_API void selfmon_site_end(struct selfmon_site *site, const char *name);

/* Ends the call that selfmon_site_begin() returned, which must not be NULL. */
SELFMON_API void selfmon_scope_end(struct selfmon_scope *scope);

/* Switches regions on or off in every thread. Calls that have begun are still recorded. */
SELFMON_API void selfmon_regions_enable(bool on);

/*
 * Returns whether regions are on. They are, unless SELFMON_DISABLE=1 or a call switched them off.
 */
SELFMON_API bool selfmon_regions_enabled(void);

/*
 * Copies what all threads have recorded so far, without stopping them. Release the result with
 * selfmon_result_free(). Not for a signal handler.
 */
SELFMON_API int selfmon_regions_snapshot(struct selfmon_result **out);

/*
 * Writes a snapshot to a file, in whose name %p, %h and %r stand for pid, host and MPI rank. NULL
 * writes the report that is due at exit. Not for a signal handler.
 */
SELFMON_API int selfmon_regions_report(const char *path);

/*
 * The macros read these: whether regions are on, and whether this thread is known to have none
 * open.
 */
SELFMON_API extern unsigned selfmon_regions_switch_;
SELFMON_API extern SELFMON_TLS_ unsigned selfmon_regions_idle_;

SELFMON_END_DECLS

#define SELFMON_IS_ON_() __atomic_load_n(&selfmon_regions_switch_, __ATOMIC_RELAXED)
#define SELFMON_MAY_END_()                                                                         \
	(__builtin_expect(SELFMON_IS_ON_() != 0, 1) ||                                             \
	 !__atomic_load_n(&selfmon_regions_idle_, __ATOMIC_RELAXED))

/*
 * A call through a function's address is bound at load time, so the dynamic linker never runs
 * inside a region.
 */
#define SELFMON_BOUND_(function)                                                                   \
	__extension__({                                                                            \
		__typeof__(&(function)) selfmon_bound = &(function);                               \
		__asm__("" : "+r"(selfmon_bound));                                                 \
		selfmon_bound;                                                                     \
	})

static __inline__ __attribute__((always_inline)) void
selfmon_scope_leave_(struct selfmon_scope *const *scope)
{
	if (*scope)
		SELFMON_BOUND_(selfmon_scope_end)(*scope);
}

static __inline__ __attribute__((always_inline)) bool selfmon_is_name_(const char *name)
{
	return name != NULL;
}

/* Only a string literal gets a site. Any other name may change, so it is looked up at each call. */
#define SELFMON_SITE_(site) static struct selfmon_site site = { 0, 0, &(site) }
#define SELFMON_SITE_OF_(site, name) (__builtin_constant_p(name) ? &(site) : NULL)

#define SELFMON_SCOPE_(n, begin, name, ...)                                                        \
	SELFMON_SITE_(selfmon_site_##n);                                                           \
	struct selfmon_scope *const selfmon_scope_##n                                              \
		__attribute__((cleanup(selfmon_scope_leave_), unused)) =                           \
			SELFMON_IS_ON_()                                                           \
				? SELFMON_BOUND_(begin)(SELFMON_SITE_OF_(selfmon_site_##n, name),  \
							__VA_ARGS__)                               \
				: NULL
#define SELFMON_NUMBERED_SCOPE_(n, ...) SELFMON_SCOPE_(n, __VA_ARGS__)

/*
 * Counts from here to the end of the scope. In C, an exception ends the region only with
 * -fexceptions, and a longjmp never does. The name is any C string. While regions are off, the
 * arguments of these macros may not be evaluated.
 */
#define SELFMON_REGION(name) SELFMON_NUMBERED_SCOPE_(__COUNTER__, selfmon_site_begin, name, name)

/* Does the same for a call that handles this many items. */
#define SELFMON_REGION_ITEMS(name, items)                                                          \
	SELFMON_NUMBERED_SCOPE_(__COUNTER__, selfmon_site_begin_items, name, name, items)

/* Begins a region that SELFMON_END ends, in any scope of the same thread. */
#define SELFMON_BEGIN(name)                                                                        \
	do {                                                                                       \
		SELFMON_SITE_(selfmon_here);                                                       \
		if (SELFMON_IS_ON_())                                                              \
			(void)SELFMON_BOUND_(selfmon_site_begin)(                                  \
				SELFMON_SITE_OF_(selfmon_here, name), name);                       \
	} while (0)

/* Ends such a region, as selfmon_region_end() does. */
#define SELFMON_END(name)                                                                          \
	do {                                                                                       \
		SELFMON_SITE_(selfmon_here);                                                       \
		if (!SELFMON_MAY_END_())                                                           \
			break;                                                                     \
		if (__builtin_constant_p(name) && selfmon_is_name_(name))                          \
			SELFMON_BOUND_(selfmon_site_end)(&selfmon_here, name);                     \
		else                                                                               \
			SELFMON_BOUND_(selfmon_region_end)(name);                                  \
	} while (0)

/* Adds to the items of the innermost region. */
#define SELFMON_ITEMS(items)                                                                       \
	do {                                                                                       \
		if (SELFMON_IS_ON_())                                                              \
			SELFMON_BOUND_(selfmon_region_add_items)(items);                           \
	} while (0)

#else

/* The arguments count as used, but are not evaluated. */
#define SELFMON_UNUSED_(argument) ((void)(0 && ((void)(argument), 0)))
#define SELFMON_REGION(name) SELFMON_UNUSED_(name)
#define SELFMON_REGION_ITEMS(name, items) (SELFMON_UNUSED_(name), SELFMON_UNUSED_(items))
#define SELFMON_BEGIN(name) SELFMON_UNUSED_(name)
#define SELFMON_END(name) SELFMON_UNUSED_(name)
#define SELFMON_ITEMS(items) SELFMON_UNUSED_(items)

#define selfmon_region_begin(name) ((void)(name))
#define selfmon_region_end(name) ((void)(name))
#define selfmon_region_add_items(items) ((void)(items))
#define selfmon_regions_enable(on) ((void)(on))
#define selfmon_regions_enabled() false
#define selfmon_regions_snapshot(out) selfmon_no_snapshot_(out)
#define selfmon_regions_report(path) selfmon_no_report_(path)

static __inline__ int selfmon_no_snapshot_(struct selfmon_result **out)
{
	*out = NULL;
	return -ENOSYS;
}

static __inline__ int selfmon_no_report_(const char *path)
{
	(void)path;
	return 0;
}

#endif
#endif
