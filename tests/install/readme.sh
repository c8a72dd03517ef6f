#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Compiles and runs the README's two programs, and checks that the documents' links lead somewhere.
set -euo pipefail
top=$SELFMON_TEST_SRCDIR
build=$SELFMON_TEST_BUILDDIR
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

awk '/^```c$/ { file = ++n ".c"; next } /^```/ { file = "" } file { print >file }' "$top/README.md"
read -ra compile <<<"$CC ${CPPFLAGS-} ${CFLAGS-} ${LDFLAGS-}"
for program in 1 2; do
	"$build/libtool" --quiet --tag=CC --mode=link "${compile[@]}" -I"$top/include" "$program.c" \
		"$build"/libselfmon{-bench,,-core}.la -no-install -o "$program"
done

# The first keeps its memory, as that is what makes the page faults.
ASAN_OPTIONS=detect_leaks=0 ./1 2>regions
grep -E '^fill +1,000 ' regions
status=0
./2 --compare whole,real >verdict || status=$?
((status < 2))
grep -E '^whole -> real +wall-time .*(better|same|worse)' verdict

for page in "$top"/README.md "$top"/docs/*.md; do
	while read -r link; do
		[[ -e ${page%/*}/$link ]] || { echo "$page links to $link, which is missing" && exit 1; }
	done < <(grep -oP '\]\(\K[^):#]+(?=[)#])' "$page")
done
