/* SPDX-License-Identifier: MIT */
/* Assertions that the tests of the reports share. */
#ifndef TESTS_RESULT_CHECKS_H
#define TESTS_RESULT_CHECKS_H

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "fixture.h"
#include "tests/support/test.h"

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) < 1e-9)
#define assert_lacks(text, part) assert_null(strstr(text, part))

/* A path in the test's directory. The last few stay valid. */
static inline const char *test_path(const char *name)
{
	static char paths[8][512];
	static size_t next;
	char *path = paths[next++ % SMI_LENGTH(paths)];

	snprintf(path, sizeof(*paths), "%s/%s", test_directory(), name);
	return path;
}

/* The start of a file, as a string to free. */
static inline char *test_read(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t size = 0;

	assert_non_null(file);
	assert_true(getdelim(&text, &size, '\0', file) > 0);
	fclose(file);
	return text;
}

/* Asserts that a text has each of the parts, and frees it. */
static inline void expect_all(char *text, const char *const *parts)
{
	assert_non_null(text);
	for (; *parts; parts++)
		assert_contains(text, *parts);
	free(text);
}

#define EXPECT(text, ...) expect_all(text, (const char *const[]){ __VA_ARGS__, NULL })

/* Returns what loading a result's JSON gives. */
static inline struct selfmon_result *test_reload(const struct selfmon_result *result)
{
	char *text = TEXT_OF(result, JSON);
	struct selfmon_result *copy;

	assert_non_null(text);
	assert_ok(selfmon_report_parse(&copy, text, strlen(text), "x.json"));
	free(text);
	return copy;
}

/* Returns the region of a path such as "a/b", which has to exist. */
static inline struct selfmon_result_region *test_region(const struct selfmon_result_tree *tree,
							const char *path)
{
	size_t at = SELFMON_NO_PARENT;

	for (size_t i = 0; *path && i < tree->count; i++) {
		size_t length = strcspn(path, "/");

		if (tree->regions[i].parent != at || strlen(tree->regions[i].name) != length ||
		    strncmp(tree->regions[i].name, path, length) != 0)
			continue;
		at = i;
		path += length + (path[length] == '/');
	}
	assert_string_equal(path, "");
	return &tree->regions[at];
}

/* A result with one region of this name. */
static inline struct selfmon_result *test_named(const char *name)
{
	struct selfmon_result *result = fixture_new(0, "node");

	fixture_region(result, &result->tree, SELFMON_NO_PARENT, name, 10, 1000);
	return result;
}

#endif
