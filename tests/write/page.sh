#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Opens the HTML page in headless Chromium, where page.js uses it and checks what it sees.
# shellcheck source=tests/write/common.sh
. "$SELFMON_TEST_SRCDIR/tests/write/common.sh"

command -v chromium >/dev/null || skip "chromium is not installed"
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
	--disable-component-update --disable-sync --enable-logging=stderr)
((EUID)) || flags+=(--no-sandbox)

# check NAME WIDTH FILE...
check() {
	{
		selfmon report -f html "${@:3}"
		printf '<script>\nconst testCase = "%s";\n%s\n</script>\n' "$1" "$(cat "$here/page.js")"
	} >"$1.html"
	HOME=$scratch timeout 120 chromium "${flags[@]}" --user-data-dir="$scratch/$1" \
		--window-size="$2,900" --dump-dom "file://$scratch/$1.html" >"$1.dom" 2>"$1.log" || {
		if ((EUID)) && grep -qi sandbox "$1.log"; then
			skip "Chromium's sandbox is not available to this user"
		fi
		fail "$(cat "$1.log")"
	}
	! grep CONSOLE "$1.log" || fail "$1: the page logged an error"
	grep -q '<body data-passed="yes">' "$1.dom" || fail "$1: the checks did not finish"
}

check sample 1400 sample.json
check team 1400 "$here/team.json"
check hostile 500 hostile.json
sed 's/"rank":0/"rank":1/; s/node1/node2/g' sample.json >other.json
check merged 800 sample.json other.json
