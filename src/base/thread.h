/* SPDX-License-Identifier: MIT */
#ifndef SMI_THREAD_H
#define SMI_THREAD_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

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
bool smi_at_thread_exit(struct smi_exit_hook *hook, void (*run)(void));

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

static inline void smi_restore_errno(const int *saved)
{
	errno = *saved;
}

/* A declaration that gives errno its present value back at the end of its block. */
#define SMI_KEEP_ERRNO                                                                             \
	const int kept_errno __attribute__((cleanup(smi_restore_errno), unused)) = errno

#endif
