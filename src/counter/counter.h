/* SPDX-License-Identifier: MIT */
/* All that the other folders use of the counters, beyond the public evsel and set. */
#ifndef SMI_COUNTER_H
#define SMI_COUNTER_H

#include <selfmon/evsel.h>
#include <selfmon/set.h>

#include "base/descriptor.h"
#include "counter/plan.h"

/*
 * selfmon_set_open() and selfmon_evsel_open() for parsed events, which need not outlive the call.
 */
SMI_SHARED int smi_set_open_events(struct selfmon_set **out,
				   const struct selfmon_event *const *events, size_t count,
				   const struct selfmon_opts *opts);
SMI_SHARED int smi_evsel_open_event(struct selfmon_evsel **out, const struct selfmon_event *event,
				    const struct selfmon_opts *opts);

/*
 * Opens a set for regions, which is never disabled or reset and keeps only the descriptors that it
 * needs. The members in the mask come from the scheduler's accounts, and the others from perf.
 */
SMI_SHARED int smi_set_open_lean(struct selfmon_set **out,
				 const struct selfmon_event *const *events, size_t count,
				 const struct selfmon_opts *opts, uint64_t scheduled);
/* Returns a member's description as it was at the open. It makes no system call. */
SMI_SHARED const struct selfmon_info *smi_set_opened_info(const struct selfmon_set *set,
							  size_t index);
SMI_SHARED size_t smi_set_descriptor_count(const struct selfmon_set *set);
/*
 * Closes the remaining descriptors too. A member that needs one is then not counted, with this
 * constant string as its reason.
 */
SMI_SHARED void smi_set_drop_descriptors(struct selfmon_set *set, const char *reason);
/* Gives the descriptors high numbers, out of the program's way. */
SMI_SHARED void smi_set_move_descriptors(struct selfmon_set *set);

/*
 * Whether a hypervisor was found to trap the counter instruction, once a hardware event is mapped.
 */
SMI_SHARED bool smi_register_is_trapped(void);

struct smi_ring {
	struct perf_event_mmap_page *page;  /* NULL while unmapped */
	const struct perf_event_attr *attr; /* as opened, for the sample and read formats */
	const struct smi_descriptor *descriptor;
};

/* Returns the number of a sampling evsel's rings, one per core type, or a negative errno. */
SMI_SHARED int smi_evsel_rings(struct selfmon_evsel *evsel,
			       struct smi_ring rings[SELFMON_MAX_CORE_TYPES]);

/*
 * The bridge is linked into programs, so what follows must stay as it is from release to release.
 */
SMI_SHARED int smi_check_pages(int pages);
SMI_SHARED int smi_check_attribute(const struct perf_event_attr *attr);

/*
 * Makes an evsel around a perf event that another library opened on the calling thread. Its read
 * format must have both times and no group. That library still owns the descriptor and the page.
 */
SMI_SHARED int smi_evsel_borrow(struct selfmon_evsel **out, const struct selfmon_event *event,
				int fd, struct perf_event_mmap_page *page, void *lender);

struct smi_loan {
	void *lender;
	bool hardware;
	bool forked;
};

/* Takes NULL, and works in a forked child. Async-signal-safe. */
SMI_SHARED struct smi_loan smi_evsel_loan(const struct selfmon_evsel *evsel);

/* Returns the number of its descriptor if the program has closed that, and otherwise -1. */
SMI_SHARED int smi_evsel_lost_descriptor(const struct selfmon_evsel *evsel);

#endif
