/* SPDX-License-Identifier: MIT */
/* Opens a JSON file, makes sure that it is one of ours, and reads what all its parts share. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <selfmon/report.h>

#include "base/error.h"
#include "load/read.h"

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
static int gather_events(struct selfmon_result *result, const json_t *root)
{
	json_t *region, *measure;
	const char *name;
	size_t i;

	json_array_foreach(json_object_get(root, "regions"), i, region) {
		json_object_foreach(json_object_get(region, "events"), name, measure) {
			bool time = !strcmp(name, SELFMON_WALL_TIME) || strstr(name, "-clock");
			struct selfmon_result_event event = { .name = name,
							      .unit = time ? "ns" : "" };
			int error = selfmon_result_find_event(result, name) < 0
					    ? selfmon_result_add_event(result, &event)
					    : 0;

			if (error)
				return error;
		}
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

static int read_notes(struct selfmon_result *result, const json_t *root)
{
	json_t *notes, *text;
	int error = smi_read_array(root, "notes", &notes);
	size_t i;

	json_array_foreach(notes, i, text) {
		const char **note =
			SELFMON_RESULT_APPEND(result, result->notes, result->note_count);

		if (!note)
			return -ENOMEM;
		if (!json_is_string(text))
			return smi_read_fail("notes", "a list of strings");
		*note = selfmon_result_copy(result, json_string_value(text));
	}
	return error;
}

static int read_root(struct smi_reader *reader, const json_t *root)
{
	struct selfmon_result *result = reader->result;
	bool bare = !json_object_get(root, "events");
	int error = bare ? gather_events(result, root)
			 : smi_read_list(reader, root, "events", &smi_event_schema, check_event,
					 &result->events, &result->event_count);

	if (!error)
		error = smi_read_list(reader, root, "facts", &smi_fact_schema, NULL, &result->facts,
				      &result->fact_count);
	if (!error)
		error = read_notes(result, root);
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

static int too_large(void)
{
	return smi_fail(EFBIG, "it is larger than the limit of %u MiB",
			SELFMON_REPORT_MAX_BYTES >> 20);
}

static json_t *parse_mended(const char *text, size_t size)
{
	char *copy = malloc(size);
	json_t *root = NULL;

	if (copy && smi_google_mend(memcpy(copy, text, size), size))
		root = json_loadb(copy, size, 0, NULL);
	free(copy);
	if (smi_is_google(root))
		return root;
	json_decref(root);
	return NULL;
}

static int parse_json(json_t **root, const char *text, size_t size)
{
	size_t start = 0;
	json_error_t why;

	if (size > SELFMON_REPORT_MAX_BYTES)
		return too_large();
	if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
		return smi_fail(EINVAL, "it is in UTF-16; save it as UTF-8");
	if (size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3)) {
		text += 3;
		size -= 3;
	}
	while (start < size && text[start] && strchr(" \t\r\n", text[start]))
		start++;
	if (start == size)
		return smi_fail(EINVAL, "it is empty");
	if (text[start] != '{')
		return smi_fail(EINVAL, "it is not a selfmon result, which is a JSON object");
	*root = json_loadb(text, size, JSON_REJECT_DUPLICATES, &why);
	if (*root || (*root = parse_mended(text, size)))
		return 0;
	if (json_error_code(&why) == json_error_out_of_memory)
		return smi_fail(ENOMEM, "%m");
	/*
	 * The cut may fall inside a number, a word or a character, each with an error of its own.
	 */
	if (json_error_code(&why) != json_error_end_of_input_expected &&
	    (size_t)why.position + (json_error_code(&why) == json_error_invalid_utf8 ? 3 : 0) >=
		    size &&
	    (text[size - 1] != '}' || json_error_code(&why) == json_error_premature_end_of_input))
		return smi_fail(EINVAL, "it is truncated: it ends at line %d, inside the JSON",
				why.line);
	return smi_fail(EINVAL, "it is not valid JSON: line %d, column %d: %s", why.line,
			why.column, why.text);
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

int selfmon_report_parse(struct selfmon_result **out, const char *text, size_t size,
			 const char *name)
{
	struct smi_reader reader = { .budget = size / 8 + 4096 };
	json_t *root = NULL;
	int error = parse_json(&root, text, size);

	if (!error && !smi_is_google(root))
		error = check_format(root);
	if (!error)
		error = selfmon_result_new(&reader.result);
	if (!error)
		error = smi_is_google(root) ? smi_read_google(reader.result, root)
					    : read_root(&reader, root);
	json_decref(root);
	*out = error ? NULL : reader.result;
	if (!error)
		return 0;
	selfmon_result_free(reader.result);
	return fail_in(error, name);
}

/* The caller frees *text, even after a failure. */
static int read_all(int fd, char **text, size_t *size)
{
	struct stat file;
	size_t room = 0;

	if (fstat(fd, &file))
		return smi_fail(errno, "%m");
	if (file.st_size > SELFMON_REPORT_MAX_BYTES)
		return too_large();
	while (*size <= SELFMON_REPORT_MAX_BYTES) {
		ssize_t more;

		if (*size == room) {
			char *larger;

			room = room ? 2 * room : (size_t)file.st_size + 4096;
			if (room > SELFMON_REPORT_MAX_BYTES)
				room = SELFMON_REPORT_MAX_BYTES + 1;
			larger = realloc(*text, room);
			if (!larger)
				return smi_fail(ENOMEM, "%m");
			*text = larger;
		}
		more = read(fd, *text + *size, room - *size);
		if (!more)
			return 0;
		if (more > 0)
			*size += (size_t)more;
		else if (errno != EINTR)
			return smi_fail(errno, "%m");
	}
	return too_large();
}

/* If this fails, the whole text is parsed again, so that the error has the right line number. */
static bool parse_skimmed(struct selfmon_result **out, const char *text, size_t size)
{
	char *less = size ? malloc(size) : NULL;
	bool parsed = less && !selfmon_report_parse(out, less, smi_skim(text, size, less), "");

	free(less);
	return parsed;
}

static int load(struct selfmon_result **out, const char *path, bool skim)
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
	if (error)
		error = fail_in(error, name);
	else if (!skim || !parse_skimmed(out, text, size))
		error = selfmon_report_parse(out, text, size, name);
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
