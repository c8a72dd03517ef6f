/* SPDX-License-Identifier: MIT */
/* Reads the JSON of Google Benchmark. Each repetition of a benchmark becomes one of its rounds. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/average.h"
#include "base/error.h"
#include "base/index.h"
#include "base/number.h"
#include "load/read.h"

enum {
	WALL,
	CPU,
	EVENTS
};

struct google {
	struct selfmon_result *result;
	struct smi_index names;
	bool divides_by_threads; /* before version 1.9, a real time is that of all threads' work */
};

static const char *text_of(const json_t *object, const char *key)
{
	return smi_or_empty(json_string_value(json_object_get(object, key)));
}

static double number_of(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

bool smi_is_google(const json_t *root)
{
	return !json_object_get(root, "format") &&
	       json_is_object(json_object_get(root, "context")) &&
	       json_is_array(json_object_get(root, "benchmarks"));
}

void smi_google_mend(char *text, size_t size)
{
	static const char *const words[] = { "NaN", "Infinity", "-NaN", "-Infinity" };
	bool quoted = false;

	for (size_t at = 0; at < size; at++) {
		quoted ^= text[at] == '"';
		at += quoted && text[at] == '\\';
		for (size_t i = 0; !quoted && i < SMI_LENGTH(words); i++) {
			size_t length = strlen(words[i]);

			if (length > size - at || memcmp(text + at, words[i], length) != 0)
				continue;
			memset(text + at, ' ', length);
			text[at] = '[';
			text[at + 1] = ']';
		}
	}
}

static struct selfmon_result_benchmark *find(struct google *google, const char *name)
{
	struct selfmon_result *result = google->result;
	size_t place = smi_index_place(&google->names, 0, name, result->benchmark_count);
	struct selfmon_result_benchmark *added;
	const char *slash = strchr(name, '/');
	uint64_t argument;

	if (place < result->benchmark_count)
		return &result->benchmarks[place];
	added = SELFMON_RESULT_APPEND(result, result->benchmarks, result->benchmark_count);
	if (!added)
		return NULL;
	added->name = selfmon_result_copy(result, name);
	added->family = selfmon_result_printf(result, "%.*s", (int)strcspn(name, "/"), name);
	added->has_argument = slash && smi_parse_number(slash + 1, 10, &argument);
	added->argument = added->has_argument ? (int64_t)argument : 0;
	added->series = selfmon_result_alloc(result, EVENTS, sizeof(*added->series));
	return added->series ? added : NULL;
}

static int add_round(struct google *google, struct selfmon_result_benchmark *benchmark,
		     const json_t *row)
{
	struct selfmon_result *result = google->result;
	double unit = smi_time_unit_ns(text_of(row, "time_unit"));
	double threads = fmin(fmax(number_of(row, "threads"), 1), UINT16_MAX), seconds;
	double times[EVENTS] = { number_of(row, "real_time") * unit,
				 number_of(row, "cpu_time") * unit };

	if (!(times[WALL] >= 0 && times[CPU] >= 0 && isfinite(times[WALL] + times[CPU])))
		return smi_fail(EINVAL,
				"it needs a \"real_time\", a \"cpu_time\" and a \"time_unit\"");
	times[WALL] *= google->divides_by_threads ? threads : 1;
	for (size_t i = 0; i < EVENTS; i++) {
		struct selfmon_result_series *series = &benchmark->series[i];
		double *round = SELFMON_RESULT_APPEND(result, series->rounds, series->round_count);

		if (!round)
			return -ENOMEM;
		*round = times[i];
	}
	/* Its rates are by CPU time, unless the name says otherwise. */
	seconds = strstr(benchmark->name, "/real_time") || strstr(benchmark->name, "/manual_time")
			  ? times[WALL] / 1e9
			  : times[CPU] * threads / 1e9;
	benchmark->items = fmax(number_of(row, "items_per_second") * seconds, 0);
	benchmark->bytes = fmax(number_of(row, "bytes_per_second") * seconds, 0);
	benchmark->threads = (unsigned)threads;
	benchmark->iterations = smi_nearest_count(number_of(row, "iterations"));
	benchmark->label = selfmon_result_copy(result, text_of(row, "label"));
	return 0;
}

/* Of the aggregates only the median is used, and only where the repetitions were left out. */
static int read_row(const json_t *row, void *context)
{
	struct google *google = context;
	bool is_aggregate = !strcmp(text_of(row, "run_type"), "aggregate");
	const char *name = text_of(row, is_aggregate ? "run_name" : "name");
	struct selfmon_result_benchmark *benchmark;

	if (is_aggregate && strcmp(text_of(row, "aggregate_name"), "median") != 0)
		return 0;
	if (!*name)
		return smi_read_fail("name", "a string");
	benchmark = find(google, name);
	if (!benchmark || smi_result_check(google->result))
		return smi_no_memory();
	benchmark->skipped |= json_is_true(json_object_get(row, "skipped"));
	if (benchmark->skipped || json_is_true(json_object_get(row, "error_occurred"))) {
		benchmark->error = selfmon_result_copy(
			google->result,
			text_of(row, benchmark->skipped ? "skip_message" : "error_message"));
		return 0;
	}
	return is_aggregate && benchmark->series->round_count ? 0
							      : add_round(google, benchmark, row);
}

/* There are few repetitions, so their range stands for the interval. */
static void summarize(struct selfmon_result *result, struct selfmon_result_series *series)
{
	size_t count = series->round_count;
	double *sorted =
		smi_arena_clone(smi_result_arena(result), series->rounds, count, sizeof(*sorted));

	if (!sorted)
		return;
	series->median = smi_median(sorted, count);
	series->low = sorted[0];
	series->high = sorted[count - 1];
}

static void read_context(struct google *google, const json_t *context)
{
	struct selfmon_result *result = google->result;
	struct selfmon_result_process *process =
		SELFMON_RESULT_APPEND(result, result->processes, result->process_count);
	const char *version = text_of(context, "library_version");

	google->divides_by_threads = strverscmp(version + (*version == 'v'), "1.9") < 0;
	selfmon_result_add_wall_time(result);
	selfmon_result_add_event(result, &(struct selfmon_result_event){
						 .name = "task-clock",
						 .unit = "ns",
						 .modes = SELFMON_MODE_USER | SELFMON_MODE_KERNEL,
						 .source = SELFMON_FROM_SCHEDULER });
	selfmon_result_add_fact(result, SMI_HARNESS_FACT, "Google Benchmark");
	if (process)
		*process = (struct selfmon_result_process){
			.host = selfmon_result_copy(result, text_of(context, "host_name")),
			.command = selfmon_result_copy(result, text_of(context, "executable")),
			.rank = -1
		};
}

int smi_read_google(struct selfmon_result *result, const json_t *root)
{
	struct google google = { .result = result };
	int error;

	read_context(&google, json_object_get(root, "context"));
	error = smi_visit_rows(root, "benchmarks", false, read_row, &google);
	for (size_t i = 0; !error && i < result->benchmark_count * EVENTS; i++)
		summarize(result, &result->benchmarks[i / EVENTS].series[i % EVENTS]);
	smi_index_free(&google.names);
	return error ? error : smi_result_check(result);
}
