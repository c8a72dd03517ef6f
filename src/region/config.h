/* SPDX-License-Identifier: MIT */
/* What the environment asks for. It is read once, and a forked child keeps it. */
#ifndef SMI_REGION_CONFIG_H
#define SMI_REGION_CONFIG_H

#include <selfmon/counter.h>

#include "base/base.h"

/*
 * Regions number what they record in slots. Slot 0 is wall time, the hardware events come next, and
 * then the others.
 */
#define SMI_MAX_SLOTS (1 + SELFMON_MAX_EVENTS)

#define SMI_MAX_TRACE_CALLS 10000000

struct smi_region_config {
	const struct selfmon_event *events[SELFMON_MAX_EVENTS];
	size_t event_count, slots;
	uint64_t scheduled;   /* a mask of the events that come from the scheduler's accounts */
	bool by_default;      /* nobody asked for these events; the hardware ones come first */
	const char *left_out; /* why a default hardware event is not among them, or NULL */
	unsigned char slot_of[SELFMON_MAX_EVENTS];
	size_t hardware_count;
	uint64_t hardware_mask;       /* of the events */
	bool is_clock[SMI_MAX_SLOTS]; /* keeps pace with wall time while the thread is on its CPU */
	struct selfmon_opts opts;

	const char *output;    /* with its %p, %h and %r; NULL for stderr */
	const char *directory; /* where a relative output path starts */
	bool per_thread;
	uint64_t interval_ns;
	size_t trace_calls;
	bool trace_last;        /* the trace keeps the last calls, not the first */
	uint64_t trace_over_ns; /* it leaves out shorter calls */
	double budget;          /* as a fraction of a thread's time; 0 measures every call */
	bool no_signals;

	const char *warnings[8]; /* about the environment; already printed on stderr */
	size_t warning_count;
};

extern struct smi_region_config smi_config __attribute__((visibility("hidden")));

/* events.c: chooses from the list what is counted, and from which source. The list may be NULL. */
void smi_events_choose(const struct selfmon_event_list *list, bool by_default);

/* Reads SELFMON_DISABLE alone. */
void smi_config_load_switch(void);
void smi_config_load(void);
void smi_config_release(void);

#endif
