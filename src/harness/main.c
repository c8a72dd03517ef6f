/* SPDX-License-Identifier: MIT */
/* What a benchmark program does, once its command line has been read. */
#include <errno.h>
#include <stdlib.h>

#include "harness/request.h"

static int fail(void)
{
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, selfmon_last_error());
	return SMI_EXIT_TROUBLE;
}

static int list(const struct smi_suite_request *request)
{
	struct selfmon_result *result;

	if (selfmon_bench_list(&result, &request->opts))
		return fail();
	for (size_t i = 0; i < result->benchmark_count; i++)
		puts(result->benchmarks[i].name);
	selfmon_result_free(result);
	return fflush(stdout) ? SMI_EXIT_TROUBLE : 0;
}

static int compare(const struct smi_suite_request *request)
{
	struct selfmon_comparison *comparison;
	struct selfmon_result *result;
	int status;

	if (selfmon_bench_compare(&comparison, &result, request->a, request->b, &request->opts))
		return fail();
	status = comparison->regressions ? SMI_EXIT_SLOWER
		 : comparison->undecided ? SMI_EXIT_TROUBLE
					 : 0;
	if (!smi_outputs_write(&request->outputs, result))
		status = SMI_EXIT_TROUBLE;
	if (selfmon_comparison_write(comparison, request->screen,
				     request->markdown ? SELFMON_COMPARISON_MARKDOWN
						       : SELFMON_COMPARISON_TABLE))
		status = fail();
	selfmon_comparison_free(comparison);
	selfmon_result_free(result);
	return status;
}

static int run(const struct smi_suite_request *request)
{
	struct selfmon_result *result;
	int status;

	if (selfmon_bench_run(&result, &request->opts))
		return fail();
	status = smi_outputs_write(&request->outputs, result) ? 0 : SMI_EXIT_TROUBLE;
	if (selfmon_report_write(result, request->screen, NULL))
		status = fail();
	for (size_t i = 0; i < result->benchmark_count; i++)
		if (result->benchmarks[i].error && !result->benchmarks[i].skipped)
			status = SMI_EXIT_TROUBLE;
	selfmon_result_free(result);
	return status;
}

int selfmon_bench_main(int argc, char **argv)
{
	struct smi_suite_request request;
	int status;

	smi_request_parse(&request, argc, argv);
	if (smi_outputs_check(&request.outputs,
			      SMI_BIT(SELFMON_FORMAT_TRACE) | SMI_BIT(SELFMON_FORMAT_FOLDED)))
		status = fail();
	else
		status = request.list ? list(&request)
			 : request.a  ? compare(&request)
				      : run(&request);
	free(request.names);
	return status;
}
