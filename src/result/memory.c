/* SPDX-License-Identifier: MIT */
/* The memory of a result, which is an arena that also holds the result itself. */
#include "base/error.h"
#include "result/model.h"

struct owner {
	struct selfmon_result result;
	struct smi_arena arena;
};

int selfmon_result_new(struct selfmon_result **out)
{
	struct smi_arena arena = { 0 };
	struct owner *owner = smi_arena_alloc(&arena, 1, sizeof(*owner));

	*out = (struct selfmon_result *)owner;
	if (!owner)
		return smi_fail_in(-ENOMEM, "cannot make a result");
	owner->arena = arena;
	return 0;
}

struct smi_arena *smi_result_arena(const struct selfmon_result *result)
{
	return &((struct owner *)(uintptr_t)result)->arena;
}

void selfmon_result_free(struct selfmon_result *result)
{
	if (result)
		smi_arena_free(smi_result_arena(result));
}

int smi_result_check(const struct selfmon_result *result)
{
	return smi_result_arena(result)->failed
		       ? smi_fail_static(ENOMEM, "the result is incomplete: out of memory")
		       : 0;
}

void *smi_result_fail(struct selfmon_result *result)
{
	smi_result_arena(result)->failed = true;
	smi_result_check(result);
	return NULL;
}

void *selfmon_result_alloc(struct selfmon_result *result, size_t count, size_t size)
{
	return smi_arena_alloc(smi_result_arena(result), count, size);
}

void *selfmon_result_append(struct selfmon_result *result, void *array, size_t *count, size_t size)
{
	return smi_arena_append(smi_result_arena(result), array, count, size);
}

const char *selfmon_result_copy(struct selfmon_result *result, const char *text)
{
	return smi_arena_copy(smi_result_arena(result), text);
}

const char *selfmon_result_printf(struct selfmon_result *result, const char *format, ...)
{
	va_list arguments;
	const char *text;

	va_start(arguments, format);
	text = smi_arena_vprintf(smi_result_arena(result), format, arguments);
	va_end(arguments);
	return text;
}
