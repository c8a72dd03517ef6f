/* SPDX-License-Identifier: MIT */
/* mem:ADDRESS[/LENGTH][:ACCESS][:MODIFIERS] counts accesses with a debug register. */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <string.h>

#include "event/names.h"

/* Returns 0 if the text is not a set of the letters r, w and x. */
static uint32_t parse_access(const char *text)
{
	uint32_t access = 0;

	if (text[strspn(text, "rwxRWX")])
		return 0;
	if (strpbrk(text, "rR"))
		access |= HW_BREAKPOINT_R;
	if (strpbrk(text, "wW"))
		access |= HW_BREAKPOINT_W;
	if (strpbrk(text, "xX"))
		access |= HW_BREAKPOINT_X;
	return access;
}

static int parse_place(const struct smi_spec *spec, char *text, struct perf_event_attr *attr)
{
	uint64_t address,
		length = attr->bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;

	if (!smi_parse_number(strsep(&text, "/"), 10, &address))
		return smi_spec_fail(spec, EINVAL,
				     "a breakpoint needs an address, as in mem:0x601040/8:w");
	if (text && (!smi_parse_number(text, 10, &length) || !length))
		return smi_spec_fail(
			spec, EINVAL,
			"the length of a breakpoint is a number of bytes, such as 1, 2, 4 or 8");
	attr->bp_addr = address;
	attr->bp_len = length;
	return 0;
}

int smi_resolve_breakpoint(struct smi_spec *spec)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_RW };
	char copy[SMI_NAME_SIZE], *rest = copy, *place;
	const char *modifiers = strchrnul(spec->head + strlen("mem:"), ':');
	uint32_t access;
	int error;

	snprintf(copy, sizeof(copy), "%s", spec->head + strlen("mem:"));
	place = strsep(&rest, ":");
	access = rest ? parse_access(strsep(&rest, ":")) : 0;
	if (access) {
		attr.bp_type = access;
		modifiers = strchrnul(modifiers + 1, ':');
	}
	if (access & HW_BREAKPOINT_X && access != HW_BREAKPOINT_X)
		return smi_spec_fail(spec, EINVAL,
				     "a breakpoint watches either execution (x) or data (r, w)");
	error = parse_place(spec, place, &attr);
	if (!error)
		error = smi_modifiers_add(spec, modifiers);
	return error ? error : smi_generic_emit(spec, &attr);
}
