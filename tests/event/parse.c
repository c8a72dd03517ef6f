/* SPDX-License-Identifier: MIT */
#include "tests/event/fixture.h"

TEST(lists_keep_order_names_and_groups)
{
	static const char *const names[] = { "cs",  "faults:k",   "Cycles",
					     "r11", "task-clock", "dummy" };
	static const unsigned groups[] = { 0, 1, 1, 0, 2, 0 };
	const struct selfmon_event_list *list;

	replay_empty();
	list = parse_list(" cs , { faults:k, Cycles }:uD,r11,\tclocks{task-clock},{dummy}:W\r\n",
			  0);
	assert_int_equal(selfmon_event_list_size(list), 6);
	for (size_t i = 0; i < 6; i++) {
		assert_string_equal(selfmon_event_list_at(list, i)->name, names[i]);
		assert_int_equal(selfmon_event_list_at(list, i)->group, groups[i]);
		assert_int_equal(selfmon_event_list_at(list, i)->attrs->pinned, i == 1);
	}
	assert_int_equal(selfmon_event_list_at(list, 1)->modes, BOTH);
	assert_int_equal(selfmon_event_list_at(list, 2)->modes, USER);
	assert_null(selfmon_event_list_at(list, 6));
}

TEST(pasted_blanks_are_spaces)
{
	assert_string_equal(parse_one("\xef\xbb\xbf"
				      "cs\xc2\xa0")
				    ->name,
			    "cs");
}

TEST(name_terms_may_be_quoted)
{
	assert_string_equal(parse_one("faults/name=touched/u")->name, "touched");
	assert_string_equal(parse_one("{faults/ name = 'a,b/{c}' /}")->name, "a,b/{c}");
	assert_refused("faults/name/", EINVAL, "needs a value");
	assert_refused("faults/name='a/", EINVAL, "closing quote");
}

TEST(bad_syntax_is_named)
{
	assert_refused("", EINVAL, "is empty");
	assert_refused("cs,,faults", EINVAL, "event 2 of the list is empty");
	assert_refused("cs,", EINVAL, "event 2 of the list is empty");
	assert_refused("{}", EINVAL, "is empty");
	assert_refused("{cs,faults", EINVAL, "closing \"}\"");
	assert_refused("{cs,{faults}}", EINVAL, "another group");
	assert_refused("cs}", EINVAL, "stray \"}\"");
	assert_refused("{cs}{faults}", EINVAL, "not a modifier");
	assert_refused("cpu/event=1", EINVAL, "closing \"/\"");
	assert_refused(":u", EINVAL, "start with a name");
	assert_refused("cs\x1b[2J", EINVAL, "byte 3 of the list is 0x1b");
	assert_refused("page\xe2\x80\x93"
		       "faults",
		       EINVAL, "byte 5 of the list is 0xe2");
	assert_refused(NULL, EINVAL, "NULL");
}

static const char *repeat(const char *start, const char *part, size_t times, const char *end)
{
	static char text[2 * SELFMON_MAX_EVENT_TEXT];
	char *at = stpcpy(text, start);

	while (times--)
		at = stpcpy(at, part);
	stpcpy(at, end);
	return text;
}

TEST(limits_are_exact)
{
	parse_list(repeat("cs", ",cs", SELFMON_MAX_EVENTS - 1, ""), 0);
	assert_refused(repeat("cs", ",cs", SELFMON_MAX_EVENTS, ""), E2BIG, "at most 64");
	parse_one(repeat("cs", " ", SELFMON_MAX_EVENT_TEXT - 2, ""));
	assert_refused(repeat("cs", " ", SELFMON_MAX_EVENT_TEXT - 1, ""), E2BIG, "8192 bytes");
	parse_one(repeat("cs:", "u", SELFMON_MAX_EVENT_NAME - 3, ""));
	assert_refused(repeat("cs:", "u", SELFMON_MAX_EVENT_NAME - 2, ""), E2BIG, "511 bytes");
	assert_refused(repeat("cs/name=a", ",name=a", 32, "/"), E2BIG, "too many terms");
}

TEST(a_misspelling_gets_the_nearest_name)
{
	replay_amd();
	replay_tracefs();
	assert_refused("cycels", EINVAL, "did you mean \"cycles\"?");
	assert_refused("cs,Instrutcions:u", EINVAL, "did you mean \"instructions\"?");
	assert_refused("page_faults", EINVAL, "did you mean \"page-faults\"?");
	assert_refused("L1-dcache-lod-misses", EINVAL, "did you mean \"L1-dcache-load-misses\"?");
	assert_refused("sched:sched_swich", EINVAL, "did you mean \"sched:sched_switch\"?");
	assert_refused("sched_switch", EINVAL, "did you mean \"sched:sched_switch\"?");
	assert_refused("mrs/tsc/", EINVAL, "did you mean \"msr\"?");
	assert_refused("msr/aprf/", EINVAL, "did you mean \"aperf\"?");
	assert_refused("cpu/event=1,umsak=2/", EINVAL, "did you mean \"umask\"?");
	assert_refused("qqqqqqqqqq", EINVAL, "`selfmon list` shows");
}

TEST(an_attribute_is_copied_to_older_and_newer_structs)
{
	const struct selfmon_event *event = parse_one("mem:0x1000/8");
	struct {
		struct perf_event_attr attr;
		uint64_t future;
	} newer = { .future = 1 };

	assert_ok(selfmon_event_attr(event, 0, &newer.attr, sizeof(newer)));
	assert_true(newer.attr.bp_addr == 0x1000 && !newer.future);
	assert_int_equal(newer.attr.size, sizeof(newer));
	assert_ok(selfmon_event_attr(event, 0, &newer.attr, PERF_ATTR_SIZE_VER1));
	/* The first version ends before bp_len. */
	assert_int_equal(selfmon_event_attr(event, 0, &newer.attr, PERF_ATTR_SIZE_VER0), -E2BIG);
	assert_int_equal(selfmon_event_attr(event, 1, &newer.attr, sizeof(newer)), -EINVAL);
}

TEST(keep_holds_only_names_that_are_valid)
{
	const struct selfmon_event_list *list;
	struct selfmon_event_list *none;
	const struct selfmon_event *event;

	replay_vm();
	list = parse_list("cs,{cpu/event=1,name=one/,sched:sched_switch}", SELFMON_PARSE_KEEP);
	event = selfmon_event_list_at(list, 1);
	assert_string_equal(event->name, "one");
	assert_int_equal(event->attr_count, 0);
	assert_int_equal(event->group, 1);
	assert_int_equal(event->status, SELFMON_UNSUPPORTED);
	assert_contains(event->reason, "no PMU");
	assert_int_equal(selfmon_event_probe(selfmon_event_list_at(list, 2)), SELFMON_UNSUPPORTED);
	assert_contains(selfmon_last_error(), "mount -t tracefs");
	assert_int_equal(selfmon_event_list_parse(&none, "cycels", SELFMON_PARSE_KEEP), -EINVAL);
}
