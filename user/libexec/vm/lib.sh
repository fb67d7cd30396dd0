# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Shared by the scripts that set up and boot guests.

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

# check_path PATH CURE: make and kbuild split paths at spaces, and give them to the shell unquoted.
check_path()
{
	local special=$'[][:space:]"\'`\\$#%:;,=&|()<>*?[]'

	[[ ! $1 =~ $special ]] ||
		die 2 "kbuild cannot use the path ${1@Q}, which holds ${BASH_REMATCH[0]@Q}: $2"
}

{ read -r called_dir && read -r vm_dir; } < <(
	CDPATH='' cd "${BASH_SOURCE[0]%/*}" && pwd -L && pwd -P)
top=${vm_dir%/user/libexec/vm}
check_path "$top" "move kbench"

[[ ${KBENCH_CACHE-}${XDG_CACHE_HOME-}${HOME-} ]] ||
	die 2 "HOME is not set: set it, or set KBENCH_CACHE to a folder for guests"
cache=${KBENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kbench}
[[ $cache == /* ]] || cache=$PWD/$cache
# Trees are known by their real paths, and hold() must see that they lie in here.
cache=$(realpath -m "$cache")
check_path "$cache" "set KBENCH_CACHE to another folder"

# Nothing is written to an installed copy. "make install" leaves a digest of it.
# shellcheck disable=SC2034
if [[ -e $top/installed ]]; then
	build=$cache/build-$(<"$top/installed")
	KBENCH_INSTALL=0
else
	build=$top/build
	# The tests reach these scripts through a link, and may install what they lack.
	[[ $called_dir != */selftests/vm ]] || export KBENCH_INSTALL=${KBENCH_INSTALL-1}
fi

# A calling make's flags are meant for kbench, not for guests. With KCONFIG_CONFIG, kbuild would
# write over the user's own configuration.
unset MAKEFLAGS MAKELEVEL MFLAGS KDIR KCONFIG_CONFIG

# Run a command, and show its output only if it fails.
quietly()
{
	local output

	output=$("$@" 2>&1) && return
	tail -n 40 <<<"$output" >&2
	return 1
}

# Stop and name those of these Debian packages that are missing. With KBENCH_INSTALL=1,
# install them instead.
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
	[[ ${KBENCH_INSTALL-} == 1 ]] ||
		die 4 "packages are missing: sudo apt-get install --no-install-recommends ${missing[*]}"

	((EUID == 0)) || as_root=(sudo "${as_root[@]}")
	say "installing ${missing[*]}"
	# Two of us may get here at once, and apt waits only for the lock of an installation.
	{
		flock 9
		quietly "${as_root[@]}" apt-get update || true
		quietly "${as_root[@]}" apt-get install -y --no-install-recommends \
			-o DPkg::Lock::Timeout=600 "${missing[@]}" || die 1 "cannot install ${missing[*]}"
	} 9<"$vm_dir/lib.sh"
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
	hold "$state"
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

# hold PATH: if it lies in the cache, keep vm/cache from removing its folder for as long as
# this shell lives. The time of the lock file beside the folder is that of its last use.
hold()
{
	local name=${1#"$cache"/} descriptor

	[[ $name != "$1" && -d $cache/${name%%/*} ]] || return 0
	exec {descriptor}<"$cache/${name%%/*}"
	flock -s "$descriptor"
	[[ ! -w $cache ]] || : >"$cache/${name%%/*}.lock"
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
	local sum

	sum=$(sha256sum)
	echo "${sum:0:16}"
}
