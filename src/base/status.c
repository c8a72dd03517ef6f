/* SPDX-License-Identifier: MIT */
#include "base/count.h"

const char *selfmon_status_name(enum selfmon_status status)
{
	static const char *const names[] = {
		"exact",       "sampled",     "simulated",   "shared",
		"multiplexed", "not-counted", "unsupported", "denied"
	};

	return (size_t)status < SMI_LENGTH(names) ? names[status] : "unknown";
}

const char *selfmon_modes_name(unsigned modes)
{
	static const char *const names[] = { "none", "kernel", "user", "user+kernel" };

	return names[modes & (SELFMON_MODE_USER | SELFMON_MODE_KERNEL)];
}

void selfmon_count_scale(struct selfmon_count *count)
{
	smi_count_scale(count);
}

static uint64_t uncounted_ns(const struct selfmon_count *count)
{
	return smi_growth(count->running_ns, count->enabled_ns);
}

void selfmon_count_diff(struct selfmon_count *span, const struct selfmon_count *before,
			const struct selfmon_count *after)
{
	enum selfmon_status worst = before->status > after->status ? before->status : after->status;
	uint64_t gap = smi_growth(uncounted_ns(before), uncounted_ns(after));
	struct selfmon_count result = {
		.value = smi_growth(before->value, after->value),
		.running_ns = smi_growth(before->running_ns, after->running_ns),
	};

	/*
	 * The difference of the two times is exact, while each time may come from an extrapolated
	 * clock.
	 */
	result.enabled_ns = result.running_ns + gap;
	smi_count_scale(&result);
	if (worst > SELFMON_NOT_COUNTED)
		result = (struct selfmon_count){ .status = worst };
	else if (after->status == SELFMON_NOT_COUNTED)
		result = (struct selfmon_count){ .enabled_ns = result.enabled_ns,
						 .status = SELFMON_NOT_COUNTED };
	else if (worst < SELFMON_MULTIPLEXED && result.status == SELFMON_EXACT)
		result.status = worst;
	*span = result;
}

const char *selfmon_version(void)
{
	return PACKAGE_VERSION;
}
