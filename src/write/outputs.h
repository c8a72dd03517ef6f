/* SPDX-License-Identifier: MIT */
/* The outputs that a command line asks for, in the selfmon command and in benchmark programs. */
#ifndef SMI_OUTPUTS_H
#define SMI_OUTPUTS_H

#include <selfmon/report.h>

#include "base/base.h"

#define SMI_MAX_OUTPUTS 16

/* Start it zeroed. The format in opts is that of each output that has none of its own. */
struct smi_outputs {
	struct selfmon_report_opts opts;
	struct smi_output {
		const char *path; /* "-" is the standard output */
		enum selfmon_format format;
	} at[SMI_MAX_OUTPUTS];
	size_t count;
};

SMI_SHARED int smi_outputs_add(struct smi_outputs *outputs, const char *path,
			       enum selfmon_format format);

/*
 * Finds out, before any work is done, whether each output can be written. lacking is a mask of the
 * formats that the result will have no data for. Each output is given its format. A wrong one gives
 * -EINVAL.
 */
SMI_SHARED int smi_outputs_check(struct smi_outputs *outputs, uint64_t lacking);

/*
 * Writes each output, even after one has failed, and says on stderr why one did. Returns whether
 * all were written.
 */
SMI_SHARED bool smi_outputs_write(const struct smi_outputs *outputs,
				  const struct selfmon_result *result);

#endif
