/* SPDX-License-Identifier: MIT */
/* The pipeline: a record is parsed, its address resolved, and the sample added. */
#include <selfmon/stack.h>

#include "sample/options.h"
#include "sample/profile.h"

static int check_attribute(const struct selfmon_event *event, const struct perf_event_attr *attr,
			   unsigned keys)
{
	uint64_t type = attr->sample_type;

	if (!attr->sample_period)
		return smi_fail(EINVAL,
				"\"%s\" takes no samples: open it with a period or a frequency",
				event->name);
	if (!(type & PERF_SAMPLE_IP))
		return smi_fail(EINVAL, "the samples of \"%s\" have no address: set PERF_SAMPLE_IP",
				event->name);
	if ((attr->mmap2 || keys & SELFMON_KEY_THREAD) && !(type & PERF_SAMPLE_TID))
		return smi_fail(EINVAL, "the samples of \"%s\" name no thread: set PERF_SAMPLE_TID",
				event->name);
	if (keys & SELFMON_KEY_DATA && !(type & PERF_SAMPLE_ADDR))
		return smi_fail(EINVAL,
				"the samples of \"%s\" have no data address: set PERF_SAMPLE_ADDR",
				event->name);
	if (attr->freq && !(type & PERF_SAMPLE_PERIOD))
		return smi_fail(EINVAL,
				"the samples of \"%s\" have no weight: a frequency needs "
				"PERF_SAMPLE_PERIOD",
				event->name);
	if (type & PERF_SAMPLE_STACK_USER &&
	    (type & PERF_SAMPLE_BRANCH_STACK || !(type & PERF_SAMPLE_REGS_USER) ||
	     attr->sample_regs_user != selfmon_stack_sample_mask()))
		return smi_fail(EINVAL,
				"the stacks of \"%s\" cannot be unwound: take the registers of "
				"selfmon_stack_sample_mask(), and no branch stack",
				event->name);
	return 0;
}

static int set_up(struct selfmon_profile *profile, const struct selfmon_event *event,
		  const struct selfmon_sample_opts *opts)
{
	struct smi_tasks *tasks = &profile->tasks;
	int error = smi_tasks_open(tasks, !profile->attr.mmap2, !profile->attr.exclude_kernel);

	if (!error && opts->guest_kallsyms)
		error = selfmon_machine_set_guest_kallsyms(tasks->root, opts->guest_kallsyms);
	if (!error && opts->vmlinux)
		error = selfmon_machine_set_vmlinux(tasks->root, opts->vmlinux);
	if (error)
		return error;
	profile->keys = opts->keys;
	profile->modes = event->modes;
	profile->frequency_asked = opts->frequency;
	profile->has_stacks =
		profile->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
	profile->event = smi_intern(&tasks->names, event->name);
	/* A weight is a raw count, so a unit that needs a scale does not apply to it. */
	profile->unit =
		smi_intern(&tasks->names, event->unit && event->scale == 1 ? event->unit : "");
	return profile->event && profile->unit ? 0 : smi_no_memory();
}

int selfmon_profile_open(struct selfmon_profile **out, const struct selfmon_event *event,
			 const struct perf_event_attr *attr,
			 const struct selfmon_sample_opts *given)
{
	struct selfmon_sample_opts opts;
	struct selfmon_profile *profile;
	int error;

	if (out)
		*out = NULL;
	if (!out || !event || !event->name || !attr)
		return smi_fail(EINVAL, "selfmon_profile_open needs a result, an event and its "
					"attribute");
	error = smi_sample_options(&opts, given);
	if (error)
		return error;
	profile = calloc(1, sizeof(*profile));
	if (!profile)
		return smi_no_memory();
	/* The caller's attribute may be an older, shorter one. */
	memcpy(&profile->attr, attr,
	       attr->size && attr->size < sizeof(*attr) ? attr->size : sizeof(*attr));
	error = check_attribute(event, &profile->attr, opts.keys);
	if (!error)
		error = set_up(profile, event, &opts);
	if (error)
		selfmon_profile_close(profile);
	else
		*out = profile;
	return error;
}

static int add_row(struct selfmon_profile *profile, const struct smi_task *task,
		   const struct smi_site *site, const struct smi_sample *sample)
{
	struct smi_row_key key = { .site = site };
	struct smi_profile_row *row;

	if (profile->keys & SELFMON_KEY_DATA)
		key.data_address = sample->data_address;
	if (profile->keys & SELFMON_KEY_THREAD) {
		key.tid = task->tid;
		key.thread = task->name;
	}
	row = SMI_KEYED(&profile->rows, &key, struct smi_profile_row);
	if (!row)
		return smi_no_memory();
	smi_tally_add(&row->tally, (struct smi_tally){ 1, sample->period });
	return 0;
}

static int add_sample(struct selfmon_profile *profile, const struct smi_record *record)
{
	const struct smi_sample *sample = &record->sample;
	struct smi_tally one = { 1, sample->period };
	struct smi_task *task = smi_tasks_find(&profile->tasks, record->pid, record->tid);
	struct smi_site *site =
		task ? smi_sites_find(&profile->sites, task->group, record->mode, sample->ip)
		     : NULL;
	struct smi_function *function = site ? site->function : NULL;
	int error = 0;

	if (SMI_UNLIKELY(!site))
		return smi_no_memory();
	smi_tally_add(&profile->totals.all, one);
	if (SMI_UNLIKELY(!function)) {
		if (!profile->totals.unresolved++) {
			profile->totals.first_unresolved_address = sample->ip;
			profile->totals.first_unresolved_pid = record->pid;
		}
		return 0;
	}
	smi_tally_add(&site->tally, one);
	smi_tally_add(&function->tally, one);
	/* In a flat profile, even the hottest function is not hot. */
	if (function->tally.weight > profile->totals.highest_weight)
		profile->totals.highest_weight = function->tally.weight;
	if (!function->snapshot && (function->tally.weight == profile->totals.highest_weight ||
				    smi_is_hot(profile, function)))
		error = smi_hottest_keep(task->group, site, sample->ip);
	if (!error && profile->keys & (SELFMON_KEY_THREAD | SELFMON_KEY_DATA))
		error = add_row(profile, task, site, sample);
	if (!error && profile->has_stacks)
		error = smi_stacks_add(profile, task, record, site);
	return error;
}

int selfmon_profile_add(struct selfmon_profile *profile, const struct perf_event_header *header)
{
	struct smi_record record;

	if (SMI_UNLIKELY(!profile || !header || (uintptr_t)header % sizeof(uint64_t)))
		return smi_fail(EINVAL, "selfmon_profile_add needs a profile, and a record that is "
					"aligned to 8 bytes");
	if (SMI_UNLIKELY(!smi_record_parse(&record, &profile->attr, header)))
		return smi_fail(
			EBADMSG,
			"a record of type %u and %u bytes is damaged, or comes from another "
			"attribute than the profile's",
			header->type, header->size);
	switch (record.type) {
	case PERF_RECORD_SAMPLE:
		return add_sample(profile, &record);
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return smi_tasks_follow(&profile->tasks, &record);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		profile->totals.lost += record.lost;
		return 0;
	case PERF_RECORD_THROTTLE:
		profile->totals.throttled++;
		return 0;
	default:
		return 0;
	}
}

uint64_t selfmon_profile_record_time(const struct selfmon_profile *profile,
				     const struct perf_event_header *record)
{
	return profile && record ? smi_record_time(&profile->attr, record) : 0;
}

int selfmon_profile_add_process(struct selfmon_profile *profile, pid_t pid)
{
	if (!profile || !profile->attr.mmap2 || pid <= 0)
		return smi_fail(EINVAL, "selfmon_profile_add_process needs a process ID, and a "
					"profile whose attribute has mmap2");
	return smi_tasks_adopt(&profile->tasks, pid);
}

int selfmon_profile_refresh(struct selfmon_profile *profile)
{
	if (!profile)
		return smi_fail(EINVAL, "selfmon_profile_refresh needs a profile");
	return smi_tasks_refresh(&profile->tasks);
}

void selfmon_profile_reset(struct selfmon_profile *profile)
{
	if (!profile)
		return;
	smi_hashmap_free(&profile->rows, free);
	smi_hashmap_free(&profile->calls, free);
	smi_sites_reset(&profile->sites);
	profile->root = (struct smi_caller){ 0 };
	profile->totals = (struct smi_totals){ 0 };
}

void selfmon_profile_close(struct selfmon_profile *profile)
{
	if (!profile)
		return;
	smi_hashmap_free(&profile->rows, free);
	smi_hashmap_free(&profile->calls, free);
	smi_sites_close(&profile->sites);
	smi_tasks_close(&profile->tasks);
	free(profile);
}
