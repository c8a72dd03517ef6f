/* SPDX-License-Identifier: MIT */
/*
 * Whatever the reader takes must survive every writer, a merge with itself, and being read again.
 */
#include <stdlib.h>

#include <selfmon/report.h>

#include "load/merge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void write_all(const struct selfmon_result *result)
{
	for (enum selfmon_format format = SELFMON_FORMAT_TABLE; format <= SELFMON_FORMAT_FOLDED;
	     format++) {
		struct selfmon_report_opts opts = { .size = sizeof(opts),
						    .format = format,
						    .width = 70,
						    .per_thread = true,
						    .details = true };
		struct selfmon_result *again = NULL;
		char *text = NULL;
		size_t size;
		FILE *out = open_memstream(&text, &size);
		int error = selfmon_report_write(result, out, &opts);

		fclose(out);
		if (format == SELFMON_FORMAT_JSON &&
		    (error || selfmon_report_parse(&again, text, size, "output"))) {
			fprintf(stderr, "%s\n", selfmon_last_error());
			abort();
		}
		selfmon_result_free(again);
		free(text);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct selfmon_result *result, *sum;
	struct smi_merge merge;
	int error = selfmon_report_parse(&result, (const char *)data, size, "input");

	if (error)
		return 0;
	write_all(result);
	error = smi_merge_begin(&merge);
	for (int i = 0; !error && i < 2; i++)
		error = smi_merge_add(&merge, result, "input");
	selfmon_result_free(result);
	if (!smi_merge_end(&merge, error, &sum))
		write_all(sum);
	selfmon_result_free(sum);
	return 0;
}
