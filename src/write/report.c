/* SPDX-License-Identifier: MIT */
/* Chooses the writer for a report. */
#include "base/error.h"
#include "write/writer.h"

static const struct {
	const char *names[4];
	smi_write_function *write;
} formats[] = {
	[SELFMON_FORMAT_TABLE] = { { "table", "txt", "log" }, smi_write_table },
	[SELFMON_FORMAT_JSON] = { { "json" }, smi_write_json },
	[SELFMON_FORMAT_CSV] = { { "csv" }, smi_write_csv },
	[SELFMON_FORMAT_PROMETHEUS] = { { "prometheus", "prom" }, smi_write_prometheus },
	[SELFMON_FORMAT_TRACE] = { { "trace", "perfetto" }, smi_write_trace },
	[SELFMON_FORMAT_HTML] = { { "html", "htm" }, smi_write_html },
	[SELFMON_FORMAT_FOLDED] = { { "folded" }, smi_write_folded },
};

static enum selfmon_format look_up(const char *name)
{
	for (size_t i = 0; i < SMI_LENGTH(formats); i++)
		for (const char *const *known = formats[i].names; *known; known++)
			if (!strcasecmp(name, *known))
				return (enum selfmon_format)i;
	return SELFMON_FORMAT_AUTO;
}

int selfmon_format_from_name(const char *name, enum selfmon_format *format)
{
	*format = look_up(name + (*name == '.'));
	if (*format != SELFMON_FORMAT_AUTO)
		return 0;
	return smi_fail(EINVAL,
			"there is no format \"%s\"; use table, json, csv, prometheus, trace, html "
			"or folded",
			name);
}

int selfmon_format_from_path(const char *path, enum selfmon_format *format)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	const char *dot = strrchr(name, '.');

	*format = dot ? look_up(dot + 1) : SELFMON_FORMAT_TABLE;
	/* A forked child's file is NAME.trace.PID.json. */
	if (*format == SELFMON_FORMAT_JSON) {
		const char *trace = strcasestr(name, ".trace.");

		if (trace && trace + 7 + strspn(trace + 7, "0123456789.") == dot + 1)
			*format = SELFMON_FORMAT_TRACE;
	}
	if (*format != SELFMON_FORMAT_AUTO)
		return 0;
	return smi_fail(EINVAL,
			"cannot tell the format of %s; end its name in .txt, .json, .csv, .prom, "
			".trace.json, .html or .folded",
			path);
}

int smi_report_options(struct selfmon_report_opts *opts, const struct selfmon_report_opts *given,
		       const char *path)
{
	int error;

	*opts = (struct selfmon_report_opts){ 0 };
	error = smi_copy_options(opts, sizeof(*opts), given);
	if (error)
		return error;
	opts->size = sizeof(*opts);
	if ((size_t)opts->format >= SMI_LENGTH(formats))
		return smi_fail(EINVAL, "there is no report format %d", (int)opts->format);
	return opts->format ? 0 : selfmon_format_from_path(path, &opts->format);
}

static int check_result(const struct selfmon_result *result, enum selfmon_format format)
{
	int error = smi_trees_check(result);

	for (size_t i = 0; !error && i < result->command_count; i++)
		if (result->event_count && !result->commands[i].counts)
			error = smi_fail(EINVAL, "command %zu has no counts", i);
	if (!error && format == SELFMON_FORMAT_FOLDED && !result->profile && !result->tree.count)
		error = smi_fail(ENODATA,
				 "folded stacks need a profile or regions; there are none");
	if (!error && format == SELFMON_FORMAT_TRACE && !result->trace_count)
		error = smi_fail(ENODATA, "a trace needs individual calls, and none were recorded");
	return error;
}

static void write_report(struct smi_writer *writer)
{
	writer->result = writer->subject;
	writer->wall = selfmon_result_find_event(writer->result, SELFMON_WALL_TIME);
	writer->metric_count = selfmon_metric_find(writer->result, writer->metrics);
	smi_find_spreads(writer);
	formats[writer->opts.format].write(writer);
}

int smi_report_write(const struct selfmon_result *result, const struct smi_target *target,
		     const struct selfmon_report_opts *opts)
{
	int error = check_result(result, opts->format);

	if (error)
		return smi_fail_in(error, "cannot write %s", target->name);
	return smi_write(target, write_report, result, opts);
}

int selfmon_report_write(const struct selfmon_result *result, FILE *out,
			 const struct selfmon_report_opts *given)
{
	struct selfmon_report_opts opts;
	int error = smi_report_options(&opts, given, "");

	if (error)
		return error;
	return smi_report_write(result, &(struct smi_target){ "the report", out, -1 }, &opts);
}
