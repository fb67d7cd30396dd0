#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Check the answers of every suite in the running kernel, as KTAP.
#
# KBENCH_BASELINE  result files to judge the times against; by default
#                  baseline.json beside this script, if there is one
# KBENCH_ARGS      what to run in place of every suite

here=$(dirname "$0")
kbench=$here/kbench
baseline=${KBENCH_BASELINE-}
[ -n "$baseline" ] || [ ! -e "$here/baseline.json" ] || baseline=$here/baseline.json

skip()
{
	printf 'KTAP version 1\n1..1\n# %s\nok 1 kbench # SKIP\n' "$1"
	exit 4
}

[ -x "$kbench" ] || kbench=$(command -v kbench) || skip "the tool is not installed"
[ "$(id -u)" -eq 0 ] || skip "it needs root"

if [ ! -e /sys/module/kbench ]; then
	why=$(insmod "$here/kbench.ko" 2>&1) || modprobe kbench 2>/dev/null ||
		skip "cannot load the module: $(echo "$why" | head -n 1)"
	trap 'rmmod kbench' EXIT
	trap 'exit 1' INT TERM
fi

# With no baseline only the answers count, so there is no quiet to wait for.
if [ -n "$baseline" ]; then
	set -- --baseline "$baseline"
	args=${KBENCH_ARGS:-all}
else
	set -- --gate off
	args=${KBENCH_ARGS:-all -f all --max-time 100}
fi
# The arguments are words by design. A baseline may also hold the user side.
# shellcheck disable=SC2086
if grep -rqs '"side": *"user"' "$baseline"; then
	"$kbench" $args --side both --format ktap "$@"
else
	"$kbench" $args --side kernel --format ktap "$@"
fi
