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
 * the file. A region never fails, and leaves errno alone. Calls that cannot be recorded are counted
 * in the report. A region may run in a signal handler or inside malloc. After its first call, it
 * takes no lock, allocates nothing and makes no system call while its thread stays on its CPU. For
 * work that suspends or changes threads, see <selfmon/task.h>. With -DSELFMON_DISABLE the macros do
 * nothing, and the program need not link the library.
 */
#ifndef SELFMON_REGION_H
#define SELFMON_REGION_H

#include <errno.h>

#include <selfmon/arch/select.h>
#include <selfmon/result.h>

/* Past these limits, calls go to the rows under "(overflow)". */
#define SELFMON_REGION_MAX_NAME 4095   /* bytes in a name */
#define SELFMON_REGION_MAX_NAMES 65536 /* in a process */
#define SELFMON_REGION_MAX_PATHS 65536 /* in one thread's tree */

#ifndef SELFMON_DISABLE

SELFMON_BEGIN_DECLS

/* A site caches the lookup of one name. Start it zeroed. Threads may share it. */
struct selfmon_site {
	uint32_t id, hash;
	/*
	 * The macros point this at the site or at its function's name. That forces a relocation, so
	 * the site's page is faulted in at load time and not inside a region.
	 */
	const void *self;
};

/* A handle on a call of a region that has begun. Its fields are private. */
struct selfmon_scope {
	void *node;
	uint64_t start;
};

/* Begins a region inside this thread's innermost one. The name is copied. */
SELFMON_API void selfmon_region_begin(const char *name);

/*
 * Ends this thread's innermost region of that name. Any that are still open inside it count when
 * they end. If there is none, the end is counted as unmatched and changes nothing.
 */
SELFMON_API void selfmon_region_end(const char *name);

/* These two take a name of so many bytes, which need not end in a zero. */
SELFMON_API void selfmon_region_begin_n(const char *name, size_t length);
SELFMON_API void selfmon_region_end_n(const char *name, size_t length);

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

/*
 * These begin a scoped call, which lasts as long as its stack frame. top is the upper end of that
 * frame, and caller is its return address.
 */
SELFMON_API struct selfmon_scope *selfmon_scope_begin_(struct selfmon_site *site,
						       struct selfmon_scope *scope,
						       const char *name, const void *top,
						       const void *caller);
SELFMON_API struct selfmon_scope *selfmon_scope_begin_items_(struct selfmon_site *site,
							     struct selfmon_scope *scope,
							     const char *name, const void *top,
							     const void *caller, uint64_t items);
SELFMON_API struct selfmon_scope *selfmon_scope_begin_n_(size_t length, struct selfmon_scope *scope,
							 const char *name, const void *top,
							 const void *caller, uint64_t items);

SELFMON_END_DECLS

#define SELFMON_INLINED_ static __inline__ __attribute__((always_inline))

/* These are functions because OpenMP's default(none) forbids a macro to name a variable. */
SELFMON_INLINED_ bool selfmon_is_on_(void)
{
	return __atomic_load_n(&selfmon_regions_switch_, __ATOMIC_RELAXED);
}

SELFMON_INLINED_ bool selfmon_may_end_(void)
{
	return __builtin_expect(selfmon_is_on_(), 1) ||
	       !__atomic_load_n(&selfmon_regions_idle_, __ATOMIC_RELAXED);
}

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

SELFMON_INLINED_ void selfmon_scope_leave_(struct selfmon_scope *const *scope)
{
	if (*scope)
		SELFMON_BOUND_(selfmon_scope_end)(*scope);
}

/*
 * These take the site of a literal or else NULL, and items that are a constant 0 if there are none.
 */
SELFMON_INLINED_ struct selfmon_scope *selfmon_enter_(struct selfmon_site *site,
						      struct selfmon_scope *scope, const void *top,
						      const void *caller, uint64_t items,
						      const char *name)
{
	if (__builtin_constant_p(items) && !items)
		return SELFMON_BOUND_(selfmon_scope_begin_)(site, scope, name, top, caller);
	return SELFMON_BOUND_(selfmon_scope_begin_items_)(site, scope, name, top, caller, items);
}

SELFMON_INLINED_ void selfmon_begin_(struct selfmon_site *site, const char *name)
{
	(void)SELFMON_BOUND_(selfmon_site_begin)(site, name);
}

SELFMON_INLINED_ void selfmon_end_(struct selfmon_site *site, const char *name)
{
	if (site && name)
		SELFMON_BOUND_(selfmon_site_end)(site, name);
	else
		SELFMON_BOUND_(selfmon_region_end)(name);
}

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {
/* These take any string that has data() and size(), such as std::string and std::string_view. */
template <class Text>
SELFMON_INLINED_ auto selfmon_enter_(struct selfmon_site *, struct selfmon_scope *scope,
				     const void *top, const void *caller, uint64_t items,
				     const Text &name)
	-> decltype((void)name.data(), (void)name.size(), +scope)
{
	return SELFMON_BOUND_(selfmon_scope_begin_n_)(name.size(), scope, name.data(), top, caller,
						      items);
}

template <class Text>
SELFMON_INLINED_ auto selfmon_begin_(struct selfmon_site *, const Text &name)
	-> decltype((void)name.data(), (void)name.size())
{
	SELFMON_BOUND_(selfmon_region_begin_n)(name.data(), name.size());
}

template <class Text>
SELFMON_INLINED_ auto selfmon_end_(struct selfmon_site *, const Text &name)
	-> decltype((void)name.data(), (void)name.size())
{
	SELFMON_BOUND_(selfmon_region_end_n)(name.data(), name.size());
}
}
#endif

/*
 * A scope that lies outside its stack frame belongs to a coroutine, and its function then helps to
 * tell coroutines apart. The address sanitizer moves ordinary scopes off the stack too.
 */
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(safe_stack)
#define SELFMON_MOVES_SCOPES_
#endif
#endif
#if defined(__cpp_impl_coroutine) && !defined(__SANITIZE_ADDRESS__) &&                             \
	!defined(SELFMON_MOVES_SCOPES_)
#define SELFMON_SITE_(site) static struct selfmon_site site = { 0, 0, __func__ }
#else
#define SELFMON_SITE_(site) static struct selfmon_site site = { 0, 0, &(site) }
#endif

/* Only a string literal gets a site. Any other name may change, so it is looked up at each call. */
#define SELFMON_SITE_OF_(site, ...) (__builtin_constant_p((__VA_ARGS__)) ? &(site) : NULL)

/*
 * A jump past a region would run its clean-up on garbage. C++ and Clang refuse such a jump. GCC
 * does so in C only if it also passes a type whose size is not constant.
 */
#if defined(__cplusplus) || defined(__clang__)
#define SELFMON_NO_JUMP_(n)
#else
/* clang-format off */
#define SELFMON_NO_JUMP_(n) \
	_Pragma("GCC diagnostic push") \
	_Pragma("GCC diagnostic ignored \"-Wvla\"") \
	typedef char (*selfmon_do_not_jump_past_a_region_##n)[selfmon_one_()] __attribute__((unused)); \
	_Pragma("GCC diagnostic pop")
/* clang-format on */
SELFMON_INLINED_ int selfmon_one_(void)
{
	return 1;
}
#endif

#define SELFMON_SCOPE_(n, items, ...)                                                              \
	SELFMON_SITE_(selfmon_site_##n);                                                           \
	SELFMON_NO_JUMP_(n)                                                                        \
	struct selfmon_scope selfmon_call_##n;                                                     \
	struct selfmon_scope *const selfmon_scope_##n                                              \
		__attribute__((cleanup(selfmon_scope_leave_), unused)) =                           \
			selfmon_is_on_()                                                           \
				? selfmon_enter_(SELFMON_SITE_OF_(selfmon_site_##n, __VA_ARGS__),  \
						 &selfmon_call_##n, __builtin_dwarf_cfa(),         \
						 SELFMON_ARCH_CALLER(), items, (__VA_ARGS__))      \
				: NULL
#define SELFMON_NUMBERED_SCOPE_(n, ...) SELFMON_SCOPE_(n, __VA_ARGS__)

/*
 * Counts from here to the end of the scope. In C, an exception ends the region only with
 * -fexceptions. A call that longjmp leaves is counted as abandoned. The name is any C string, or in
 * C++ a std::string or std::string_view. While regions are off, the arguments of these macros may
 * not be evaluated.
 */
#define SELFMON_REGION(...) SELFMON_NUMBERED_SCOPE_(__COUNTER__, 0, __VA_ARGS__)

/* Does the same for a call that handles this many items. A name with commas needs parentheses. */
#define SELFMON_REGION_ITEMS(name, ...) SELFMON_NUMBERED_SCOPE_(__COUNTER__, (__VA_ARGS__), name)

/* Begins a region that SELFMON_END ends, in any scope of the same thread. */
#define SELFMON_BEGIN(...)                                                                         \
	do {                                                                                       \
		SELFMON_SITE_(selfmon_here);                                                       \
		if (selfmon_is_on_())                                                              \
			selfmon_begin_(SELFMON_SITE_OF_(selfmon_here, __VA_ARGS__),                \
				       (__VA_ARGS__));                                             \
	} while (0)

/* Ends such a region, as selfmon_region_end() does. */
#define SELFMON_END(...)                                                                           \
	do {                                                                                       \
		SELFMON_SITE_(selfmon_here);                                                       \
		if (selfmon_may_end_())                                                            \
			selfmon_end_(SELFMON_SITE_OF_(selfmon_here, __VA_ARGS__), (__VA_ARGS__));  \
	} while (0)

/* Adds to the items of the innermost region. */
#define SELFMON_ITEMS(items)                                                                       \
	do {                                                                                       \
		if (selfmon_is_on_())                                                              \
			SELFMON_BOUND_(selfmon_region_add_items)(items);                           \
	} while (0)

#else

/* The arguments count as used, but are not evaluated. */
#define SELFMON_UNUSED_(...) ((void)(0 && ((void)(__VA_ARGS__), 0)))
#define SELFMON_REGION(...) SELFMON_UNUSED_(__VA_ARGS__)
#define SELFMON_REGION_ITEMS(name, ...) (SELFMON_UNUSED_(name), SELFMON_UNUSED_(__VA_ARGS__))
#define SELFMON_BEGIN(...) SELFMON_UNUSED_(__VA_ARGS__)
#define SELFMON_END(...) SELFMON_UNUSED_(__VA_ARGS__)
#define SELFMON_ITEMS(items) SELFMON_UNUSED_(items)

#define selfmon_region_begin(name) ((void)(name))
#define selfmon_region_end(name) ((void)(name))
#define selfmon_region_begin_n(name, length) ((void)(name), (void)(length))
#define selfmon_region_end_n(name, length) ((void)(name), (void)(length))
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
