/* SPDX-License-Identifier: MIT */
#include "write/outputs.h"

#include "base/error.h"
#include "write/writer.h"

static bool is_stdout(const struct smi_output *output)
{
	return !strcmp(output->path, "-");
}

static struct selfmon_report_opts options_of(const struct smi_outputs *outputs,
					     const struct smi_output *output)
{
	struct selfmon_report_opts opts = outputs->opts;

	opts.size = sizeof(opts);
	opts.format = output->format ? output->format : opts.format;
	return opts;
}

int smi_outputs_add(struct smi_outputs *outputs, const char *path, enum selfmon_format format)
{
	if (outputs->count == SMI_MAX_OUTPUTS)
		return smi_fail(E2BIG, "at most %d outputs can be written", SMI_MAX_OUTPUTS);
	outputs->at[outputs->count++] = (struct smi_output){ path, format };
	return 0;
}

int smi_outputs_check(struct smi_outputs *outputs, uint64_t lacking)
{
	int error = 0;

	for (struct smi_output *output = outputs->at;
	     !error && output < outputs->at + outputs->count; output++) {
		struct selfmon_report_opts opts = options_of(outputs, output);

		if (!opts.format)
			error = selfmon_format_from_path(output->path, &opts.format);
		output->format = opts.format;
		if (!error && lacking & SMI_BIT(opts.format))
			error = smi_fail(EINVAL, "cannot write %s: %s",
					 is_stdout(output) ? "the report" : output->path,
					 opts.format == SELFMON_FORMAT_TRACE
						 ? "only regions can be written as a trace"
						 : "only regions and profiles have stacks to fold");
		if (!error && !is_stdout(output))
			error = selfmon_report_check_path(output->path, &opts);
	}
	return error;
}

bool smi_outputs_write(const struct smi_outputs *outputs, const struct selfmon_result *result)
{
	bool written = true;

	for (const struct smi_output *output = outputs->at; output < outputs->at + outputs->count;
	     output++) {
		struct selfmon_report_opts opts = options_of(outputs, output);
		int error = is_stdout(output) ? selfmon_report_write(result, stdout, &opts)
					      : selfmon_report_save(result, output->path, &opts);

		/* A reader that has closed the pipe, as head does, has all that it wanted. */
		if (error && error != -EPIPE)
			smi_complain(selfmon_last_error());
		written &= !error;
	}
	return written;
}
