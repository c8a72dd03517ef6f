# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Gives a test a directory of its own, with sample.json and hostile.json in it.
set -euo pipefail

here=$SELFMON_TEST_SRCDIR/tests/write
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

selfmon() {
	"$SELFMON_TEST_BUILDDIR/tests/selfmon" "$@"
}

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "skipped: $*"
	exit 77
}

cp "$here/../load/format-1.json" sample.json
# Markup, quotes, control characters and the names of JavaScript's own properties, in every place.
attack='<\/script><img src=x onerror=window.hit=1><!-- \\" \\\\ \\n \\u001b[2J \\u202e 日本'
for name in probe memcpy worker node1 stray sum.16384 L2 join converged 'xz -9 data'; do
	echo "s/\"$name\"/\"$name $attack\"/g"
done >hostile.sed
sed -f hostile.sed -e 's/"page-faults"/"__proto__"/g; s/"hash"/"constructor"/g' -e 's/"family":"sum"/"family":"__proto__"/' \
	sample.json >hostile.json
