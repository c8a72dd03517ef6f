/* SPDX-License-Identifier: MIT */
/* Seeded random lists. SELFMON_TEST_SEED chooses other ones. */
#include <ctype.h>

#include "tests/event/fixture.h"
#include "tests/event/invariants.h"

static unsigned seed;

static unsigned below(size_t limit)
{
	return (unsigned)((size_t)rand_r(&seed) % limit);
}

/* Seeds the generator and returns how many rounds to run. */
static int start(int rounds)
{
	const char *chosen = getenv("SELFMON_TEST_SEED");

	seed = chosen ? (unsigned)strtoul(chosen, NULL, 0) : 1;
	replay_amd();
	replay_tracefs();
	return in_guest(NULL) ? rounds / 20 : rounds;
}

/* What the generator meant, worked out without the parser. */
struct meaning {
	uint32_t type;
	uint64_t config;
	unsigned modes, group;
};

static void write_spaces(FILE *out)
{
	fprintf(out, "%*s", (int)below(3), "");
}

static void write_in_any_case(FILE *out, const char *text)
{
	for (; *text; text++)
		fputc(below(3) ? *text : toupper((unsigned char)*text), out);
}

static struct meaning write_event(FILE *out)
{
	static const char *const modifiers[] = {
		[USER] = "u", [KERNEL] = "k", [BOTH] = "uk", [0] = ""
	};
	unsigned event = below(0x1000), umask = below(0x100), modes = below(4);
	struct meaning meaning = { PERF_TYPE_RAW,
				   (event & 0xff) | umask << 8 | (uint64_t)(event >> 8) << 32,
				   modes, 0 };
	char text[128];

	switch (below(5)) {
	case 0:
		snprintf(text, sizeof(text), "cpu/event=%#x,%*sumask=%u/", event, (int)below(2), "",
			 umask);
		break;
	case 1:
		snprintf(text, sizeof(text), "r%llx", (unsigned long long)meaning.config);
		break;
	case 2:
		snprintf(text, sizeof(text), "cpu/umask=%u,cache-misses/", umask);
		meaning.config = 0x64 | umask << 8;
		break;
	case 3:
		snprintf(text, sizeof(text), "dtlb-%s-misses", umask & 1 ? "store" : "load");
		meaning = (struct meaning){ PERF_TYPE_HW_CACHE, 0x10003 | (umask & 1) << 8, modes,
					    0 };
		break;
	default:
		snprintf(text, sizeof(text), "minor-faults");
		meaning = (struct meaning){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN,
					    modes, 0 };
	}
	write_spaces(out);
	write_in_any_case(out, text);
	fputs(modes && (!strchr(text, '/') || below(2)) ? ":" : "", out);
	write_in_any_case(out, modifiers[modes]);
	write_spaces(out);
	return meaning;
}

/* Writes a valid list, and returns how many events it has. */
static size_t write_list(char *text, size_t size, struct meaning meanings[SELFMON_MAX_EVENTS])
{
	FILE *out = fmemopen(text, size, "w");
	size_t count = 0;

	assert_non_null(out);
	for (unsigned items = 1 + below(6), groups = 0; items--;) {
		unsigned group = below(2) ? ++groups : 0,
			 group_modes = group && below(2) ? KERNEL : 0;

		fputs(group ? "{" : "", out);
		for (unsigned members = group ? 1 + below(4) : 1; members--; count++) {
			meanings[count] = write_event(out);
			meanings[count].group = group;
			meanings[count].modes |= group_modes;
			fputs(members ? "," : "", out);
		}
		fprintf(out, "%s%s%s", group ? "}" : "", group_modes ? ":k" : "", items ? "," : "");
	}
	fclose(out);
	return count;
}

TEST(random_valid_lists_mean_what_they_say)
{
	struct meaning meanings[SELFMON_MAX_EVENTS];
	char text[2048];

	for (int round = start(2000); round--;) {
		size_t count = write_list(text, sizeof(text), meanings);
		const struct selfmon_event_list *list = parse_list(text, 0);

		assert_int_equal(selfmon_event_list_size(list), count);
		for (size_t i = 0; i < count; i++) {
			const struct selfmon_event *event = selfmon_event_list_at(list, i);

			if (event->attrs->type != meanings[i].type ||
			    event->attrs->config != meanings[i].config ||
			    event->group != meanings[i].group ||
			    event->modes != (meanings[i].modes ? meanings[i].modes : USER))
				fail_msg("event %zu of \"%s\" is misread", i, text);
		}
	}
}

static void damage(char *text, size_t size)
{
	static const char *const pieces[] = {
		",",    "{",       "}",     "/",    ":",  "=",  "'",
		"*",    " ",       "\n",    "\xff", "..", "::", "%n",
		"mem:", "sched:*", "name=", "tsc",  "cs", "0x", "99999999999999999999"
	};
	const char *piece = below(3) ? pieces[below(SMI_LENGTH(pieces))] : "";
	size_t at = below(strlen(text) + 1);
	char *tail = strdup(text + at + strnlen(text + at, below(4)));

	assert_non_null(tail);
	snprintf(text + at, size - at, "%s%s", piece, tail);
	free(tail);
}

TEST(damaged_lists_parse_soundly_or_fail_with_a_sentence)
{
	struct meaning meanings[SELFMON_MAX_EVENTS];
	char text[2048];

	for (int round = start(1500); round--;) {
		const char *broken;

		write_list(text, sizeof(text), meanings);
		for (unsigned times = 1 + below(3); times--;)
			damage(text, sizeof(text));
		broken = broken_by_text(text, below(8));
		if (broken)
			fail_msg("\"%s\": %s", text, broken);
	}
}

static int parse_listed(const struct selfmon_event_name *event, void *count)
{
	assert_int_equal(selfmon_event_list_size(parse_list(event->name, SELFMON_PARSE_KEEP)), 1);
	++*(int *)count;
	return 0;
}

TEST(every_listed_name_parses)
{
	int count = 0;

	replay_intel_hybrid();
	replay_tracefs();
	assert_ok(selfmon_event_for_each(SELFMON_SOURCE_ALL & ~SELFMON_SOURCE_VENDOR, parse_listed,
					 &count));
	assert_int_equal(count, 54 + 11 + 6);
}
