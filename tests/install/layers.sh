#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Checks the rules of docs/architecture.md on how the folders of src/ may use each other.
set -euo pipefail
export LC_ALL=C
cd "$SELFMON_TEST_SRCDIR/src"
status=0

complain() {
	! sed "s|^|$1: |" | grep .
}

# A folder includes only folders before it here, and each through its one header.
allowed='base/[a-z]*|arch/[a-z]*'
for folder in base event counter result write load compare region harness gbench machine sample hook libperf cli; do
	grep -roP '#include "\K[^"]*(?=\.h")' "$folder" | { grep -vE ":($folder/.*|$allowed)\$" || true; } |
		complain "includes what it may not" || status=1
	allowed+="|$folder/$folder"
done

grep -rhoP '^(struct|enum|union) \Ksmi_\w+(?= \{)' . | sort | uniq -d |
	complain "two types have one name" || status=1
grep -rhoP --include='*.h' '^(static inline|SMI_ALWAYS_INLINE) .*?\Ksmi_\w+(?=\()' . | sort | uniq -d |
	complain "two functions have one name" || status=1

# tsort fails if the files of src/event call each other in a circle.
cd "$SELFMON_TEST_BUILDDIR/src/event"
objects=(.libs/*.o)
[[ -e ${objects[0]} ]] || objects=(*.o)
nm -AgP "${objects[@]}" | awk '$3 ~ /^[Uwv]$/ { users[$2] = users[$2] " " $1; next } { home[$2] = $1 }
	END { for (name in home) for (i = split(users[name], list); i; i--) print list[i], home[name] }' |
	tsort >/dev/null || status=1
exit $status
