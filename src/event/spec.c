/* SPDX-License-Identifier: MIT */
#include "event/spec.h"

int smi_spec_fail_to_read(const struct smi_spec *spec, int error)
{
	struct selfmon_finding finding;

	if (smi_cause_descriptors(&finding, -error))
		return smi_fail_to_count(spec->text, -error, &finding);
	(void)smi_spec_fail(spec, -error, "cannot read its description in /sys: %m");
	return error == -ENOMEM || error == -EACCES ? error : -EOPNOTSUPP;
}

int smi_spec_fail_without_pmu(const struct smi_spec *spec)
{
	struct selfmon_finding finding;

	if (smi_cause_no_pmu(&finding))
		return smi_fail_to_count(spec->text, EOPNOTSUPP, &finding);
	return smi_spec_fail(spec, EOPNOTSUPP,
			     SMI_PMUS " cannot be read; mount sysfs, or write the event as rNNN");
}

int smi_spec_fail_without_tracefs(const struct smi_spec *spec, int error)
{
	struct selfmon_finding finding;

	smi_cause_tracefs(&finding, -error);
	return smi_fail_to_count(
		spec->text, error == -EACCES || error == -EPERM ? EACCES : EOPNOTSUPP, &finding);
}

int smi_spec_fail_uncore(const struct smi_spec *spec, const char *pmu)
{
	return smi_spec_fail(spec, EOPNOTSUPP,
			     "%s counts for a whole core, socket or device, and cannot count one "
			     "thread; use `perf stat -a`",
			     pmu);
}
