/* SPDX-License-Identifier: MIT */
/*
 * The kernel's perf interface, with the parts that headers as old as Linux 4.18's lack. What the
 * library can do then depends on the kernel that it runs on, not on the headers it was built with.
 */
#ifndef SMI_BASE_PERF_H
#define SMI_BASE_PERF_H

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stdint.h>

/* New headers have these two in enums, which the preprocessor cannot see. */
#define PERF_FORMAT_LOST (1U << 4)
#define PERF_COUNT_SW_CGROUP_SWITCHES 11

#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif

/* Cast a pointer to a struct perf_event_attr to this, to reach its newer flags. */
struct __attribute__((may_alias)) smi_new_attr {
	uint64_t old_fields[5];
	uint64_t old_flags : 29, ksymbol : 1, bpf_event : 1, aux_output : 1, cgroup : 1,
		text_poke : 1, build_id : 1;
};

/* The same for a struct perf_event_mmap_page. */
struct __attribute__((may_alias)) smi_new_page {
	uint64_t old_fields[5];
	uint64_t old_flags : 5, cap_user_time_short : 1;
	uint64_t old_time_fields[4];
	uint64_t time_cycles, time_mask;
};

#endif
