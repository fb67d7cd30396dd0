# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# What compare and bisect share: their arguments, and their runs in fresh boots.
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

# Other placements of the code are made by linking the kernel again, from this archive.
can_relink()
{
	[[ -e $1/vmlinux.a ]]
}

# boot_in_turns SIDE BOOTS PLACEMENTS (TREE FOLDER)...: leave 1.json, 2.json and so on in each folder.
boot_in_turns()
{
	local request=(command=trees "boots=$2" "placements=$3"
		       "run=kbench $suite --side $1$options --format json")

	shift 3
	while (($#)); do
		request+=("tree=$1" "folder=$2")
		shift 2
	done
	"$top/user/driver/main.py" "${request[@]}"
}

# files_in FOLDER FIRST STEP LAST
files_in()
{
	seq -f "${1//%/%%}/%g.json" "${@:2}"
}

judge()
{
	local tool triplet=''

	build_tool || die 125 "the tool does not build"
	"$tool" compare "${verdict_options[@]}" "$@"
}
