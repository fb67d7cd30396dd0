#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# Check the answers of every suite in the running kernel, as KTAP.
#
# KBENCH_BASELINE  result files to judge the times against; by default
#                  baseline.json beside this script, if there is one
# KBENCH_ARGS      what to run in place of every suite
# KBENCH_FORMAT    another of the tool's formats, such as lava

here=$(dirname "$0")
kbench=$here/kbench
format=${KBENCH_FORMAT:-ktap}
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

side=kernel
if [ -n "$baseline" ]; then
	set -- --baseline "$baseline"
	args=all
	! "$kbench" report --format csv -- "$baseline" 2>/dev/null | grep -q '^[^,]*,user,' ||
		side=both
else
	set --
	# Only the answers count, so there is no quiet to wait for.
	args='all -f all --gate off --max-time 100'
fi
# The arguments are words by design.
# shellcheck disable=SC2086
"$kbench" ${KBENCH_ARGS:-$args} --side "$side" --format "$format" "$@"
status=$?

# Runners read 4 as a skip, and newer ones read 2 as an expected failure.
case $status in
2)	[ "$format" != ktap ] ||
		printf 'KTAP version 1\n1..1\n# a bad argument or baseline\nnot ok 1 kbench\n'
	status=1 ;;
4)	[ -z "$baseline" ] || status=1 ;;
esac
exit $status
