/* SPDX-License-Identifier: MIT */
/* An evsel is a set of one that the caller maps. */
#include "counter/counter.h"
#include "counter/state.h"

static struct selfmon_set *as_set(const struct selfmon_evsel *evsel)
{
	return (struct selfmon_set *)evsel;
}

static int open_one(struct selfmon_evsel **out, const char *event,
		    const struct perf_event_attr *attr, const struct selfmon_opts *opts)
{
	struct selfmon_set *set = NULL;
	int result = smi_set_open(out ? &set : NULL, event, attr, opts);

	if (set && set->plan.size != 1)
		result = smi_set_keep_or_close(
			&set, smi_fail(EINVAL,
				       "an evsel holds one event, not %zu: use selfmon_set_open()",
				       set->plan.size));
	if (!result)
		result = smi_set_start(&set);
	if (out)
		*out = (struct selfmon_evsel *)set;
	return result;
}

int selfmon_evsel_open(struct selfmon_evsel **out, const char *event,
		       const struct selfmon_opts *opts)
{
	return open_one(out, event, NULL, opts);
}

int smi_evsel_open_event(struct selfmon_evsel **out, const struct selfmon_event *event,
			 const struct selfmon_opts *opts)
{
	struct selfmon_set *set;
	int result = smi_set_open_parsed(&set, &event, 1, opts, NULL);

	if (!result)
		result = smi_set_start(&set);
	*out = (struct selfmon_evsel *)set;
	return result;
}

int smi_evsel_rings(struct selfmon_evsel *evsel, struct smi_ring rings[SELFMON_MAX_CORE_TYPES])
{
	int count = smi_set_check(as_set(evsel));
	const struct smi_state *state = count ? NULL : as_set(evsel)->state;

	for (unsigned type = 0; state && type < state->core_types; type++) {
		const struct smi_counter *counter = &state->members[0].counters[type];

		if (counter->leader)
			rings[count++] = (struct smi_ring){ counter->page, &state->sample_attr,
							    &counter->descriptor };
	}
	return count;
}

int smi_check_attribute(const struct perf_event_attr *attr)
{
	if (attr && (attr->inherit || attr->enable_on_exec))
		return smi_fail(EINVAL, "an evsel counts the calling thread alone: clear inherit "
					"and enable_on_exec");
	return 0;
}

int selfmon_evsel_open_attr(struct selfmon_evsel **out, const struct perf_event_attr *attr,
			    const struct selfmon_opts *opts)
{
	int result = smi_check_attribute(attr);

	if (out)
		*out = NULL;
	return result ? result : open_one(out, NULL, attr, opts);
}

int smi_evsel_borrow(struct selfmon_evsel **out, const struct selfmon_event *event, int fd,
		     struct perf_event_mmap_page *page, void *lender)
{
	const struct selfmon_opts opts = { .size = sizeof(opts) };
	struct smi_member *member;
	struct selfmon_set *set;
	int result = smi_set_create(&set, &event, 1, &opts);

	if (smi_set_keep_or_close(&set, result))
		return result;
	/*
	 * libperf enables and disables the event without telling us. Only a hardware event's page
	 * shows that.
	 */
	set->state->lender = lender;
	set->state->enabled = set->state->mapped = true;
	member = set->state->members;
	member->counters[0] = (struct smi_counter){ .descriptor = smi_descriptor_of_event(fd),
						    .leader = member->counters,
						    .page = page };
	member->plannable &= member->info.kind == SELFMON_EVENT_CORE;
	if (!page)
		smi_note_map_failure(set->state, EPERM);
	smi_assign_paths(set);
	smi_plan_refresh(set, false, false);
	*out = (struct selfmon_evsel *)set;
	return 0;
}

struct smi_loan smi_evsel_loan(const struct selfmon_evsel *evsel)
{
	const struct smi_state *state = evsel ? smi_kept_state(as_set(evsel)) : NULL;
	struct smi_loan loan = { .hardware = true };
	const struct smi_member *member;

	if (!state)
		return loan;
	member = state->members;
	loan.lender = state->lender;
	loan.hardware = member->info.kind == SELFMON_EVENT_CORE ||
			member->info.kind == SELFMON_EVENT_TOPDOWN;
	loan.forked = !as_set(evsel)->state;
	return loan;
}

int smi_evsel_lost_descriptor(const struct selfmon_evsel *evsel)
{
	const struct smi_descriptor *descriptor =
		&smi_kept_state(as_set(evsel))->members->counters->descriptor;

	return smi_descriptor_get(descriptor) < 0 ? descriptor->number : -1;
}

int smi_check_pages(int pages)
{
	if (pages < 0)
		return smi_fail(EINVAL, "cannot map %d pages: the number is negative", pages);
	if (pages & (pages - 1))
		return smi_fail(EINVAL,
				"cannot map %d pages: the number must be 0 or a power of two",
				pages);
	if (pages > SELFMON_MAX_PAGES)
		return smi_fail(EINVAL, "cannot map %d pages: the limit is %d", pages,
				SELFMON_MAX_PAGES);
	return 0;
}

int selfmon_evsel_mmap(struct selfmon_evsel *evsel, int pages)
{
	struct selfmon_set *set = as_set(evsel);
	int result = smi_set_check(set), restarted = 0;
	bool enabled;

	if (result || (result = smi_check_pages(pages)))
		return result;
	if (set->state->mapped)
		return smi_fail(EINVAL,
				"\"%s\" is already mapped: call selfmon_evsel_munmap() first",
				set->state->members[0].info.name);
	/*
	 * If a running counter is mapped after a read(2), its page is wrong until the counter is
	 * programmed again.
	 */
	enabled = set->state->enabled;
	result = selfmon_set_disable(set);
	if (!result)
		result = smi_map_evsel(set, (unsigned)pages);
	if (enabled)
		restarted = selfmon_set_enable(set);
	return result ? result : restarted;
}

const struct perf_event_mmap_page *selfmon_evsel_mmap_base(const struct selfmon_evsel *evsel)
{
	const struct smi_state *state = smi_set_check(as_set(evsel)) ? NULL : as_set(evsel)->state;

	if (!state)
		return NULL;
	return state->members->account ? state->watch.page : smi_member_page(state->members);
}

void selfmon_evsel_munmap(struct selfmon_evsel *evsel)
{
	if (evsel && as_set(evsel)->state)
		smi_unmap(as_set(evsel));
}

int selfmon_evsel_info(struct selfmon_evsel *evsel, struct selfmon_info *info)
{
	return selfmon_set_info(as_set(evsel), 0, info);
}

int selfmon_evsel_enable(struct selfmon_evsel *evsel)
{
	return selfmon_set_enable(as_set(evsel));
}

int selfmon_evsel_disable(struct selfmon_evsel *evsel)
{
	return selfmon_set_disable(as_set(evsel));
}

int selfmon_evsel_reset(struct selfmon_evsel *evsel)
{
	return selfmon_set_reset(as_set(evsel));
}

void selfmon_evsel_close(struct selfmon_evsel *evsel)
{
	selfmon_set_close(as_set(evsel));
}
