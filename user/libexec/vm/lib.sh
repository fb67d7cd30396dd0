# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Shared by the scripts that set up and boot guests.

vm_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
# shellcheck disable=SC2034
top=${vm_dir%/user/libexec/vm}
cache=${KBENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kbench}
[[ $cache == /* ]] || cache=$PWD/$cache
# Nothing is written to an installed copy. "make install" leaves a digest of it.
# shellcheck disable=SC2034
if [[ -e $top/installed ]]; then
	build=$cache/build/$(<"$top/installed")
else
	build=$top/build
fi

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
	local package present missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)

	if ! command -v dpkg-query >/dev/null; then
		say "not Debian: assuming that these are installed: $*"
		return
	fi
	present=$(dpkg-query -W -f '<${Package} ${db:Status-Status}>' "$@" 2>/dev/null) || true
	for package; do
		[[ $present == *"<$package installed>"* ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	((EUID == 0)) || as_root=(sudo "${as_root[@]}")
	say "installing ${missing[*]}"
	quietly "${as_root[@]}" apt-get update || true
	quietly "${as_root[@]}" apt-get install -y --no-install-recommends \
		-o DPkg::Lock::Timeout=600 "${missing[@]}" || die 1 "cannot install ${missing[*]}"
}

# The address of Debian's archive, as this machine's own apt knows it.
debian_mirror()
{
	local mirror=${KBENCH_MIRROR-}

	# shellcheck disable=SC2016
	[[ $mirror ]] || mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
				  grep -m 1 '/debian/$') ||
		die 1 "apt knows no mirror of Debian: set KBENCH_MIRROR to one"
	echo "$mirror"
}

# apt_for ARCH[/SUITE,...] PROGRAM ARGS: apt with package lists of our own, so
# that it needs no root and adds no architecture or release to the machine.
# Without suites, it reads the machine's own sources.
apt_for()
{
	local arch=${1%/*} suites=${1#*/} state=$cache/apt/${1/\//-} lists=() mirror suite
	local keys=/usr/share/keyrings/debian-archive-keyring.gpg

	mkdir -p "$state/partial"
	if [[ $1 == */* ]]; then
		if [[ $3 == update ]]; then
			mirror=$(debian_mirror) || return
			for suite in ${suites//,/ }; do
				echo "deb [signed-by=$keys] $mirror $suite main"
			done >"$state.list"
		fi
		lists=(-o "Dir::Etc::SourceList=$state.list" -o Dir::Etc::SourceParts=/dev/null
			 -o "APT::Default-Release=${suites%%,*}")
	fi
	"$2" -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" "${lists[@]}" \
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

# A short name for the text on standard input.
digest()
{
	sha256sum | cut -c1-16
}
