#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs types.c with each compiler, language and level of optimisation, on both architectures.
# shellcheck source=tests/harness/common.sh
. "$SELFMON_TEST_SRCDIR/tests/harness/common.sh"

if [[ ${CFLAGS-}${CPPFLAGS-} =~ -fsanitize|GENERIC_BACKEND || $CC == *musl* ]]; then
	echo 'skipped: it chooses its own compilers, so the usual build covers it'
	exit 77
fi

# try MACHINE LEVEL COMPILER...
try() {
	local run=()

	[[ $1 == "$(uname -m)" ]] || run=("qemu-$1" -L "/usr/$1-linux-gnu")
	if ! hash "$3" "$1-linux-gnu-g++" "${run[@]:0:1}" 2>/dev/null; then
		[[ $2 != -O0 ]] || echo "skipped: ${*:3}, for lack of a compiler or of qemu-user"
		return
	fi
	"${@:3}" "$2" -Wall -Wextra -Werror -Wno-psabi -I"$SELFMON_TEST_SRCDIR/include" \
		"$SELFMON_TEST_SRCDIR/tests/harness/types.c" -o types
	"${run[@]}" ./types || { echo "FAILED: ${*:2}" && exit 1; }
}

for machine in x86_64 aarch64; do
	for level in -O0 -O1 -O2 -O3 -Os -Og; do
		try $machine $level $machine-linux-gnu-gcc -std=c11
		try $machine $level $machine-linux-gnu-g++ -x c++ -std=c++17
		try $machine $level clang --target=$machine-linux-gnu -std=c11
		try $machine $level clang++ --target=$machine-linux-gnu -x c++ -std=c++17
	done
done
if grep -qw avx /proc/cpuinfo; then
	try x86_64 -O2 gcc -mavx
	try x86_64 -O2 clang++ -x c++ -mavx
fi
