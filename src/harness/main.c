/* SPDX-License-Identifier: MIT */
/* What a benchmark program does, once its command line has been read. */
#include <errno.h>
#include <stdlib.h>

#include "harness/match.h"
#include "harness/remote.h"
#include "harness/request.h"

unsigned smi_main_calls;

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

static void amend(const struct smi_suite_request *request, struct selfmon_result *result)
{
	if (request->hooks.amend)
		request->hooks.amend(result);
}

static int compare(const struct smi_suite_request *request)
{
	struct selfmon_comparison *comparison;
	struct selfmon_result *result;
	int status;

	if (smi_compare_pair(&comparison, &result, request->pair, &request->opts,
			     request->simulate))
		return fail();
	amend(request, result);
	status = comparison->regressions ? SMI_EXIT_SLOWER
		 : comparison->undecided ? SMI_EXIT_TROUBLE
					 : 0;
	if (!smi_outputs_write(&request->outputs, result))
		status = SMI_EXIT_TROUBLE;
	if (selfmon_comparison_write(comparison, request->screen,
				     request->markdown ? SELFMON_COMPARISON_MARKDOWN
				     : request->hooks.screen_format == SELFMON_FORMAT_JSON
					     ? SELFMON_COMPARISON_JSON
					     : SELFMON_COMPARISON_TABLE))
		status = fail();
	selfmon_comparison_free(comparison);
	selfmon_result_free(result);
	return status;
}

static int simulate(struct selfmon_result **out, const struct selfmon_bench_opts *opts)
{
	struct smi_run run;
	int error = smi_run_open(&run, opts, 1, -1);

	return smi_run_close(&run, error ? error : smi_simulate(&run, NULL), out);
}

static int run(const struct smi_suite_request *request)
{
	struct selfmon_report_opts screen = { .size = sizeof(screen),
					      .format = request->hooks.screen_format };
	struct selfmon_result *result;
	int status;

	if ((request->simulate ? simulate : selfmon_bench_run)(&result, &request->opts))
		return fail();
	amend(request, result);
	status = smi_outputs_write(&request->outputs, result) ? 0 : SMI_EXIT_TROUBLE;
	if (selfmon_report_write(result, request->screen, &screen))
		status = fail();
	for (size_t i = 0; !request->hooks.failures_pass && i < result->benchmark_count; i++)
		if (result->benchmarks[i].error && !result->benchmarks[i].skipped)
			status = SMI_EXIT_TROUBLE;
	selfmon_result_free(result);
	return status;
}

int smi_bench_main(int argc, char **argv, const struct smi_bench_hooks *hooks)
{
	struct smi_suite_request request;

	smi_request_parse(&request, argc, argv);
	if (smi_serve(smi_main_calls++, &request.opts, request.simulate))
		return 0;
	if (hooks)
		request.hooks = *hooks;
	if ((request.hooks.path &&
	     smi_outputs_add(&request.outputs, request.hooks.path, request.hooks.path_format)) ||
	    smi_outputs_check(&request.outputs,
			      SMI_BIT(SELFMON_FORMAT_TRACE) | SMI_BIT(SELFMON_FORMAT_FOLDED)))
		return fail();
	return request.list ? list(&request) : request.pair ? compare(&request) : run(&request);
}

int selfmon_bench_main(int argc, char **argv)
{
	return smi_bench_main(argc, argv, NULL);
}
