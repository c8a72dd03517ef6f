/* SPDX-License-Identifier: MIT */
/*
 * How vendor.c reaches libpfm4, which takes so long to load that the library is not linked with it.
 */
#ifndef SMI_EVENT_LIBPFM_H
#define SMI_EVENT_LIBPFM_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* libpfm4 has its own copy of the kernel's header, which this guard keeps out. */
#define __PERFMON_PERF_EVENT_H__ /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
#include <perfmon/pfmlib_perf_event.h>

/* clang-format off */
#define SMI_LIBPFM_FUNCTIONS(X) \
	X(pfm_initialize) \
	X(pfm_strerror) \
	X(pfm_find_event) \
	X(pfm_get_event_next) \
	X(pfm_get_event_info) \
	X(pfm_get_event_attr_info) \
	X(pfm_get_pmu_info) \
	X(pfm_get_os_event_encoding)
/* clang-format on */

#define SMI_LIBPFM_POINTER(name) __typeof__(name) *(name);
struct smi_libpfm {
	SMI_LIBPFM_FUNCTIONS(SMI_LIBPFM_POINTER)
};

/*
 * The references to these two are weak, so a static link takes in neither unless it is told to.
 * The shared library has the loader, which returns false if libpfm4 is not installed. The table is
 * in libselfmon-pfm.a, which `pkg-config --static selfmon` names.
 */
__attribute__((weak, visibility("hidden"))) bool smi_libpfm_load(struct smi_libpfm *pfm);
__attribute__((weak, visibility("hidden"))) extern const struct smi_libpfm smi_libpfm_linked;

#endif
