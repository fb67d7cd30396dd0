# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# What compare and bisect share: their arguments, and a run in a fresh boot.
# shellcheck source=user/libexec/vm/guest.sh
. "$vm_dir/guest.sh"

# The four 16-byte offsets in a cache line. Two boots at each tell noise from placement.
nr_offsets=4 usual_boots=8

# read_arguments ARGS: set operands, boots, keep, the guest's command (as a
# suite and its options) and the options for "kbench compare".
read_arguments()
{
	operands=() verdict_options=() boots='' keep='' suite=find_bit options=''
	while (($#)) && [[ $1 != -- ]]; do
		case $1 in
		-h | --help)	usage && exit ;;
		--boots)	boots=${2-} && shift ;;
		--keep)		keep=${2-} && shift ;;
		--threshold)	verdict_options+=("$1" "${2-}") && shift ;;
		-*)		die "$bad_usage" "unknown option $1" ;;
		*)		operands+=("$1") ;;
		esac
		shift || die "$bad_usage" "an option lacks its value"
	done
	[[ ${boots:-1} =~ ^[1-9][0-9]*$ ]] || die "$bad_usage" "--boots takes a whole number"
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

	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	results=${keep:-$work/results}
}

has_objects()
{
	[[ -e $1/vmlinux.a ]]
}

# relink TREE NAME NR: link the kernel NR times, with its routines at other addresses.
relink()
{
	say "linking $1 at $3 placements"
	"$vm_dir/../helper/main.py" relink "$1" "$work/$2" "$3"
}

# measure TREE SIDE FILE [NAME PLACEMENT]: with the last two, boot an image from relink.
measure()
{
	mkdir -p "${3%/*}"
	"$vm_dir/run" --kdir "$1" ${5:+--image "$work/$4/$5"} -- \
		"kbench $suite --side $2$options ${5:+--label placement=$5} --format json" >"$3"
}

judge()
{
	local tool triplet=''

	build_tool || die 125 "the tool does not build"
	"$tool" compare "${verdict_options[@]}" "$@"
}
