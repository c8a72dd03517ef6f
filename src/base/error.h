/* SPDX-License-Identifier: MIT */
#ifndef SMI_ERROR_H
#define SMI_ERROR_H

#include "base/base.h"

/*
 * Sets this thread's last error. %m is the text of code; selfmon_last_error() may be an argument.
 */
SMI_SHARED __attribute__((format(printf, 2, 3))) void smi_set_error(int code, const char *format,
								    ...);

/* Sets the last error and yields -code, where code is a positive errno value. */
#define smi_fail(code, ...)                                                                        \
	__extension__({                                                                            \
		int smi_code = (code);                                                             \
		smi_set_error(smi_code, __VA_ARGS__);                                              \
		smi_code > 0 ? -smi_code : -1;                                                     \
	})

/* The same for hot reads: async-signal-safe, as it stores only the address of a constant. */
SMI_SHARED void smi_set_static_error(const char *sentence);

static inline int smi_fail_static(int code, const char *sentence)
{
	smi_set_static_error(sentence);
	return code > 0 ? -code : -1;
}

#endif
