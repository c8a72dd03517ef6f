/* SPDX-License-Identifier: MIT */
/* The last error of each thread. Nothing here calls malloc, and all of it keeps errno. */
#ifndef SMI_ERROR_H
#define SMI_ERROR_H

#include <errno.h>

#include "base/base.h"

/* Sets the last error. %m is the text of code, and selfmon_last_error() may be an argument. */
SMI_SHARED SMI_PRINTF(2) void smi_set_error(int code, const char *format, ...);

/* Sets the last error and yields -code, where code is a positive errno value. */
#define smi_fail(code, ...)                                                                        \
	__extension__({                                                                            \
		int smi_code = (code);                                                             \
		smi_set_error(smi_code, __VA_ARGS__);                                              \
		smi_code > 0 ? -smi_code : -1;                                                     \
	})

/* Puts some words and a colon before the last error, to say where it happened. */
SMI_SHARED SMI_PRINTF(1) void smi_prefix_error(const char *format, ...);

/* Does that, and yields the error, which is a negative errno. */
#define smi_fail_in(error, ...)                                                                    \
	__extension__({                                                                            \
		int smi_error = (error);                                                           \
		smi_prefix_error(__VA_ARGS__);                                                     \
		smi_error;                                                                         \
	})

/* Returns the last error without anything that smi_prefix_error() has put before it. */
SMI_SHARED const char *smi_last_cause(void);

/* Notes which enum selfmon_obstacle caused the last error, and returns it; -1 stands for none. */
void smi_blame_obstacle(int obstacle);
SMI_SHARED int smi_last_obstacle(void);

/* Clears the last error, and releases the memory that holds it. */
SMI_SHARED void smi_forget_error(void);

/* Sets the last error to a constant. It is async-signal-safe, as it stores only the address. */
SMI_SHARED void smi_set_static_error(const char *sentence);

static inline int smi_fail_static(int code, const char *sentence)
{
	smi_set_static_error(sentence);
	return code > 0 ? -code : -1;
}

static inline int smi_no_memory(void)
{
	return smi_fail_static(ENOMEM, "out of memory");
}

#endif
