/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <string.h>

#include "event/spec.h"

/* Either case will do, except that perf gives h and H, and p and P, different meanings. */
static const char letters[] = "uUkKhHgGiIpPdDeEwWsSbB: ";

bool smi_is_modifiers(const char *text)
{
	return !text[strspn(text, letters)];
}

static bool has(const char *text, const char *spellings)
{
	return strpbrk(text, spellings) != NULL;
}

/* P, S and b choose how perf takes samples or shares counters, and change no count. */
int smi_modifiers_add(struct smi_spec *spec, const char *text)
{
	struct smi_modifiers *modifiers = &spec->modifiers;

	if (!smi_is_modifiers(text))
		return smi_spec_fail(spec, EINVAL,
				     "\"%c\" is not a modifier; they are u, k, h, G, H, I, p, P, "
				     "D, e, W, S and b",
				     text[strspn(text, letters)]);
	modifiers->user |= has(text, "uU");
	modifiers->kernel |= has(text, "kK");
	modifiers->hypervisor |= has(text, "h");
	modifiers->host |= has(text, "H");
	modifiers->guest |= has(text, "gG");
	modifiers->not_idle |= has(text, "iI");
	modifiers->pinned |= has(text, "dD");
	modifiers->exclusive |= has(text, "eE");
	modifiers->weak |= has(text, "wW");
	for (; *text; text++)
		modifiers->precise += *text == 'p';
	if (modifiers->precise > 3)
		return smi_spec_fail(spec, EINVAL,
				     "the modifier p can be given three times at most");
	return 0;
}

void smi_modifiers_apply(const struct smi_modifiers *modifiers, unsigned flags,
			 struct perf_event_attr *attr)
{
	if (modifiers->user || modifiers->kernel || modifiers->hypervisor) {
		attr->exclude_user = !modifiers->user;
		attr->exclude_kernel = !modifiers->kernel;
		attr->exclude_hv = !modifiers->hypervisor;
	} else if (!(flags & SELFMON_PARSE_KERNEL)) {
		attr->exclude_kernel = attr->exclude_hv = 1;
	}
	/* Precise sampling cannot follow a CPU into a guest. */
	attr->exclude_guest = !modifiers->guest && (modifiers->host || modifiers->precise);
	attr->exclude_host = modifiers->guest && !modifiers->host;
	attr->exclude_idle = modifiers->not_idle;
	attr->precise_ip = modifiers->precise & 3;
	attr->pinned = modifiers->pinned;
	attr->exclusive = modifiers->exclusive;
}
