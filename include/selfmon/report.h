/* SPDX-License-Identifier: MIT */
/* Writing, reading and merging results. No output depends on the locale. */
#ifndef SELFMON_REPORT_H
#define SELFMON_REPORT_H

#include <stdio.h>

#include <selfmon/result.h>

SELFMON_BEGIN_DECLS

#define SELFMON_REPORT_FORMAT 1 /* the "format" of the JSON that is written */

/* The formats of a report. */
enum selfmon_format {
	SELFMON_FORMAT_AUTO,       /* by the file's extension; a table if it has none */
	SELFMON_FORMAT_TABLE,      /* .txt */
	SELFMON_FORMAT_JSON,       /* .json: the only one that can be read back */
	SELFMON_FORMAT_CSV,        /* .csv */
	SELFMON_FORMAT_PROMETHEUS, /* .prom */
	SELFMON_FORMAT_TRACE,      /* .trace, .trace.json, .perfetto */
	SELFMON_FORMAT_HTML,       /* .html */
	SELFMON_FORMAT_FOLDED      /* .folded */
};

/* How to write a report. NULL, like a field of 0, means the default. */
struct selfmon_report_opts {
	size_t size; /* sizeof(struct selfmon_report_opts) */
	enum selfmon_format format;
	unsigned width;  /* the columns of a table: the terminal's, else $COLUMNS, else 160 */
	unsigned rows;   /* the rows of a table: 40 regions or 30 of a profile; all with details */
	bool per_thread; /* a table, CSV or Prometheus text shows each thread as well */
	bool details; /* a table has all rows and the tables per event, as with SELFMON_DETAILS=1 */
	bool reserved[2];
};

/* Takes "table", "json", "csv", "prometheus", "trace", "html" or "folded", or an extension. */
SELFMON_API int selfmon_format_from_name(const char *name, enum selfmon_format *format);
/* Finds the format that a file's extension asks for. An unknown extension is an error. */
SELFMON_API int selfmon_format_from_path(const char *path, enum selfmon_format *format);

/* Writes to a stream and flushes it. A closed pipe gives -EPIPE and no signal. */
SELFMON_API int selfmon_report_write(const struct selfmon_result *result, FILE *out,
				     const struct selfmon_report_opts *opts);

/* Replaces a file atomically. A device or a pipe, such as /dev/stdout, is written in place. */
SELFMON_API int selfmon_report_save(const struct selfmon_result *result, const char *path,
				    const struct selfmon_report_opts *opts);

/* Finds out beforehand whether selfmon_report_save() would take this path. Leaves no file. */
SELFMON_API int selfmon_report_check_path(const char *path, const struct selfmon_report_opts *opts);

/* Reads a JSON file; "-" is the standard input. An error names the file and the cause. */
SELFMON_API int selfmon_report_load(struct selfmon_result **out, const char *path);

/* Reads a JSON report from memory. The name appears in error messages. */
SELFMON_API int selfmon_report_parse(struct selfmon_result **out, const char *text, size_t size,
				     const char *name);

/* Reads JSON files and adds them up. A single file is loaded as it is. */
SELFMON_API int selfmon_report_merge(struct selfmon_result **out, const char *const *paths,
				     size_t count);

SELFMON_END_DECLS

#endif
