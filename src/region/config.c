/* SPDX-License-Identifier: MIT */
#include "region/config.h"

#include <ctype.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/region.h>
#include <selfmon/report.h>

#include "region/output.h"

#define DEFAULT_EVENTS "cycles,instructions,task-clock,context-switches"
#define SECOND UINT64_C(1000000000)

enum {
	DEFAULT_TRACE_CALLS = 100000,
	MAX_TRACE_CALLS = 10000000
};

struct smi_region_config smi_config;
unsigned selfmon_regions_switch_ = 1;

/* The events point into it, for as long as the process lives. */
static struct selfmon_event_list *event_list;

__attribute__((format(printf, 1, 2))) static void warn(const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		return;
	smi_output_complain(text);
	if (smi_config.warning_count < SMI_LENGTH(smi_config.warnings))
		smi_config.warnings[smi_config.warning_count++] = text;
	else
		free(text);
}

/* A copy without the spaces around it, or NULL if nothing is left. Nothing in a setuid program. */
static char *setting(const char *name)
{
	const char *text = secure_getenv(name);
	size_t length;

	if (!text)
		return NULL;
	text += strspn(text, " \t\r\n");
	for (length = strlen(text); length && strchr(" \t\r\n", text[length - 1]);)
		length--;
	return length ? strndup(text, length) : NULL;
}

static bool flag(const char *name)
{
	static const char *const words[] = { "0", "1", "no", "yes", "off", "on", "false", "true" };
	char *text = setting(name);
	size_t i = 0;

	while (text && i < SMI_LENGTH(words) && strcasecmp(text, words[i]) != 0)
		i++;
	if (i == SMI_LENGTH(words))
		warn("%s=%s is ignored: write 1 or 0", name, text);
	free(text);
	return i % 2;
}

struct unit {
	const char *suffix;
	double factor;
};

/* Not strtod, whose decimal point is that of the locale. Returns -1 if it is no such number. */
static double parse_quantity(const char *text, const struct unit *units)
{
	double value = 0, divisor = 1;
	bool digits = false, point = false;

	for (; isdigit((unsigned char)*text) || (*text == '.' && !point); text++) {
		if (*text == '.') {
			point = true;
			continue;
		}
		value = value * 10 + (*text - '0');
		divisor *= point ? 10 : 1;
		digits = true;
	}
	text += strspn(text, " ");
	for (; digits && units->suffix; units++)
		if (!strcmp(text, units->suffix))
			return value * units->factor / divisor;
	return -1;
}

/* 0 is always allowed, and turns the feature off. */
static uint64_t quantity(const char *name, const struct unit *units, uint64_t low, uint64_t high,
			 const char *advice, uint64_t otherwise)
{
	char *text = setting(name);
	double value = text ? parse_quantity(text, units) : 0;

	if (text && (value == 0 || (value >= (double)low && value <= (double)high)))
		otherwise = (uint64_t)value;
	else if (text)
		warn("%s=%s is ignored: write %s", name, text, advice);
	free(text);
	return otherwise;
}

static void load_output(void)
{
	static const struct unit times[] = { { "", 1e9 },   { "ms", 1e6 },   { "s", 1e9 },
					     { "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 },
					     { NULL, 0 } };
	static const struct unit counts[] = {
		{ "", 1 }, { "k", 1e3 }, { "K", 1e3 }, { "M", 1e6 }, { NULL, 0 }
	};
	enum selfmon_format format = SELFMON_FORMAT_TABLE;

	smi_config.output = setting("SELFMON_OUTPUT");
	if (smi_config.output && !strcmp(smi_config.output, "-")) {
		free(smi_config.output);
		smi_config.output = strdup("/dev/stdout");
	}
	if (smi_config.output && *smi_config.output != '/')
		smi_config.directory = getcwd(NULL, 0);
	if (smi_config.output && selfmon_format_from_path(smi_config.output, &format))
		format = SELFMON_FORMAT_TABLE;
	smi_config.per_thread = flag("SELFMON_PER_THREAD");
	smi_config.interval_ns = quantity("SELFMON_INTERVAL", times, SECOND / 100, 86400 * SECOND,
					  "a time from 10ms to 24h, such as 5s", 0);
	smi_config.trace_calls = quantity("SELFMON_TRACE", counts, 1, MAX_TRACE_CALLS,
					  "a number of calls up to 10M, such as 100k",
					  format == SELFMON_FORMAT_TRACE ? DEFAULT_TRACE_CALLS : 0);
}

/* Wall time is always recorded, but a user may well list it. */
static void strike_wall_time(char *list)
{
	char *found = strstr(list, SELFMON_WALL_TIME), *before = found, *after;

	if (!found)
		return;
	after = found + strlen(SELFMON_WALL_TIME);
	after += strspn(after, " ");
	while (before > list && before[-1] == ' ')
		before--;
	if (before > list && before[-1] == ',' && (!*after || *after == ','))
		memmove(before - 1, after, strlen(after) + 1);
	else if (before == list && *after == ',')
		memmove(list, after + 1, strlen(after + 1) + 1);
}

static void load_events(void)
{
	char *text = setting("SELFMON_EVENTS");
	bool none = text && (!strcmp(text, "none") || !strcmp(text, SELFMON_WALL_TIME));
	bool by_default = !text;

	if (text)
		strike_wall_time(text);
	if (text && !none && selfmon_event_list_parse(&event_list, text, SELFMON_PARSE_KEEP)) {
		warn("SELFMON_EVENTS is ignored, and the default events are counted: %s",
		     selfmon_last_error());
		by_default = true;
	}
	free(text);
	if (by_default && selfmon_event_list_parse(&event_list, DEFAULT_EVENTS, SELFMON_PARSE_KEEP))
		warn("only wall time is recorded: %s", selfmon_last_error());
	smi_events_choose(event_list, by_default);
}

static void load_switch(void)
{
	if (flag("SELFMON_DISABLE"))
		SMI_STORE(selfmon_regions_switch_, 0);
}

static void load(void)
{
	smi_config.opts = (struct selfmon_opts){
		.size = sizeof(smi_config.opts),
		.keep_failed = true,
		.plain_faults = flag("SELFMON_PLAIN_FAULTS"),
		.syscall_only = flag("SELFMON_SYSCALL_ONLY"),
	};
	load_events();
	load_output();
}

void smi_config_load_switch(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_switch);
}

void smi_config_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
}

void selfmon_regions_enable(bool on)
{
	smi_config_load_switch();
	SMI_STORE(selfmon_regions_switch_, on);
}

bool selfmon_regions_enabled(void)
{
	smi_config_load_switch();
	return SELFMON_IS_ON_();
}
