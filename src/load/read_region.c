/* SPDX-License-Identifier: MIT */
/* Regions, threads, processes and the trace, from JSON. */
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "load/read.h"

static bool parse_buckets(const char *text, struct selfmon_result_measure *measure)
{
	for (uint64_t index = 0, count;; index++, text++) {
		if (!smi_take_number(&text, 10, &count))
			return false;
		if (*text == ':') {
			if (count < index)
				return false;
			index = count;
			text++;
			if (!smi_take_number(&text, 10, &count))
				return false;
		}
		if (index >= SMI_BUCKETS)
			return false;
		measure->buckets[measure->bucket_count++] =
			(struct selfmon_result_bucket){ (unsigned)index, count };
		if (*text != ' ')
			return !*text;
	}
}

static int read_measure(struct smi_reader *reader, const json_t *object, void *record)
{
	static const char wanted[] = "counts by rising bucket, as in \"70:3 1 90:2\"";
	const json_t *histogram = json_object_get(object, "histogram");
	struct selfmon_result_measure *measure = record;
	const char *text = json_string_value(histogram);
	size_t count = 1;

	if (measure->status != SELFMON_EXACT &&
	    !smi_read_count(json_object_get(object, "estimate"), &measure->estimate))
		return smi_read_fail("estimate", "a count, as the event is not exact");
	if (!histogram)
		return 0;
	if (!text)
		return smi_read_fail("histogram", wanted);
	for (const char *at = text; *at && count < SMI_BUCKETS; at++)
		count += *at == ' ';
	measure->buckets = selfmon_result_alloc(reader->result, count, sizeof(*measure->buckets));
	if (!measure->buckets)
		return -ENOMEM;
	return parse_buckets(text, measure) ? 0 : smi_read_fail("histogram", wanted);
}

static int read_values(struct smi_reader *reader, const json_t *object, uint64_t **values)
{
	static const char wanted[] = "a list with a count or null for each event";
	const json_t *list = json_object_get(object, "values");
	size_t count = reader->result->event_count;

	if (!json_is_array(list) || json_array_size(list) != count)
		return smi_read_fail("values", wanted);
	*values = selfmon_result_alloc(reader->result, count, sizeof(**values));
	if (!*values)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const json_t *value = json_array_get(list, i);

		(*values)[i] = SELFMON_NO_VALUE;
		if (!json_is_null(value) && !smi_read_count(value, &(*values)[i]))
			return smi_read_fail("values", wanted);
	}
	return 0;
}

static int check_process(const struct smi_reader *reader, size_t process)
{
	if (process && process >= reader->result->process_count)
		return smi_read_fail("process", "an index in \"processes\"");
	return 0;
}

static int read_call(struct smi_reader *reader, const json_t *object, void *record)
{
	struct selfmon_result_call *call = record;
	int error = check_process(reader, call->process);

	return error ? error : read_values(reader, object, &call->values);
}

struct tree_reader {
	struct smi_reader *reader;
	struct selfmon_result_tree *tree;
	struct smi_index index;
	struct smi_last_path path;
	size_t places[SELFMON_RESULT_MAX_DEPTH]; /* of the names in that path */
};

/* Regions on the way that are not listed yet start with no calls. */
static int follow_name(const json_t *name, void *context)
{
	struct tree_reader *own = context;
	size_t before = own->tree->count, *place = &own->places[own->path.index];

	if (!json_is_string(name))
		return smi_fail(EINVAL, "a name was expected");
	*place = smi_tree_place(own->reader->result, own->tree, &own->index,
				own->path.index ? place[-1] : SELFMON_NO_PARENT,
				json_string_value(name));
	if (*place == SMI_INDEX_FAILED)
		return -ENOMEM;
	return own->tree->count > before ? smi_read_spend(own->reader) : 0;
}

static int read_skipped(const json_t *object, struct selfmon_result_region *region)
{
	const json_t *value = json_object_get(object, "measured_calls");
	uint64_t measured = region->calls;

	if (value && (!smi_read_count(value, &measured) || measured > region->calls))
		return smi_read_fail("measured_calls", "a count, at most \"calls\"");
	region->skipped_calls = region->calls - measured;
	return 0;
}

static int read_figures(struct smi_reader *reader, const json_t *object,
			struct selfmon_result_region *region)
{
	int error;

	memset(region->measures, 0, reader->result->event_count * sizeof(*region->measures));
	error = smi_read_fields(reader, object, &smi_region_schema, region);
	if (!error)
		error = read_skipped(object, region);
	if (!error)
		error = smi_read_tail(reader, object, region);
	if (!error)
		error = smi_read_events(reader, object, &smi_measure_schema,
					offsetof(struct selfmon_result_measure, status),
					read_measure, region->measures);
	if (!error)
		error = smi_read_list(reader, object, "slowest", &smi_call_schema, read_call,
				      &region->slowest, &region->slowest_count);
	if (!error)
		error = smi_bands_of_slowest(reader->result, region);
	return error;
}

static bool has_escape(const struct selfmon_result_tree *tree, size_t place)
{
	for (; place != SELFMON_NO_PARENT; place = tree->regions[place].parent)
		if (strstr(tree->regions[place].name, "\\x"))
			return true;
	return false;
}

/*
 * A byte that is not UTF-8 is saved as \xNN, so two different names can read the same in a file.
 * Their regions are added up.
 */
static int add_namesake(struct smi_reader *reader, const json_t *object,
			struct selfmon_result_region *region)
{
	struct selfmon_result *result = reader->result;
	struct selfmon_result_region other = { .measures = selfmon_result_alloc(
						       result, result->event_count,
						       sizeof(*other.measures)) };
	int error =
		other.measures ? read_figures(reader, object, &other) : smi_result_check(result);
	struct smi_sum sum;

	if (error || !other.measures)
		return error;
	smi_sum_init(&sum, result);
	smi_sum_region(&sum, region, &other, selfmon_result_find_event(result, SELFMON_WALL_TIME));
	return smi_result_check(result);
}

static int read_region(const json_t *object, void *context)
{
	struct tree_reader *own = context;
	struct selfmon_result_tree *tree = own->tree;
	struct smi_reader *reader = own->reader;
	int error = smi_visit_path(object, &own->path, follow_name, own);
	size_t place = own->places[own->path.index];

	if (error)
		return error;
	if (!tree->regions[place].calls && !tree->regions[place].abandoned_calls)
		return read_figures(reader, object, &tree->regions[place]);
	if (has_escape(tree, place))
		return add_namesake(reader, object, &tree->regions[place]);
	return smi_fail(EINVAL, "its path is listed twice");
}

static int read_tree(struct smi_reader *reader, const json_t *object,
		     struct selfmon_result_tree *tree)
{
	struct tree_reader own = { .reader = reader, .tree = tree };
	int error = smi_visit_rows(object, "regions", true, read_region, &own);

	smi_index_free(&own.index);
	return error;
}

static int read_thread(struct smi_reader *reader, const json_t *object, void *record)
{
	struct selfmon_result_thread *thread = record;
	int error = check_process(reader, thread->process);

	if (error || reader->sums_only)
		return error;
	if (!json_is_true(json_object_get(object, "same_as_sum")))
		return read_tree(reader, object, &thread->tree);
	if (thread != reader->result->threads)
		return smi_read_fail("same_as_sum", "on an only thread");
	thread->tree = reader->result->tree;
	return 0;
}

static int read_part(struct smi_reader *reader, const json_t *object, void *record)
{
	return read_values(reader, object, &((struct selfmon_result_part *)record)->values);
}

static int read_process(struct smi_reader *reader, const json_t *object, void *record)
{
	struct selfmon_result_process *process = record;

	if (!json_object_get(object, "rank"))
		process->rank = -1;
	return smi_read_list(reader, object, "parts", &smi_part_schema, read_part, &process->parts,
			     &process->part_count);
}

static int check_parts(const struct selfmon_result *result)
{
	for (size_t i = 0; i < result->process_count; i++)
		for (size_t j = 0; j < result->processes[i].part_count; j++)
			if (result->processes[i].parts[j].region >= result->tree.count)
				return smi_fail_in(
					smi_read_fail("region", "an index in \"regions\""),
					"processes[%zu]", i);
	return 0;
}

int smi_read_regions(struct smi_reader *reader, const json_t *root)
{
	struct selfmon_result *result = reader->result;
	int error = smi_read_list(reader, root, "processes", &smi_process_schema, read_process,
				  &result->processes, &result->process_count);

	if (!error)
		error = read_tree(reader, root, &result->tree);
	/* Only a thread's region can have joined, and a merge would follow the index. */
	for (size_t i = 0; i < result->tree.count; i++)
		result->tree.regions[i].joined = 0;
	if (!error)
		error = check_parts(result);
	if (!error)
		error = smi_read_list(reader, root, "threads", &smi_thread_schema, read_thread,
				      &result->threads, &result->thread_count);
	if (!error)
		error = smi_read_list(reader, root, "trace", &smi_call_schema, read_call,
				      &result->trace, &result->trace_count);
	return error;
}
