/* SPDX-License-Identifier: MIT */
/* SYSTEM:NAME[:MODIFIERS], where either name may be a glob. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "event/names.h"

enum {
	FOUND_FOR_KERNEL = 1,
	FOUND_FOR_USER
};

struct walk {
	const char *events; /* the directory */
	const char *system, *name;
	struct smi_spec *spec;
	const char *modifiers;
	int emit_error; /* an error for which the last error is already set */
	selfmon_event_visitor *visit;
	void *context;
};

/*
 * Gives tracefs's directory of events; or -ENOENT if it is not mounted, or why it cannot be read.
 */
int smi_tracefs_find(const char **events)
{
	static const char *const places[] = { "/sys/kernel/tracing/events",
					      "/sys/kernel/debug/tracing/events" };
	int error = 0;

	for (size_t i = 0; i < SMI_LENGTH(places); i++) {
		int fd = smi_sysfs_open("%s", places[i]);

		*events = places[i];
		if (fd >= 0) {
			close(fd);
			return 0;
		}
		/*
		 * Users cannot enter debugfs whether or not it holds tracefs, so its error is the
		 * less useful one.
		 */
		if (!error)
			error = fd;
	}
	return error;
}

static bool is_glob(const char *text)
{
	return strpbrk(text, "*?[") != NULL;
}

/* Calls a function for each entry of a directory that fits a name or glob. */
static int for_each_match(struct walk *walk, const char *system, const char *pattern,
			  int (*next)(struct walk *walk, const char *system, const char *entry))
{
	char exact[NAME_MAX + 1];
	struct smi_entries entries;
	int result;

	if (!is_glob(pattern)) {
		result = smi_entry_find(exact, pattern, "%s/%s", walk->events, system);
		return result ? result : next(walk, system, exact);
	}
	result = smi_entries_read(&entries, "%s/%s", walk->events, system);
	for (size_t i = 0; i < entries.count && !result; i++) {
		const struct smi_entry *entry = &entries.at[i];

		if (entry->type != DT_REG && !fnmatch(pattern, entry->name, FNM_CASEFOLD))
			result = next(walk, system, entry->name);
	}
	smi_entries_free(&entries);
	return result;
}

/* Lines of uprobe_events read "p:SYSTEM/NAME PATH:OFFSET", or start with r. */
static int declares(char *line, void *wanted)
{
	return *line && !strncmp(line + 1, wanted, strlen(wanted));
}

static bool is_uprobe(const char *events, const char *system, const char *name)
{
	int fd = smi_sysfs_open("%s/../uprobe_events", events), found;
	char wanted[2 * NAME_MAX + 4];

	if (fd < 0)
		return false;
	snprintf(wanted, sizeof(wanted), ":%s/%s ", system, name);
	found = smi_read_lines(fd, declares, wanted);
	close(fd);
	return found > 0;
}

static bool fires_for_user(const char *events, const char *system, const char *name)
{
	return !strcmp(system, "syscalls") || is_uprobe(events, system, name);
}

/* These add a time in nanoseconds. */
static bool is_sched_stat(const char *system, const char *name)
{
	return !strcmp(system, "sched") && !strncmp(name, "sched_stat_", strlen("sched_stat_"));
}

static int emit_tracepoint(struct walk *walk, const char *system, const char *name)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	struct smi_spec spec = *walk->spec;
	struct smi_draft draft = { 0 };
	char full_name[2 * NAME_MAX + SMI_NAME_SIZE + 2];
	long id;
	int error = smi_sysfs_read_long(&id, "%s/%s/%s/id", walk->events, system, name);

	/* Some of ftrace's own records have no id, and cannot be counted. */
	if (error)
		return error == -ENOENT ? 0 : error;
	attr.config = (uint64_t)id;
	if (is_glob(walk->system) || is_glob(walk->name)) {
		snprintf(full_name, sizeof(full_name), "%s:%s%s", system, name, walk->modifiers);
		draft.name = full_name;
	}
	draft.adds_one = !is_sched_stat(system, name) && strcmp(system, "ftrace") != 0;
	draft.fires_for_user = fires_for_user(walk->events, system, name);
	if (is_sched_stat(system, name))
		strcpy(draft.unit, "ns");
	error = smi_modifiers_add(&spec, walk->modifiers);
	if (!error)
		error = smi_emit_one(&spec, &attr, &draft);
	return walk->emit_error = error;
}

static int emit_system(struct walk *walk, const char *parent, const char *system)
{
	int result = for_each_match(walk, system, walk->name, emit_tracepoint);

	(void)parent;
	return result == -ENOENT || result == -ENOTDIR ? 0 : result;
}

/* Returns SMI_UNKNOWN also when there is no tracefs to ask. */
int smi_resolve_tracepoint(struct smi_spec *spec)
{
	size_t before = selfmon_event_list_size(spec->list);
	char copy[SMI_NAME_SIZE], *rest = copy;
	struct walk walk = { .spec = spec };
	int error;

	snprintf(copy, sizeof(copy), "%s", spec->head);
	walk.system = smi_trim(strsep(&rest, ":"));
	if (!rest)
		return SMI_UNKNOWN;
	walk.modifiers = strchrnul(spec->head + (rest - copy), ':');
	walk.name = smi_trim(strsep(&rest, ":"));
	error = smi_tracefs_find(&walk.events);
	if (error)
		return smi_is_shortage(error) ? smi_spec_fail_to_read(spec, error) : SMI_UNKNOWN;
	error = for_each_match(&walk, "", walk.system, emit_system);
	if (walk.emit_error)
		return walk.emit_error;
	if (error == -EACCES)
		return smi_spec_fail_without_tracefs(spec, error);
	if (error && error != -ENOENT)
		return smi_spec_fail_to_read(spec, error);
	return selfmon_event_list_size(spec->list) > before ? 0 : SMI_UNKNOWN;
}

static int has_id(struct walk *walk, const char *system, const char *name)
{
	long id;
	int error = smi_sysfs_read_long(&id, "%s/%s/%s/id", walk->events, system, name);

	return error ? error : (uint64_t)id == *(const uint64_t *)walk->context;
}

/* Returns false also when tracefs cannot tell. */
bool smi_tracepoint_adds_one(uint64_t id)
{
	struct walk walk = { .context = &id };

	return !smi_tracefs_find(&walk.events) &&
	       !for_each_match(&walk, "sched", "sched_stat_*", has_id);
}

static int match_id(struct walk *walk, const char *system, const char *name)
{
	if (has_id(walk, system, name) <= 0)
		return 0;
	return fires_for_user(walk->events, system, name) ? FOUND_FOR_USER : FOUND_FOR_KERNEL;
}

static int search_system(struct walk *walk, const char *parent, const char *system)
{
	(void)parent;
	return for_each_match(walk, system, "*", match_id);
}

/* Returns false also when tracefs cannot tell. */
bool smi_tracepoint_fires_for_user(uint64_t id)
{
	struct walk walk = { .context = &id };

	return !smi_tracefs_find(&walk.events) &&
	       for_each_match(&walk, "", "*", search_system) == FOUND_FOR_USER;
}

static int visit_tracepoint(struct walk *walk, const char *system, const char *name)
{
	char full_name[2 * NAME_MAX + 2];

	snprintf(full_name, sizeof(full_name), "%s:%s", system, name);
	return walk->visit(
		&(struct selfmon_event_name){ full_name, "", "", SELFMON_SOURCE_TRACEPOINT },
		walk->context);
}

static int visit_system(struct walk *walk, const char *parent, const char *system)
{
	(void)parent;
	/* Most of ftrace's own records have no id. */
	return strcmp(system, "ftrace") != 0 ? for_each_match(walk, system, "*", visit_tracepoint)
					     : 0;
}

int smi_tracepoint_for_each(selfmon_event_visitor *visit, void *context)
{
	struct walk walk = { .visit = visit, .context = context };

	return smi_tracefs_find(&walk.events) ? 0 : for_each_match(&walk, "", "*", visit_system);
}
