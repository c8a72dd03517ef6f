# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"
# shellcheck disable=SC2034
read -ra cc <<<"${CC:-cc}"

skip() {
	echo "skipped: $*"
	exit 77
}

[[ ${CFLAGS-} != *-fsanitize* ]] || skip "a sanitizer's own calls do not keep the registers"
