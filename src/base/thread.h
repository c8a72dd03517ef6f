/* SPDX-License-Identifier: MIT */
#ifndef SMI_THREAD_H
#define SMI_THREAD_H

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/base.h"

/* Declare it SMI_TLS and leave it zeroed. */
struct smi_exit_hook {
	void (*run)(void);
	struct smi_exit_hook *next;
};

/*
 * Has the calling thread run a function when it exits, latest hook first; not at exit() of the
 * process. A hook that is already waiting stays as it is. Returns false if no key was to be had.
 */
SMI_SHARED bool smi_at_thread_exit(struct smi_exit_hook *hook, void (*run)(void));

/* gettid() came only with glibc 2.30. */
static inline pid_t smi_thread_id(void)
{
	return (pid_t)syscall(SYS_gettid);
}

static inline int smi_hold_cancellation(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

static inline void smi_restore_cancellation(const int *state)
{
	pthread_setcancelstate(*state, NULL);
}

/*
 * A declaration that holds off pthread_cancel() to the end of its block. open(), read() and close()
 * are cancellation points, at which a call would leak all that it had opened so far.
 */
#define SMI_UNCANCELLED                                                                            \
	const int cancel_state __attribute__((cleanup(smi_restore_cancellation), unused)) =        \
		smi_hold_cancellation()

/*
 * Blocks all signals but those of faults. Raised while blocked, they would kill a program that has
 * handlers for them.
 */
SMI_SHARED void smi_block_signals(sigset_t *old_mask);

/*
 * How many times the thread has done so and not undone it. A call of a wrapped function is ignored
 * meanwhile, since its region might want a lock that the thread holds, as a handler's might.
 */
SMI_SHARED extern SMI_TLS unsigned smi_uninterrupted;

static inline void smi_restore_signals(const sigset_t *old_mask)
{
	smi_uninterrupted--;
	pthread_sigmask(SIG_SETMASK, old_mask, NULL);
}

/* A declaration that makes signals wait to the end of its block. */
#define SMI_UNINTERRUPTED                                                                          \
	sigset_t mask_before __attribute__((cleanup(smi_restore_signals)));                        \
	smi_block_signals(&mask_before)

static inline void smi_unlock(pthread_mutex_t *const *lock)
{
	pthread_mutex_unlock(*lock);
}

/*
 * A declaration that holds a lock to the end of its block. Signals wait meanwhile, as a handler may
 * want the same lock for a region or for exit(), or may never return.
 */
#define SMI_LOCKED(lock)                                                                           \
	SMI_UNINTERRUPTED;                                                                         \
	pthread_mutex_t *const held_lock __attribute__((cleanup(smi_unlock))) = (lock);            \
	pthread_mutex_lock(held_lock)

static inline void smi_restore_errno(const int *saved)
{
	errno = *saved;
}

/* A declaration that gives errno its present value back at the end of its block. */
#define SMI_KEEP_ERRNO                                                                             \
	const int kept_errno __attribute__((cleanup(smi_restore_errno), unused)) = errno

static inline void smi_restore_locale(const locale_t *before)
{
	freelocale(uselocale(*before));
}

/*
 * A declaration that gives this thread the C locale to the end of its block. The program's own may
 * have a decimal comma, or other letter cases. The C locale is built in, so making it cannot fail.
 */
#define SMI_PLAIN_LOCALE                                                                           \
	const locale_t locale_before __attribute__((cleanup(smi_restore_locale), unused)) =        \
		uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))

#endif
