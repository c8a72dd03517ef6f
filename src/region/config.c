/* SPDX-License-Identifier: MIT */
#include "region/config.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/region.h>

#include "base/number.h"
#include "write/write.h"

#define DEFAULT_EVENTS "cycles,instructions,task-clock,context-switches"

enum {
	DEFAULT_TRACE_CALLS = 100000,
	MAX_TRACE_CALLS = 10000000
};

struct smi_region_config smi_config;
unsigned selfmon_regions_switch_ = 1;

/* These last as long as the process. The arena holds the settings and the warnings. */
static struct selfmon_event_list *event_list;
static struct smi_arena arena;

static SMI_PRINTF(1) void warn(const char *format, ...)
{
	va_list arguments;
	const char *text;

	va_start(arguments, format);
	text = smi_arena_vprintf(&arena, format, arguments);
	va_end(arguments);
	if (!text)
		return;
	smi_complain(text);
	if (smi_config.warning_count < SMI_LENGTH(smi_config.warnings))
		smi_config.warnings[smi_config.warning_count++] = text;
}

/*
 * Returns a variable without the blanks around it, or NULL if that leaves nothing or the program is
 * set-user-ID.
 */
static const char *setting(const char *name)
{
	const char *text = secure_getenv(name);
	char *copy = text ? smi_arena_clone(&arena, text, strlen(text) + 1, 1) : NULL;

	return copy && *(copy = smi_trim(copy)) ? copy : NULL;
}

static bool flag(const char *name)
{
	static const char *const words[] = { "0", "1", "no", "yes", "off", "on", "false", "true" };
	const char *text = setting(name);
	size_t i = 0;

	while (text && i < SMI_LENGTH(words) && strcasecmp(text, words[i]) != 0)
		i++;
	if (i == SMI_LENGTH(words))
		warn("%s=%s is ignored: write 1 or 0", name, text);
	return i % 2;
}

/* Takes the value that was read from a text. 0 is always allowed, and turns the feature off. */
static bool is_in_range(const char *name, const char *text, double value, double low, double high,
			const char *advice)
{
	if (value == 0 || (value >= low && value <= high))
		return true;
	warn("%s=%s is ignored: write %s", name, text, advice);
	return false;
}

static void load_interval(void)
{
	const char *text = setting("SELFMON_INTERVAL");
	double seconds = text ? smi_parse_seconds(text) : 0;

	if (is_in_range("SELFMON_INTERVAL", text, seconds, 0.01, 86400,
			"a time from 10ms to 24h, such as 5s"))
		smi_config.interval_ns = (uint64_t)(seconds * 1e9);
}

static void load_trace(void)
{
	static const struct smi_unit units[] = {
		{ "", 1 }, { "k", 1e3 }, { "K", 1e3 }, { "M", 1e6 }, { NULL, 0 }
	};
	const char *text = setting("SELFMON_TRACE");
	double calls = text ? smi_parse_quantity(text, units) : 0;

	if (text && is_in_range("SELFMON_TRACE", text, calls, 1, MAX_TRACE_CALLS,
				"a number of calls up to 10M, such as 100k"))
		smi_config.trace_calls = (size_t)(calls + 0.5);
}

static void load_output(void)
{
	const char *output = setting("SELFMON_OUTPUT");
	enum selfmon_format format;

	smi_config.output = smi_same_text(output, "-") ? "/dev/stdout" : output;
	if (output && *smi_config.output != '/')
		smi_config.directory = getcwd(NULL, 0);
	if (output && !selfmon_format_from_path(output, &format) && format == SELFMON_FORMAT_TRACE)
		smi_config.trace_calls = DEFAULT_TRACE_CALLS;
	smi_config.per_thread = flag("SELFMON_PER_THREAD");
	load_interval();
	load_trace();
}

static void load_events(void)
{
	const unsigned flags = SELFMON_PARSE_KEEP | SELFMON_PARSE_WALL_TIME;
	const char *text = setting("SELFMON_EVENTS");
	bool by_default = !text;

	if (text && strcmp(text, "none") != 0 &&
	    selfmon_event_list_parse(&event_list, text, flags)) {
		warn("SELFMON_EVENTS is ignored, and the default events are counted: %s",
		     selfmon_last_error());
		by_default = true;
	}
	if (by_default && selfmon_event_list_parse(&event_list, DEFAULT_EVENTS, flags))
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

	/* The two share the arena, so they must not overlap. */
	smi_config_load_switch();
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
