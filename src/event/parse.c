/* SPDX-License-Identifier: MIT */
/* Cuts a list into groups and events, and each event into its head, terms and modifiers. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "event/names.h"

/* The slash in mem:ADDRESS/LENGTH does not open a list of terms. */
static bool opens_terms(const char *event, const char *slash)
{
	return strncasecmp(event, "mem:", 4) != 0 || !isdigit((unsigned char)slash[1]);
}

static char *find_terms(char *event, const char *stops)
{
	char *at = event;

	while (*at && !strchr(stops, *at) && !(*at == '/' && opens_terms(event, at)))
		at++;
	return at;
}

/* The slash that closes the terms opened here, or the end of the text. */
static char *end_of_terms(char *slash)
{
	bool quoted = false;

	while (*++slash && (quoted || *slash != '/'))
		quoted ^= *slash == '\'';
	return slash;
}

/* The comma or brace after an event, or the end of the text. */
static char *end_of_event(char *event)
{
	char *at = find_terms(event + strspn(event, " "), ",{}");

	if (*at == '/')
		at = end_of_terms(at);
	return at + strcspn(at, ",{}");
}

static int take_label(struct smi_spec *spec)
{
	for (unsigned i = 0; i < spec->terms.count; i++) {
		const struct smi_term *term = &spec->terms.at[i];

		if (strcasecmp(term->key, "name") != 0)
			continue;
		if (!term->value)
			return smi_spec_fail(spec, EINVAL, "name needs a value, as in name=misses");
		spec->label = term->value;
	}
	return 0;
}

static int split_event(struct smi_spec *spec, char *copy)
{
	char *open = find_terms(copy, ""), *close;
	int error;

	spec->head = copy;
	if (!*open)
		return 0;
	close = end_of_terms(open);
	if (!*close)
		return smi_spec_fail(spec, EINVAL, "the terms lack their closing %s",
				     strchr(open, '\'') ? "quote or \"/\"" : "\"/\"");
	*open = *close = '\0';
	spec->head = smi_trim(copy);
	spec->has_slashes = true;
	error = smi_terms_split(spec, open + 1, &spec->terms);
	if (!error)
		error = take_label(spec);
	return error ? error : smi_modifiers_add(spec, close + 1);
}

static int keep_without_attribute(const struct smi_spec *spec, int error)
{
	const struct selfmon_event event = {
		.name = spec->label ? spec->label : spec->text,
		.unit = "",
		.scale = 1,
		.kind = SELFMON_EVENT_OTHER,
		.group = spec->group,
		.status = error == -EACCES ? SELFMON_DENIED : SELFMON_UNSUPPORTED,
		.reason = selfmon_last_error(),
		.cause = smi_last_cause(),
	};

	return smi_event_list_append(spec->list, &event);
}

/* The spec that is passed in holds what the list and the group say about the event. */
static int parse_event(const struct smi_spec *outer, char *text)
{
	struct smi_spec spec = *outer;
	char copy[SMI_NAME_SIZE];
	size_t length;
	int error;

	spec.text = smi_trim(text);
	length = strlen(spec.text);
	if (!length)
		return smi_fail(EINVAL, "event %zu of the list is empty",
				selfmon_event_list_size(spec.list) + 1);
	if (length >= sizeof(copy))
		return smi_fail(E2BIG, "event \"%.40s...\" is too long: the limit is %d bytes",
				spec.text, SELFMON_MAX_EVENT_NAME);
	error = split_event(&spec, memcpy(copy, spec.text, length + 1));
	if (!error)
		error = smi_resolve(&spec);
	if (spec.flags & SELFMON_PARSE_KEEP && (error == -EACCES || error == -EOPNOTSUPP))
		return keep_without_attribute(&spec, error);
	return error;
}

/* The text runs from after the opening brace to before the closing one. */
static int parse_members(struct smi_spec *group, char *text)
{
	for (;;) {
		char *end = end_of_event(text);
		bool last = !*end;
		int error;

		*end = '\0';
		error = parse_event(group, text);
		if (error || last)
			return error;
		/* The kernel reads these two flags from the leader only. */
		group->modifiers.pinned = group->modifiers.exclusive = false;
		text = end + 1;
	}
}

/* Parses {members}:modifiers, and gives the start of the next item, or NULL after the last. */
static int parse_group(const struct smi_spec *outer, unsigned number, char *open, char **next)
{
	struct smi_spec group = *outer;
	char *close = open, *end;
	int error;

	do
		close = end_of_event(close + 1);
	while (*close == ',');
	if (*close != '}')
		return smi_fail(EINVAL, "the group \"%.200s\" %s", open,
				*close ? "holds another group" : "lacks its closing \"}\"");
	end = strchrnul(close, ',');
	*next = *end ? end + 1 : NULL;
	*end = '\0';
	group.text = open;
	error = smi_modifiers_add(&group, close + 1);
	group.group = group.modifiers.weak ? 0 : number;
	*close = '\0';
	return error ? error : parse_members(&group, open + 1);
}

/* perf lets a group have a name, which nothing shows. */
static bool is_group_name(const char *text)
{
	while (isalnum((unsigned char)*text) || *text == '_' || *text == ' ')
		text++;
	return *text == '{';
}

static int parse_items(const struct smi_spec *outer, char *text)
{
	unsigned groups = 0;
	int error = 0;

	while (text && !error) {
		char *item = text, *end = end_of_event(item);

		if (is_group_name(item)) {
			error = parse_group(outer, ++groups, end, &text);
		} else if (*end && *end != ',') {
			error = smi_fail(EINVAL, "the events \"%.200s\" have a stray \"%c\"", item,
					 *end);
		} else {
			text = *end ? end + 1 : NULL;
			*end = '\0';
			error = parse_event(outer, item);
		}
	}
	return error;
}

/*
 * Makes sure that the text is printable ASCII, so that names are safe to show in any message or
 * report.
 */
static int clean(char *text)
{
	static const char *const blanks[] = { "\xef\xbb\xbf", "\xc2\xa0", "\t", "\r", "\n" };

	for (size_t i = 0; i < SMI_LENGTH(blanks); i++)
		for (char *at = text; (at = strstr(at, blanks[i]));)
			memset(at, ' ', strlen(blanks[i]));
	for (const char *at = text; *at; at++)
		if (*at < ' ' || *at > '~')
			return smi_fail(EINVAL,
					"event names are printable ASCII, but byte %td of the list "
					"is 0x%02x",
					at - text + 1, (unsigned char)*at);
	return text[strspn(text, " ")] ? 0 : smi_fail(EINVAL, "the list of events is empty");
}

int selfmon_event_list_parse(struct selfmon_event_list **out, const char *text, unsigned flags)
{
	SMI_UNCANCELLED;
	SMI_PLAIN_LOCALE;
	const unsigned known = SELFMON_PARSE_KERNEL | SELFMON_PARSE_KEEP | SELFMON_PARSE_SAMPLING |
			       SELFMON_PARSE_WALL_TIME;
	struct smi_spec outer = { .flags = flags };
	char *copy;
	int error;

	if (out)
		*out = NULL;
	if (!out || !text)
		return smi_fail(EINVAL, "cannot parse the events: %s is NULL",
				out ? "the text" : "out");
	if (flags & ~known)
		return smi_fail(EINVAL, "cannot parse the events: unknown flags 0x%x",
				flags & ~known);
	if (strnlen(text, SELFMON_MAX_EVENT_TEXT + 1) > SELFMON_MAX_EVENT_TEXT)
		return smi_fail(E2BIG, "the list of events is too long: the limit is %d bytes",
				SELFMON_MAX_EVENT_TEXT);
	error = smi_event_list_new(&outer.list);
	if (error)
		return error;
	copy = smi_event_list_copy(outer.list, text);
	error = copy ? clean(copy) : smi_fail(ENOMEM, "cannot parse the events: %m");
	if (!error)
		error = parse_items(&outer, copy);
	if (error)
		selfmon_event_list_free(outer.list);
	else
		*out = outer.list;
	return error;
}
