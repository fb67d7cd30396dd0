# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Shared by the scripts that set up and boot guests.

vm_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
# shellcheck disable=SC2034
top=${vm_dir%/user/libexec/vm}
cache=${KBENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kbench}

# A calling make's flags are meant for kbench, not for guests.
unset MAKEFLAGS MAKELEVEL MFLAGS KDIR

say()
{
	echo "${0##*/}: $*" >&2
}

# die STATUS MESSAGE
die()
{
	say "${@:2}"
	exit "$1"
}

# Run a command, and show its output only if it fails.
quietly()
{
	local output

	output=$("$@" 2>&1) && return
	tail -n 40 <<<"$output" >&2
	return 1
}

# Install those of the named Debian packages that are missing.
need()
{
	local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)

	if ! command -v dpkg-query >/dev/null; then
		say "not Debian: assuming that these are installed: $*"
		return
	fi
	for package; do
		dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null |
			grep -q 'ok installed' || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	((EUID == 0)) || as_root=(sudo "${as_root[@]}")
	say "installing ${missing[*]}"
	quietly "${as_root[@]}" apt-get update || true
	quietly "${as_root[@]}" apt-get install -y --no-install-recommends \
		"${missing[@]}" || die 1 "cannot install ${missing[*]}"
}

# apt_for ARCH PROGRAM ARGS: apt with package lists of our own, so that it
# needs no root and adds no architecture to the machine.
apt_for()
{
	local state=$cache/apt/$1

	mkdir -p "$state/partial"
	"$2" -o "APT::Architecture=$1" -o "APT::Architectures=$1" \
		-o "Dir::State::Lists=$state" -o Dir::State::Status=/dev/null \
		-o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)" "${@:3}"
}

# unpack ARCH DIR PACKAGE...: download packages and unpack, never install.
unpack()
{
	local debs=$2/.debs deb

	mkdir -p "$debs"
	(cd "$debs" && quietly apt_for "$1" apt-get download "${@:3}") ||
		die 1 "cannot download ${*:3}"
	for deb in "$debs"/*.deb; do
		dpkg-deb -x "$deb" "$2"
	done
	rm -r "$debs"
}

# cached NAME RECIPE FUNCTION ARGS: print the cache folder NAME, which
# FUNCTION fills the first time and whenever the text RECIPE changes.
cached()
{
	local dir=$cache/$1

	mkdir -p "$cache"
	(
		flock 9
		[[ -e $dir/.recipe && $(<"$dir/.recipe") == "$2" ]] && exit
		rm -rf "$dir"
		mkdir -p "$dir"
		"$3" "$dir" "${@:4}" >&2
		echo "$2" >"$dir/.recipe"
	) 9>"$dir.lock"
	echo "$dir"
}
