#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The screen of selfmon top, in a tmux server of the test's own.
# shellcheck source=tests/top/common.sh
. "$SELFMON_TEST_SRCDIR/tests/top/common.sh"

command -v tmux >/dev/null || { echo "skipped: tmux is not installed" && exit 77; }
trap 'term kill-server 2>/dev/null || true; stop_server; rm -rf "$scratch"' EXIT

term() {
	tmux -u -f /dev/null -S "$scratch/socket" "$@"
}

# The lines of the screen are joined by "|", so that a pattern can span them.
on_screen() {
	term capture-pane -p >screen
	tr '\n' '|' <screen | grep -Eq -e "$1"
}

shows() {
	eventually on_screen "$1" || { cat screen && fail "the screen lacks /$1/"; }
}

# Runs top in a new window, which then says how it ended.
start_top() {
	term new-window bash "$PWD/wrapper" "$(command -v selfmon)" top "$server" -d 0.2
	shows 'Region .*q quit'
}

cat >wrapper <<'END'
before=$(stty -g)
trap : INT
bash -c 'echo $$ >top.pid && exec "$@"' - "$@"
status=$?
[[ $(stty -g) == "$before" ]] && echo "status $status, restored"
exec sleep 300
END

start_server 30
term new-session -d -x 120 -y 20 sleep 300
term set-option -g default-size 120x20
start_top
shows '\[Time %\].*page-faults[^|]*\|request [^|]*\|  reply '
shows 'Rows 1 to [0-9]+ of 33.*extra \\x1b\[2J'
term send-keys '<'
shows '\[Calls/s\][^|]*\|request [^|]*\|  lookup '
term send-keys f
shows '\[Calls/s\][^|]*\|lookup .*f tree'
term send-keys Down Down
shows 'Rows 3 to'
term send-keys NPage NPage NPage
shows 'to 33 of 33'

term resize-window -x 50 -y 45
shows '^selfmon[^|]*\|\|Region [^|]{1,43}\|lookup ([^|]{0,50}\|){41}q quit[^|]*\|$'
term send-keys Left
shows 'Region [^|]*\[page-faults\]'
term send-keys q
shows '^status 0, restored'

start_top
term send-keys C-c
shows '^[|^C]*status 130, restored'
start_top
kill -TERM "$(<top.pid)"
shows 'status 143, restored'
! grep -q Region screen || fail "the signal left the screen behind"

start_top
stop_server
shows 'process [0-9]+ has ended\|status 0, restored'
