/* SPDX-License-Identifier: MIT */
/*
 * A descriptor that the library keeps between calls. A daemon may close all of its descriptors and
 * open others, which get the same numbers. So a kept descriptor is checked before every use.
 * These functions are async-signal-safe, and keep errno.
 */
#ifndef SMI_DESCRIPTOR_H
#define SMI_DESCRIPTOR_H

#include <stdbool.h>

#include "base/base.h"

/* The C libraries disagree on the type of ioctl's second argument. */
#ifdef __GLIBC__
typedef unsigned long smi_ioctl_request;
#else
typedef int smi_ioctl_request;
#endif

/* All zeroes stand for no descriptor. */
struct smi_descriptor {
	int number;
	bool is_event;
	uint64_t identity; /* the ID of a perf event, or a hash that tells files apart */
};

/* These two take over fd. A negative fd gives no descriptor. */
struct smi_descriptor smi_descriptor_of_event(int fd);
SMI_SHARED struct smi_descriptor smi_descriptor_of_file(int fd);

/* Returns the number if it still is the library's, and -1 otherwise. */
SMI_SHARED int smi_descriptor_get(const struct smi_descriptor *descriptor);

/* Closes it if it still is the library's, and forgets it. */
SMI_SHARED void smi_descriptor_close(struct smi_descriptor *descriptor);

/* Gives it a high number if there is one, which leaves the numbers that select() takes free. */
void smi_descriptor_move_up(struct smi_descriptor *descriptor);

#endif
