/* SPDX-License-Identifier: MIT */
/*
 * A sampler profiles the thread that opened it, through a ring buffer and with no signals.
 *
 * Any thread may make any call, while that thread runs or after it has ended. No other call on the
 * sampler may run during its close. In a forked child every call but close fails with -ECHILD.
 */
#ifndef SELFMON_SAMPLER_H
#define SELFMON_SAMPLER_H

#include <selfmon/evsel.h>
#include <selfmon/sample.h>

SELFMON_BEGIN_DECLS

struct selfmon_sampler;

/*
 * Opens a stopped sampler. With a NULL event it samples cycles, or cpu-clock where it cannot. By
 * default the ring has 512 KiB, or 4 MiB with DWARF, or less if less memory may be locked.
 *
 * While it runs, a thread of its own drains the ring, so a phase may be of any length. If the
 * options give the pages, there is no such thread, and the caller drains.
 */
SELFMON_API int selfmon_sampler_open(struct selfmon_sampler **out, const char *event,
				     const struct selfmon_sample_opts *opts);

/*
 * Opens a sampler on an evsel that has a period and is mapped with pages > 0, and leaves it running
 * or not. The evsel must stay open and mapped until the sampler is closed, and its attribute takes
 * the place of the options for rate, stacks and pages. The caller drains the ring.
 */
SELFMON_API int selfmon_sampler_attach(struct selfmon_sampler **out, struct selfmon_evsel *evsel,
				       const struct selfmon_sample_opts *opts);

/* Starts or resumes sampling. */
SELFMON_API int selfmon_sampler_start(struct selfmon_sampler *sampler);

/* Stops sampling, and keeps the samples. */
SELFMON_API int selfmon_sampler_stop(struct selfmon_sampler *sampler);

/*
 * Moves the ring's samples into the histogram. While the ring is full, samples are counted as
 * lost. Addresses are named now, so drain before unloading code that was sampled.
 */
SELFMON_API int selfmon_sampler_drain(struct selfmon_sampler *sampler);

/*
 * Drains the ring, and makes a result of the samples since the open or the last reset. Release it
 * with selfmon_result_free().
 */
SELFMON_API int selfmon_sampler_result(struct selfmon_sampler *sampler,
				       struct selfmon_result **out);

/* Forgets all samples, those in the ring too, to begin another phase. */
SELFMON_API int selfmon_sampler_reset(struct selfmon_sampler *sampler);

/* Releases a sampler, and its evsel unless that was attached. */
SELFMON_API void selfmon_sampler_close(struct selfmon_sampler *sampler);

SELFMON_END_DECLS

#endif
