# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# What compare and bisect share: their arguments, and a run in a fresh boot.

# read_arguments ARGS: set operands, boots, keep, the guest's command (as a
# suite and its options) and the options for "kbench compare".
read_arguments()
{
	operands=() verdict_options=() boots=3 keep='' suite=find_bit options=''
	while (($#)) && [[ $1 != -- ]]; do
		case $1 in
		-h | --help)	usage && exit ;;
		--boots)	boots=${2-} && shift ;;
		--keep)		keep=${2-} && shift ;;
		-*)		die "$bad_usage" "unknown option $1" ;;
		*)		operands+=("$1") ;;
		esac
		shift || die "$bad_usage" "an option lacks its value"
	done
	[[ $boots =~ ^[1-9][0-9]*$ ]] || die "$bad_usage" "--boots takes a whole number"
	shift || true

	# ARGS may also come as one word.
	if (($# == 1)); then
		read -ra words <<<"$1"
		set -- "${words[@]}"
	fi
	if (($#)) && [[ $1 != -* ]]; then
		suite=$1
		shift
	fi
	while (($#)); do
		case $1 in
		--threshold=* | --metric=* | --format=*)
			set -- "${1%%=*}" "${1#*=}" "${@:2}"
			continue
			;;
		--threshold | --metric | --format)
			verdict_options+=("$1" "${2-}")
			;;
		esac
		options+=" '${1//\'/\'\\\'\'}'"
		shift
	done

	results=${keep:-$(mktemp -d)}
	[[ $keep ]] || trap 'rm -rf "$results"' EXIT
}

# measure TREE SIDE FILE
measure()
{
	mkdir -p "${3%/*}"
	"$vm_dir/run" --kdir "$1" -- "kbench $suite --side $2$options --format json" >"$3"
}

judge()
{
	need gcc make libc6-dev libmnl-dev libjansson-dev zlib1g-dev
	quietly make -C "$top" user || die 125 "the tool does not build"
	"$top/build/kbench" compare "${verdict_options[@]}" "$@"
}
