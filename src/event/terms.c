/* SPDX-License-Identifier: MIT */
/* The key=value terms between slashes, and the format files that place them in an attribute. */
#include <errno.h>
#include <string.h>

#include "event/nearest.h"
#include "event/spec.h"

/* The terms that any event takes. Those from "name" on do not change the attribute. */
enum common_term {
	CONFIG,
	CONFIG1,
	CONFIG2,
	PERIOD,
	FREQ,
	NAME,
	METRIC_ID,
	PERCORE,
	NOT_COMMON
};

static const char *const common_terms[] = { "config", "config1", "config2",   "period",
					    "freq",   "name",    "metric-id", "percore" };

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || text[0] != '\'' || text[length - 1] != '\'')
		return text;
	text[length - 1] = '\0';
	return smi_trim(text + 1);
}

static char *cut_term(char **rest)
{
	char *term = *rest, *end = term;

	for (bool quoted = false; *end && (quoted || *end != ','); end++)
		quoted ^= *end == '\'';
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return term;
}

int smi_terms_split(const struct smi_spec *spec, char *text, struct smi_terms *terms)
{
	terms->count = 0;
	for (char *rest = *smi_trim(text) ? text : NULL; rest;) {
		char *value = cut_term(&rest);
		struct smi_term term = { .key = smi_trim(strsep(&value, "=")) };

		term.value = value ? unquote(smi_trim(value)) : NULL;
		if (!*term.key)
			return smi_spec_fail(spec, EINVAL, "a term is empty");
		if (term.value && !*term.value)
			return smi_spec_fail(spec, EINVAL, "the term \"%s\" lacks its value",
					     term.key);
		if (terms->count == SMI_MAX_TERMS)
			return smi_spec_fail(spec, E2BIG, "too many terms: the limit is %d",
					     SMI_MAX_TERMS);
		terms->at[terms->count++] = term;
	}
	return 0;
}

static enum common_term find_common(const char *key)
{
	enum common_term term = CONFIG;

	while (term < NOT_COMMON && strcasecmp(key, common_terms[term]) != 0)
		term++;
	return term;
}

static __u64 *common_field(enum common_term term, struct perf_event_attr *attr)
{
	__u64 *const fields[] = { &attr->config, &attr->config1, &attr->config2,
				  &attr->sample_period, &attr->sample_freq };

	return fields[term];
}

/*
 * A format reads "config:0-7,32-35": a field, and the bits of it that take the value, lowest first.
 */
static __u64 *parse_format(char *format, struct perf_event_attr *attr, uint64_t *mask)
{
	enum common_term field = find_common(strsep(&format, ":"));
	const char *ranges = format;
	uint64_t first, last;

	*mask = 0;
	if (!ranges || field > CONFIG2)
		return NULL;
	while (smi_take_range(&ranges, &first, &last) && last < 64)
		*mask |= (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
	return *mask && !*ranges && last < 64 ? common_field(field, attr) : NULL;
}

static int deposit(const struct smi_spec *spec, const char *key, char *format, uint64_t value,
		   struct perf_event_attr *attr)
{
	uint64_t mask, most;
	__u64 *field = parse_format(format, attr, &mask);

	if (!field)
		return smi_spec_fail(spec, EOPNOTSUPP,
				     "sysfs puts \"%s\" in bits that selfmon cannot set", key);
	most = UINT64_MAX >> (64 - __builtin_popcountll(mask));
	if (value > most)
		return smi_spec_fail(spec, EINVAL,
				     "the value of \"%s\" is too big: the most is 0x%llx", key,
				     (unsigned long long)most);
	if (field == &attr->config &&
	    (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE))
		return smi_spec_fail(spec, EINVAL,
				     "a generic event has no room for \"%s\"; write the PMU's own "
				     "event in its place",
				     key);
	*field &= ~mask;
	SMI_FOR_EACH_BIT(bit, mask) {
		*field |= (value & 1) << bit;
		value >>= 1;
	}
	return 0;
}

static int fail_unknown_term(const struct smi_spec *spec, const struct smi_pmu *pmu,
			     const struct smi_term *term)
{
	struct smi_nearest nearest = { .wanted = term->key };

	for (size_t i = 0; i < SMI_LENGTH(common_terms); i++)
		smi_nearest_offer(&nearest, common_terms[i]);
	if (!pmu)
		return smi_spec_fail(spec, EINVAL, "this event has no term \"%s\"%s", term->key,
				     nearest.hint);
	smi_nearest_offer_files(&nearest, pmu->name, "format");
	if (!term->value)
		smi_nearest_offer_files(&nearest, pmu->name, "events");
	return smi_spec_fail(spec, EINVAL, "the PMU %s has no %s \"%s\"%s", pmu->name,
			     term->value ? "term" : "event or term", term->key, nearest.hint);
}

static int read_format(const struct smi_pmu *pmu, const char *key, char *format, size_t size)
{
	char file[NAME_MAX + 1];
	int error = pmu ? smi_entry_find(file, key, SMI_PMUS "/%s/format", pmu->name) : -ENOENT;

	if (!error)
		error = (int)smi_sysfs_read(format, size, SMI_PMUS "/%s/format/%s", pmu->name,
					    file);
	return error < 0 ? error : 0;
}

/*
 * Returns 1 for a common term or a field of the PMU, 0 for any other word, or a negative errno for
 * a shortage.
 */
int smi_term_is_setting(const struct smi_pmu *pmu, const char *key)
{
	char format[256];
	int error =
		find_common(key) == NOT_COMMON ? read_format(pmu, key, format, sizeof(format)) : 0;

	return smi_is_shortage(error) ? error : !error;
}

int smi_term_apply(const struct smi_spec *spec, const struct smi_pmu *pmu,
		   const struct smi_term *term, struct perf_event_attr *attr)
{
	enum common_term common = find_common(term->key);
	char format[256];
	uint64_t value = 1;
	int error = common == NOT_COMMON ? read_format(pmu, term->key, format, sizeof(format)) : 0;

	if (error)
		return smi_is_shortage(error) ? smi_spec_fail_to_read(spec, error)
					      : fail_unknown_term(spec, pmu, term);
	if (common >= NAME && common != NOT_COMMON)
		return 0;
	if (term->value && !smi_parse_number(term->value, 10, &value))
		return smi_spec_fail(
			spec, EINVAL,
			"the value of \"%s\" is not a 64-bit number in decimal, or in hex after 0x",
			term->key);
	if (common == NOT_COMMON)
		return deposit(spec, term->key, format, value, attr);
	*common_field(common, attr) = value;
	if (common >= PERIOD)
		attr->freq = common == FREQ;
	return 0;
}

int smi_terms_apply(const struct smi_spec *spec, const struct smi_pmu *pmu,
		    struct perf_event_attr *attr)
{
	int error = 0;

	for (unsigned i = 0; i < spec->terms.count && !error; i++)
		error = smi_term_apply(spec, pmu, &spec->terms.at[i], attr);
	return error;
}
