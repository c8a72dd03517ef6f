/* SPDX-License-Identifier: MIT */
/* Opens a JSON file, makes sure that it is one of ours, and reads what all its parts share. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/report.h>

#include "base/array.h"
#include "base/error.h"
#include "base/file.h"
#include "load/load.h"
#include "load/read.h"

enum {
	CHUNK_BYTES = 64 << 10
};

static int check_event(struct smi_reader *reader, const json_t *object, void *record)
{
	struct selfmon_result_event *event = record;
	struct selfmon_result *result = reader->result;

	(void)object;
	if (result->event_count > SELFMON_RESULT_MAX_EVENTS)
		return smi_fail(E2BIG, "a result holds at most %d events",
				SELFMON_RESULT_MAX_EVENTS);
	if (!event->name)
		return -ENOMEM;
	if (selfmon_result_find_event(result, event->name) != (int)(event - result->events))
		return smi_fail(EINVAL, "its name is listed twice");
	return 0;
}

/*
 * A file may have only the few keys that docs/formats.md promises. Its events are then taken from
 * its regions.
 */
static int gather_events(const json_t *region, void *result)
{
	const char *name;
	json_t *measure;

	json_object_foreach(json_object_get(region, "events"), name, measure) {
		bool time = !strcmp(name, SELFMON_WALL_TIME) || strstr(name, "-clock");
		struct selfmon_result_event event = { .name = name, .unit = time ? "ns" : "" };
		int error = selfmon_result_find_event(result, name) < 0
				    ? selfmon_result_add_event(result, &event)
				    : 0;

		if (error)
			return error;
	}
	return 0;
}

/* Such a file has no self figures either. They are what remains after the children. */
static void derive_self(struct selfmon_result *result)
{
	for (size_t i = 0; i < result->tree.count; i++) {
		const struct selfmon_result_region *region = &result->tree.regions[i];

		for (size_t event = 0; event < result->event_count; event++) {
			uint64_t sum = region->measures[event].sum, *rest;

			region->measures[event].self = sum;
			if (region->parent == SELFMON_NO_PARENT)
				continue;
			rest = &result->tree.regions[region->parent].measures[event].self;
			*rest -= sum < *rest ? sum : *rest;
		}
	}
}

static int read_note(const json_t *text, void *context)
{
	struct selfmon_result *result = context;
	const char **note = SELFMON_RESULT_APPEND(result, result->notes, result->note_count);

	if (!note)
		return -ENOMEM;
	*note = selfmon_result_copy(result, json_string_value(text));
	return json_is_string(text) ? 0 : smi_read_fail("notes", "a list of strings");
}

static int read_root(struct smi_reader *reader, const json_t *root)
{
	struct selfmon_result *result = reader->result;
	bool bare = !json_object_get(root, "events");
	int error = bare ? smi_visit_rows(root, "regions", false, gather_events, result)
			 : smi_read_list(reader, root, "events", &smi_event_schema, check_event,
					 &result->events, &result->event_count);

	if (!error)
		error = smi_read_list(reader, root, "facts", &smi_fact_schema, NULL, &result->facts,
				      &result->fact_count);
	if (!error)
		error = smi_visit_rows(root, "notes", false, read_note, result);
	if (!error)
		error = smi_read_list(reader, root, "unmatched", &smi_tally_schema, NULL,
				      &result->unmatched, &result->unmatched_count);
	if (!error)
		error = smi_read_list(reader, root, "dropped", &smi_tally_schema, NULL,
				      &result->dropped, &result->dropped_count);
	if (!error)
		error = smi_read_regions(reader, root);
	if (!error)
		error = smi_read_runs(reader, root);
	if (!error && bare)
		derive_self(result);
	return error ? error : smi_result_check(result);
}

static int check_format(const json_t *root)
{
	uint64_t format;

	if (json_object_get(root, "traceEvents"))
		return smi_fail(EINVAL, "it is a trace for Perfetto, not a selfmon result");
	if (!smi_read_count(json_object_get(root, "format"), &format) || !format)
		return smi_fail(EINVAL, "it is not a selfmon result: it has no \"format\" number");
	if (format > SELFMON_REPORT_FORMAT)
		return smi_fail(ENOTSUP,
				"it is of format %llu, newer than the format %d that this selfmon "
				"reads; use a newer selfmon",
				(unsigned long long)format, SELFMON_REPORT_FORMAT);
	if (!json_object_get(root, "regions"))
		return smi_fail(EINVAL, "it is not a selfmon result: it has no \"regions\"");
	return 0;
}

static int read_google(struct selfmon_result *result, const char *text, size_t size)
{
	char *copy = malloc(size + 1);
	json_t *root;
	int error;

	if (!copy)
		return smi_no_memory();
	smi_google_mend(memcpy(copy, text, size), size);
	error = smi_outline(&root, copy, size);
	if (!error)
		error = smi_read_google(result, root);
	json_decref(root);
	free(copy);
	return error;
}

static int read_text(struct smi_reader *reader, const char *text, size_t size)
{
	json_t *root;
	int error;

	if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
		return smi_fail(EINVAL, "it is in UTF-16; save it as UTF-8");
	if (size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3)) {
		text += 3;
		size -= 3;
	}
	error = smi_outline(&root, text, size);
	if (!error && smi_is_google(root))
		error = read_google(reader->result, text, size);
	else if (!error && !(error = check_format(root)))
		error = read_root(reader, root);
	json_decref(root);
	return error;
}

int smi_clean_error(int error)
{
	struct smi_arena arena = { 0 };
	struct smi_text clean = { .arena = &arena };

	smi_put_name(&clean, selfmon_last_error(), SMI_KEEP_PRINTABLE);
	if (!arena.failed)
		smi_set_error(-error, "%s", smi_text_take(&clean));
	smi_arena_free(&arena);
	return error;
}

static int fail_in(int error, const char *name)
{
	return smi_clean_error(smi_fail_in(error, "cannot read %s", name));
}

static int parse(struct selfmon_result **out, const char *text, size_t size, const char *name,
		 bool sums_only)
{
	struct smi_reader reader = { .budget = size / 8 + 4096, .sums_only = sums_only };
	int error = selfmon_result_new(&reader.result);

	if (!error)
		error = read_text(&reader, smi_or_empty(text), size);
	*out = error ? NULL : reader.result;
	if (!error)
		return 0;
	selfmon_result_free(reader.result);
	return fail_in(error, name);
}

int selfmon_report_parse(struct selfmon_result **out, const char *text, size_t size,
			 const char *name)
{
	return parse(out, text, size, name, false);
}

/*
 * JSON has no zero byte, so a device or a binary file is not read beyond one. The caller frees
 * *text, even after a failure.
 */
static int read_all(int fd, char **text, size_t *size)
{
	for (size_t room = 0;;) {
		char *larger = smi_grow(*text, &room, *size + CHUNK_BYTES, 1);
		ssize_t more;

		if (!larger)
			return smi_no_memory();
		*text = larger;
		more = SMI_RETRY(read(fd, larger + *size, CHUNK_BYTES));
		if (more < 0)
			return smi_fail(errno, "%m");
		*size += (size_t)more;
		if (!more || memchr(larger + *size - more, 0, (size_t)more))
			return 0;
	}
}

static int load(struct selfmon_result **out, const char *path, bool sums_only)
{
	bool standard = !strcmp(path, "-");
	const char *name = standard ? "the standard input" : path;
	int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	char *text = NULL;
	size_t size = 0;
	int error = fd < 0 ? smi_fail(errno, "%m") : read_all(fd, &text, &size);

	*out = NULL;
	if (fd >= 0 && !standard)
		close(fd);
	error = error ? fail_in(error, name) : parse(out, text, size, name, sums_only);
	free(text);
	return error;
}

int selfmon_report_load(struct selfmon_result **out, const char *path)
{
	return load(out, path, false);
}

int smi_report_load_sums(struct selfmon_result **out, const char *path)
{
	return load(out, path, true);
}
