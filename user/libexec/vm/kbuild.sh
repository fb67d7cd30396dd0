# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# Configure and build kernels for any architecture and compiler. Needs lib.sh.

# choose_arch NAME: set arch, image, debian_arch, and triplet if it is cross-compiled.
choose_arch()
{
	local option

	while read -r arch option image debian_arch triplet; do
		[[ $arch == "$1" ]] || continue
		[[ $triplet != - && ${triplet%%-*} != "$HOSTTYPE" ]] || triplet=''
		return
	done <"$vm_dir/architectures"
	arch='' image='' triplet=''
}

# arch_of TREE: kbuild's name for the architecture of its .config, if we know it.
arch_of()
{
	awk 'NR == FNR { has[$0]; next } !/^#/ && "CONFIG_" $2 "=y" in has { print $1; exit }' \
		"$1/.config" "$vm_dir/architectures"
}

# choose_compiler [CC]: set make_flags to kbuild's variables for it and the architecture.
choose_compiler()
{
	make_flags=(${arch:+"ARCH=$arch"} ${triplet:+"CROSS_COMPILE=$triplet-"})
	case ${1-} in
	'' | gcc)	;;
	clang)		make_flags+=(LLVM=1) ;;
	clang-*)	make_flags+=("LLVM=${1#clang}") ;;
	*/clang)	make_flags+=("LLVM=${1%clang}") ;;
	gcc-*)		make_flags+=("CC=${triplet:+$triplet-}$1") ;;
	*)		make_flags+=("CC=$1") ;;
	esac
}

# compiler_of TREE: the compiler that a tree was configured with, or the nearest one here.
compiler_of()
{
	local family version

	if [[ -e $1/.kbench-cc ]]; then
		cat "$1/.kbench-cc"
	# Headers from another release of Debian come with a compiler that suits them.
	elif [[ -e $1/gcc ]]; then
		echo "$1/gcc"
	else
		read -r family version < <(sed -nE 's/^CONFIG_(GCC|CLANG)_VERSION=(.+)....$/\L\1 \2/p' \
					   "$1/.config") || family=gcc
		if [[ $("$family" -dumpversion 2>/dev/null) != "${version-}"* ]] &&
		   command -v "$family-$version" >/dev/null; then
			family+=-$version
		fi
		echo "$family"
	fi
}

# choose_tree TREE: as choose_arch and choose_compiler, for a configured tree.
choose_tree()
{
	choose_arch "$(arch_of "$1")"
	choose_compiler "$(compiler_of "$1")"
}

# fragments ARCH [NAME]...: the options of a guest. A version of Linux that lacks one of those
# for the architecture does without it.
fragments()
{
	local native=native

	[[ $1 != um ]] || native=''
	(cd "$vm_dir/configs" && cat base $native "$@")
}

# configure SOURCE TREE ARCH CC OPTIONS: start from allnoconfig.
configure()
{
	local log

	choose_arch "$3"
	choose_compiler "$4"
	need gcc make libc6-dev flex bison bc libelf-dev libssl-dev perl ${triplet:+"gcc-$triplet"}
	mkdir -p "$2"
	[[ -z $4 ]] || echo "$4" >"$2/.kbench-cc"
	# The last word on an option counts.
	tac <<<"$5" | awk -F= '/^CONFIG_/ && !seen[$1]++' >"$2/wanted"
	log=$(make -C "$1" O="$2" "${make_flags[@]}" KCONFIG_ALLCONFIG="$2/wanted" allnoconfig 2>&1) ||
		die 2 "$1 cannot be configured for $3 with ${4:-gcc}:" \
		      "$(grep -E -m 3 '^\*\*\* +[A-Z]|rror|not found' <<<"$log" | tr -s '*\n ' ' ')"
}

# The objects that kbuild's output names.
compiled()
{
	grep -aoE ' (CC|AS)( \[M\])? +[^ ]+\.o' "$@" | sort -u
}

# plan FOLDER MAKE-ARGS: what kbuild has still to compile, by a dry run. Even that would really link
# vmlinux, so its only goal is to descend into the folders, by the names before and from Linux 6.1.
plan()
{
	local word variables=()

	for word in "${@:2}"; do
		[[ $word != *=* ]] || variables+=("$word")
	done
	make -n -k -C "$1" "${variables[@]}" descend . 2>/dev/null || true
}

# show_progress TITLE LOG FOLDER MAKE-ARGS: say how far a build is, until it is killed.
show_progress()
{
	local start=$SECONDS pause=20 finished total left line

	sleep 2
	[[ -t 2 ]] && pause=1 && printf '\r%s\033[K' "$1" >&2
	until grep -qE ' (CC|AS) +(init|kernel|mm|fs|lib|net|drivers)/[^ ]*[^s]\.o' "$2"; do
		((SECONDS - start < pause)) || [[ -t 2 ]] || { say "$1: $((SECONDS - start)) s" && pause=$((pause + 20)); }
		sleep 1
	done
	[[ -t 2 ]] || pause=20
	plan "${@:3}" >"$2.plan"
	while :; do
		finished=$(compiled "$2" | wc -l)
		total=$(compiled -h "$2" "$2.plan" | wc -l)
		left=$(((SECONDS - start) * (total - finished) / finished + 5))
		line="$1: $finished of $total files, about $((left / 60)):$(printf %02d $((left % 60))) left"
		((finished < total)) || line="$1: linking"
		if [[ -t 2 ]]; then
			printf '\r%s\033[K' "$line" >&2
		else
			say "$line"
		fi
		sleep "$pause"
	done
}

# make_kernel TITLE FOLDER MAKE-ARGS: show progress, and kbuild's output only if it fails.
make_kernel()
(
	log=$(mktemp)
	set -m
	show_progress "$1" "$log" "${@:2}" &
	trap 'kill -- -$! 2>/dev/null; rm -f "$log" "$log.plan"; [[ ! -t 2 ]] || printf "\r\033[K" >&2' EXIT
	set +m
	make -j"$(nproc)" -C "${@:2}" </dev/null >"$log" 2>&1 && exit
	grep -avE '^  [A-Z]{2,}' "$log" | tail -n 40 >&2
	exit 1
)
