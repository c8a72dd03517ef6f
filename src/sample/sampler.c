/* SPDX-License-Identifier: MIT */
/* An evsel, its rings and a profile, behind one lock. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include <selfmon/sampler.h>

#include "base/clock.h"
#include "base/thread.h"
#include "counter/counter.h"
#include "sample/drainer.h"
#include "sample/options.h"
#include "sample/profile.h"
#include "sample/ring.h"

enum {
	RING_BYTES = 512 << 10,
	DWARF_RING_BYTES = 4 << 20,
	SMALLEST_RING_BYTES = 128 << 10 /* holds the longest record */
};

/* The time and the losses since the evsel was opened. */
struct mark {
	struct selfmon_count count;
	uint64_t lost, time_ns;
	bool lost_known;
};

struct selfmon_sampler {
	pthread_mutex_t lock;
	struct selfmon_evsel *evsel;
	bool owns_evsel;
	struct selfmon_profile *profile;
	struct smi_ring rings[SELFMON_MAX_CORE_TYPES];
	int ring_count;
	struct smi_drainer drainer; /* has no drain function if the caller drains */
	int drainer_error;          /* the latest in this phase */
	struct mark start;          /* of the phase */
	uint64_t scratch[SMI_LONGEST_RECORD / sizeof(uint64_t)];
};

/* The losses of a ring that is still full are in no record yet, but the kernel counts them. */
static int take_mark(const struct selfmon_sampler *sampler, struct mark *mark)
{
	*mark = (struct mark){ .time_ns = smi_clock_ns(CLOCK_MONOTONIC),
			       .lost_known = sampler->rings->attr->read_format & PERF_FORMAT_LOST };
	for (int i = 0; mark->lost_known && i < sampler->ring_count; i++) {
		uint64_t words[8];
		ssize_t size = read(smi_descriptor_get(sampler->rings[i].descriptor), words,
				    sizeof(words));

		mark->lost_known = size >= (ssize_t)sizeof(*words);
		if (mark->lost_known)
			mark->lost += words[(size_t)size / sizeof(*words) - 1];
	}
	return selfmon_evsel_count(sampler->evsel, &mark->count);
}

static int set_up(struct selfmon_sampler *sampler, const struct selfmon_sample_opts *opts)
{
	struct selfmon_event event;
	struct selfmon_info info;
	int error = selfmon_evsel_info(sampler->evsel, &info);

	sampler->ring_count = error ? error : smi_evsel_rings(sampler->evsel, sampler->rings);
	if (sampler->ring_count < 0)
		return sampler->ring_count;
	if (!sampler->ring_count)
		return smi_fail(EINVAL, "cannot sample \"%s\": %s", info.name, info.reason);
	event = (struct selfmon_event){
		.name = info.name, .unit = info.unit, .scale = info.scale, .modes = info.modes
	};
	if (sampler->rings->attr->mmap2 || sampler->rings->attr->write_backward)
		return smi_fail(EINVAL,
				"a sampler takes no attribute with mmap2 or write_backward");
	error = selfmon_profile_open(&sampler->profile, &event, sampler->rings->attr, opts);
	if (error)
		return error;
	if (!sampler->rings->page || !sampler->rings->page->data_size)
		return smi_fail(EINVAL,
				"\"%s\" has no ring: call selfmon_evsel_mmap() with pages > 0",
				info.name);
	/*
	 * The thread may have ended by the time that its samples are drained, and its name with it.
	 */
	if (!smi_tasks_find(&sampler->profile->tasks, (uint32_t)getpid(),
			    (uint32_t)smi_thread_id()))
		return smi_no_memory();
	return take_mark(sampler, &sampler->start);
}

int selfmon_sampler_attach(struct selfmon_sampler **out, struct selfmon_evsel *evsel,
			   const struct selfmon_sample_opts *opts)
{
	struct selfmon_sampler *sampler;
	int error;

	if (!out)
		return smi_fail(EINVAL, "selfmon_sampler_attach needs a result");
	*out = NULL;
	sampler = calloc(1, sizeof(*sampler));
	if (!sampler)
		return smi_no_memory();
	pthread_mutex_init(&sampler->lock, NULL);
	sampler->evsel = evsel;
	error = set_up(sampler, opts);
	if (error)
		selfmon_sampler_close(sampler);
	else
		*out = sampler;
	return error;
}

static int open_event(struct selfmon_evsel **out, const struct selfmon_event *parsed,
		      const struct selfmon_sample_opts *opts)
{
	const struct selfmon_opts stopped = { .size = sizeof(stopped), .disabled = true };
	struct perf_event_attr attrs[SELFMON_MAX_CORE_TYPES];
	struct selfmon_event event = *parsed;
	int error = 0;

	event.attrs = attrs;
	for (unsigned i = 0; !error && i < event.attr_count; i++) {
		attrs[i] = parsed->attrs[i];
		error = selfmon_sample_attr(&attrs[i], parsed, opts);
	}
	return error ? error : smi_evsel_open_event(out, &event, &stopped);
}

static int open_name(struct selfmon_evsel **out, const char *name,
		     const struct selfmon_sample_opts *opts)
{
	struct selfmon_event_list *list;
	int error = selfmon_event_list_parse(&list, name, SELFMON_PARSE_SAMPLING);

	if (error)
		return error;
	if (selfmon_event_list_size(list) == 1)
		error = open_event(out, selfmon_event_list_at(list, 0), opts);
	else
		error = smi_fail(EINVAL, "a sampler has one event, and \"%s\" is %zu", name,
				 selfmon_event_list_size(list));
	selfmon_event_list_free(list);
	return error;
}

static int map_ring(struct selfmon_evsel *evsel, const struct selfmon_sample_opts *opts)
{
	int bytes = opts->call_graph == SELFMON_CALL_GRAPH_DWARF ? DWARF_RING_BYTES : RING_BYTES;
	int error = -EPERM;

	if (opts->pages)
		return selfmon_evsel_mmap(evsel, opts->pages);
	for (; error == -EPERM && bytes >= SMALLEST_RING_BYTES; bytes /= 2)
		error = selfmon_evsel_mmap(evsel, bytes / getpagesize());
	return error;
}

static int drain(struct selfmon_sampler *sampler)
{
	int error = 0;

	for (int i = 0; !error && i < sampler->ring_count; i++) {
		if (!smi_ring_used(sampler->rings[i].page))
			continue;
		error = selfmon_profile_refresh(sampler->profile);
		if (!error)
			error = smi_ring_drain(sampler->rings[i].page, sampler->profile,
					       sampler->scratch);
	}
	return error;
}

static void drain_unasked(void *context)
{
	struct selfmon_sampler *sampler = context;
	int error = drain(sampler);

	if (error)
		sampler->drainer_error = error;
}

int selfmon_sampler_open(struct selfmon_sampler **out, const char *event,
			 const struct selfmon_sample_opts *given)
{
	struct selfmon_evsel *evsel = NULL;
	struct selfmon_sample_opts opts;
	int error;

	if (!out)
		return smi_fail(EINVAL, "selfmon_sampler_open needs a result");
	*out = NULL;
	error = smi_sample_options(&opts, given);
	if (error)
		return error;
	error = open_name(&evsel, event ? event : "cycles", &opts);
	if (error && !event)
		error = open_name(&evsel, "cpu-clock", &opts);
	if (!error)
		error = map_ring(evsel, &opts);
	if (!error)
		error = selfmon_sampler_attach(out, evsel, &opts);
	if (!*out) {
		selfmon_evsel_close(evsel);
		return error;
	}
	(*out)->owns_evsel = true;
	if (!opts.pages)
		(*out)->drainer = (struct smi_drainer){ .lock = &(*out)->lock,
							.rings = (*out)->rings,
							.ring_count = (*out)->ring_count,
							.drain = drain_unasked,
							.context = *out };
	return 0;
}

/* A forked child has no rings, and its copy of the lock may be held for ever. */
static int lock(struct selfmon_sampler *sampler)
{
	struct smi_ring rings[SELFMON_MAX_CORE_TYPES];
	int count;

	if (!sampler)
		return smi_fail(EINVAL, "the sampler is NULL");
	count = smi_evsel_rings(sampler->evsel, rings);
	if (count < 0)
		return count;
	if (rings->page != sampler->rings->page)
		return smi_fail(EINVAL, "the sampler's evsel has been unmapped");
	pthread_mutex_lock(&sampler->lock);
	return 0;
}

static int unlock(struct selfmon_sampler *sampler, int result)
{
	pthread_mutex_unlock(&sampler->lock);
	return result;
}

int selfmon_sampler_start(struct selfmon_sampler *sampler)
{
	int error = lock(sampler);

	if (error)
		return error;
	if (sampler->drainer.drain)
		smi_drainer_start(&sampler->drainer);
	return unlock(sampler, selfmon_evsel_enable(sampler->evsel));
}

int selfmon_sampler_stop(struct selfmon_sampler *sampler)
{
	int error = lock(sampler);

	if (error)
		return error;
	smi_drainer_stop(&sampler->drainer);
	return unlock(sampler, selfmon_evsel_disable(sampler->evsel));
}

int selfmon_sampler_drain(struct selfmon_sampler *sampler)
{
	int error = lock(sampler);

	return error ? error : unlock(sampler, drain(sampler));
}

static int make_result(struct selfmon_sampler *sampler, struct selfmon_result **out)
{
	struct selfmon_count span;
	struct mark now;
	int error = take_mark(sampler, &now);

	if (!error)
		error = drain(sampler);
	if (!error)
		error = selfmon_profile_result(sampler->profile, out);
	if (error)
		return error;
	selfmon_count_diff(&span, &sampler->start.count, &now.count);
	(*out)->profile->status = span.status;
	if (now.lost_known)
		(*out)->profile->lost = now.lost - sampler->start.lost;
	if ((*out)->profile->lost)
		selfmon_result_add_note(
			*out,
			"The kernel lost samples, so shares may be off. Lower the rate; in case "
			"the ring was full, drain it more often or give it more pages.");
	if (sampler->drainer_error)
		selfmon_result_add_note(*out, "Samples may be missing, as a drain failed: %s.",
					strerror(-sampler->drainer_error));
	selfmon_result_add_self(*out, now.time_ns - sampler->start.time_ns);
	return 0;
}

int selfmon_sampler_result(struct selfmon_sampler *sampler, struct selfmon_result **out)
{
	int error = out ? lock(sampler) : smi_fail(EINVAL, "selfmon_sampler_result needs a result");

	if (out)
		*out = NULL;
	return error ? error : unlock(sampler, make_result(sampler, out));
}

int selfmon_sampler_reset(struct selfmon_sampler *sampler)
{
	int error = lock(sampler);

	if (error)
		return error;
	selfmon_profile_reset(sampler->profile);
	sampler->drainer_error = 0;
	for (int i = 0; i < sampler->ring_count; i++)
		smi_ring_discard(sampler->rings[i].page);
	return unlock(sampler, take_mark(sampler, &sampler->start));
}

void selfmon_sampler_close(struct selfmon_sampler *sampler)
{
	struct smi_ring rings[SELFMON_MAX_CORE_TYPES];

	if (!sampler)
		return;
	/* A forked child has neither the rings nor the thread. */
	if (sampler->drainer.drain && smi_evsel_rings(sampler->evsel, rings) >= 0)
		smi_drainer_close(&sampler->drainer);
	/* In a forked child, a thread that was draining may have left the profile half changed. */
	if (!pthread_mutex_trylock(&sampler->lock)) {
		selfmon_profile_close(sampler->profile);
		pthread_mutex_unlock(&sampler->lock);
	}
	if (sampler->owns_evsel)
		selfmon_evsel_close(sampler->evsel);
	free(sampler);
}
