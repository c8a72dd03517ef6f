#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Runs the test of the writers and the reader under a locale with a decimal comma.
# shellcheck source=tests/write/common.sh
. "$SELFMON_TEST_SRCDIR/tests/write/common.sh"

localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 || skip "cannot build a German locale (Debian: locales)"
# glibc never frees its copy of LOCPATH.
LOCPATH=$scratch ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 \
	"$SELFMON_TEST_BUILDDIR/tests/test-report" save_ignores_the_locale 2>&1 | tee log
grep -q 'OK \] save_ignores_the_locale' log
