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

/* A result with one region of this name. */
static inline struct selfmon_result *test_named(const char *name)
{
	struct selfmon_result *result = fixture_new(0, "node");

	fixture_region(result, &result->tree, SELFMON_NO_PARENT, name, 10, 1000);
	return result;
}

#endif
