/* SPDX-License-Identifier: MIT */
#include "region/config.h"

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/region.h>

#include "base/number.h"
#include "base/thread.h"
#include "region/output.h"
#include "write/write.h"

#define DEFAULT_EVENTS "cycles,instructions,task-clock,context-switches"

enum {
	DEFAULT_TRACE_CALLS = 100000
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

static bool flag(const char *name, bool by_default)
{
	static const char *const words[] = { "0", "1", "no", "yes", "off", "on", "false", "true" };
	const char *text = setting(name);
	size_t i = 0;

	while (text && i < SMI_LENGTH(words) && strcasecmp(text, words[i]) != 0)
		i++;
	if (i == SMI_LENGTH(words))
		warn("%s=%s is ignored: write 1 or 0", name, text);
	return text && i < SMI_LENGTH(words) ? i % 2 : by_default;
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

/* Returns whether the variable gave a number. */
static bool load_trace_size(const char *name)
{
	static const struct smi_unit units[] = {
		{ "", 1 }, { "k", 1e3 }, { "K", 1e3 }, { "M", 1e6 }, { NULL, 0 }
	};
	const char *text = setting(name);
	double calls = text ? smi_parse_quantity(text, units) : 0;

	if (!text || !is_in_range(name, text, calls, 1, SMI_MAX_TRACE_CALLS,
				  "a number of calls up to 10M, such as 100k"))
		return false;
	smi_config.trace_calls = (size_t)(calls + 0.5);
	return true;
}

static void load_trace(void)
{
	const char *text = setting("SELFMON_TRACE_OVER");
	double seconds = text ? smi_parse_seconds(text) : 0;

	if (text && is_in_range("SELFMON_TRACE_OVER", text, seconds, 1e-9, 86400,
				"a time such as 50us or 2ms")) {
		smi_config.trace_over_ns = (uint64_t)(seconds * 1e9);
		smi_config.trace_calls = DEFAULT_TRACE_CALLS;
	}
	load_trace_size("SELFMON_TRACE");
	smi_config.trace_last = load_trace_size("SELFMON_TRACE_LAST");
}

static void load_budget(void)
{
	static const struct smi_unit units[] = { { "%", 0.01 }, { "", 0.01 }, { NULL, 0 } };
	const char *text = setting("SELFMON_BUDGET");
	double budget = text ? smi_parse_quantity(text, units) : 0;

	if (is_in_range("SELFMON_BUDGET", text, budget, 0.0001, 1,
			"a percentage from 0.01% to 100%, such as 2%"))
		smi_config.budget = budget;
}

static void load_output(void)
{
	const char *output = setting("SELFMON_OUTPUT");
	char directory[PATH_MAX];
	enum selfmon_format format;

	smi_config.output = smi_same_text(output, "-") ? "/dev/stdout" : output;
	if (getcwd(directory, sizeof(directory)))
		smi_config.directory = smi_arena_copy(&arena, directory);
	if (output && !selfmon_format_from_path(output, &format) && format == SELFMON_FORMAT_TRACE)
		smi_config.trace_calls = DEFAULT_TRACE_CALLS;
	smi_config.per_thread = flag("SELFMON_PER_THREAD", false);
	load_interval();
	load_trace();
	smi_config.no_signals = !flag("SELFMON_SIGNALS", true);
	if (output)
		smi_path_prepare();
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
	if (flag("SELFMON_DISABLE", false))
		SMI_STORE(selfmon_regions_switch_, 0);
}

static void load(void)
{
	smi_config.opts = (struct selfmon_opts){
		.size = sizeof(smi_config.opts),
		.keep_failed = true,
		.plain_faults = flag("SELFMON_PLAIN_FAULTS", false),
		.syscall_only = flag("SELFMON_SYSCALL_ONLY", false),
	};
	load_events();
	load_budget();
	load_output();
}

void smi_config_load_switch(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static bool is_loaded;

	if (__atomic_load_n(&is_loaded, __ATOMIC_ACQUIRE))
		return;
	/* A region in a signal handler would wait for the code that it has interrupted. */
	SMI_UNINTERRUPTED;
	pthread_once(&once, load_switch);
	__atomic_store_n(&is_loaded, true, __ATOMIC_RELEASE);
}

void smi_config_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	SMI_UNINTERRUPTED;

	/* The two share the arena, so they must not overlap. */
	smi_config_load_switch();
	pthread_once(&once, load);
}

void smi_config_release(void)
{
	selfmon_event_list_free(event_list);
	smi_arena_free(&arena);
}

void selfmon_regions_enable(bool on)
{
	smi_config_load_switch();
	SMI_STORE(selfmon_regions_switch_, on);
}

bool selfmon_regions_enabled(void)
{
	SMI_KEEP_ERRNO;

	smi_config_load_switch();
	return selfmon_is_on_();
}
