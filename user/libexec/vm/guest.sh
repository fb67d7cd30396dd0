# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# Describe a guest, and build kbench for it. Needs lib.sh.
# shellcheck source=user/libexec/vm/kbuild.sh
. "$vm_dir/kbuild.sh"

tool_packages=(gcc make libc6-dev libmnl-dev libjansson-dev zlib1g-dev)

has_option()
{
	grep -qx "CONFIG_$1=y" "$kdir/.config"
}

# check_tree STATUS DIR
check_tree()
{
	[[ -e $2/.config && -e $2/Module.symvers ]] ||
		die "$1" "$2 is not a built kernel tree with modules"
}

# check_arch STATUS
check_arch()
{
	[[ $arch ]] || die "$1" "$kdir: only um, x86, arm, arm64, riscv and s390 kernels can be booted"
}

# prepare PACKAGE...: install these and all that booting needs in one go, and build the tool.
# If it does not build, that is reported when it is needed.
prepare()
{
	local triplet=''

	need "${tool_packages[@]}" busybox-static cpio "$@"
	build_tool 2>/dev/null || true
}

# find_guest NAME: set kdir to that guest's tree. Asking vm/kernel would take a tenth of a
# warm run, so its answer is kept until something that it rests on changes.
find_guest()
{
	local note=$build/guests/$1 entry file packages=()

	if [[ -s $note ]] && kdir=$(<"$note") && entry=${kdir#"$cache"/} && [[ $entry != "$kdir" ]]; then
		[[ ! -L $kdir/source || -e $kdir/source/.recipe ]] || kdir=''
		[[ -e $cache/${entry%%/*}/.recipe && -e $kdir/.config ]] || kdir=''
		for file in "$vm_dir"/{kernel,kbuild.sh,configs/*} "$kdir"/{.config,source/.recipe}; do
			[[ $note -nt $file ]] || kdir=''
		done
		[[ -z $kdir ]] || return 0
	fi
	# On a new machine each call of apt takes seconds, so the usual guests make only one.
	case $1 in
	uml*)		packages=(flex bison bc libelf-dev libssl-dev perl) ;;
	x86*)		packages=(libelf1 qemu-system-x86) ;;
	esac
	if [[ ${KBENCH_INSTALL-} != 1 || ${#packages[@]} == 0 ]]; then
		kdir=$("$vm_dir/kernel" "$1")
	else
		# Fetching a kernel leaves a CPU idle. Unlike a background job, a pipeline heeds Ctrl-C.
		kdir=$( (prepare "${packages[@]}") | "$vm_dir/kernel" "$1")
	fi
	mkdir -p "${note%/*}"
	echo "$kdir" >"$note"
}

# choose_guest NAME KDIR [INTO]: set kdir, arch, image, triplet, module_flags (kbuild's
# variables) and out (where the module is built). KDIR is empty for one of our guests.
choose_guest()
{
	local name=$1

	kdir=$2
	if [[ $kdir ]]; then
		check_tree 125 "$kdir"
		kdir=$(realpath "$kdir")
		name=tree-$(digest <<<"$kdir")
	else
		find_guest "$name"
	fi
	out=$(realpath -m "${3:-$build/$name}")
	check_path "$kdir" "move the tree"
	check_path "$out" "build the module elsewhere"
	hold "$kdir"
	[[ -d $build ]] || mkdir -p "$build"
	hold "$build"

	choose_tree "$kdir"
	image=$kdir/$image
	[[ ! -e $kdir/vmlinuz ]] || image=$kdir/vmlinuz

	module_flags=("${make_flags[@]}")
	if has_option KASAN_GENERIC && has_option CC_IS_GCC &&
	   ! has_option CC_HAS_KASAN_MEMINTRINSIC_PREFIX &&
	   grep -qw __asan_memcpy "$kdir/Module.symvers"; then
		# With an older gcc, KASAN would not see what these routines touch.
		module_flags+=(KCFLAGS="$(printf -- '-Dmem%s=__asan_mem%s ' cpy cpy move move set set)")
	fi
}

# locked_make FOLDER ARGS: guests may be started side by side.
locked_make()
{
	mkdir -p "$1"
	quietly flock "$1/.lock" make -C "$top" -j"$(nproc)" BUILD="$1" "${@:2}"
}

# state_of PRODUCT INPUT...: the names, sizes and times of all files under these paths, and
# of those that PRODUCT.inputs lists.
state_of()
{
	local listed=()

	[[ ! -e $1.inputs ]] || mapfile -t listed <"$1.inputs"
	# A folder's order may differ where another file system shows it, as in virtme-ng.
	find -H "$@" "$vm_dir/guest.sh" "${listed[@]}" -type f -printf '%T@ %s %p\n' 2>&1 |
		LC_ALL=C sort || true
}

# unless_fresh FUNCTION PRODUCT INPUT...: call FUNCTION, unless nothing has changed
# since it last made PRODUCT. Kbuild takes seconds to find that it has nothing to do.
unless_fresh()
{
	local stamp=$2.made start=${EPOCHREALTIME/,/.} state

	[[ -e $stamp && $(<"$stamp") == "$(state_of "${@:2}")" ]] && return
	"$1" || return
	state=$(state_of "${@:2}")
	# An input that was edited meanwhile may have been read before that.
	awk -v start="$start" -v product="$2" '$3 != product && $1 + 0 > start { is_edited = 1 }
					       END { exit is_edited }' <<<"$state" || state=''
	echo "$state" >"$stamp"
}

make_tool()
{
	need "${tool_packages[@]}"
	[[ -z $triplet ]] || need "gcc-$triplet" "libc6-dev-$debian_arch-cross"
	locked_make "${tool%/*}" "${tool_flags[@]}" user
}

# Set tool and busybox to programs that run in this guest, and tool_flags to the
# make variables for building more.
build_tool()
{
	local root

	tool=$build/kbench tool_flags=() busybox=/bin/busybox
	if [[ $triplet ]]; then
		root=$("$vm_dir/kernel" root "$debian_arch") || return
		hold "$root"
		tool=$build/$arch-tool/kbench busybox=$root/usr/bin/busybox
		libraries=$(echo "$root"/usr/lib/*-linux-gnu*)
		# The libraries may want a newer C library than the compiler's. The guest has it.
		tool_flags=(CROSS_COMPILE="$triplet-" CPPFLAGS="-I$root/usr/include"
			    LDFLAGS="-L$root/link -Wl,--allow-shlib-undefined")
	elif [[ -e $top/installed ]]; then
		tool=$top/../../bin/kbench
		return
	fi
	unless_fresh make_tool "$tool" "$top"/{Makefile,common,include,user}
}

# build_module TARGET ARGS
build_module()
{
	need gcc make libelf1 ${triplet:+"gcc-$triplet"}
	locked_make "$out" KDIR="$kdir" "${module_flags[@]}" "$@"
}

# The module has the kernel's inline functions in it, so it rests on every header that it read.
# kbuild lists them in its .cmd files, by absolute paths or from the top of the tree.
make_kbench()
{
	build_module module || return
	find "$out/module" -name '.*.o.cmd' -exec cat {} + |
		awk -v kdir="$kdir" -v out="$out/" '/^  [^ $]/ && !seen[$1]++ && index($1, out) != 1 {
			print ($1 ~ /^\// ? "" : kdir "/") $1 }' >"$out/kbench.ko.inputs"
}

# Every build of a kernel compiles empty.o with the flags that a module gets.
build_kbench()
{
	unless_fresh make_kbench "$out/kbench.ko" "$top"/{Makefile,Kbuild,common,include,module} \
		"$kdir"/{.config,Module.symvers,scripts/module.lds,scripts/mod/.empty.o.cmd}
}

# Print the options that the tree in kdir lacks for being booted.
lacking_options()
{
	awk -v arch="$arch" '
		NR == FNR { has[$0]; next }
		$1 == "all" || $1 == arch {
			for (i = 2; i <= NF; i++) {
				name = $i
				is_unwanted = sub(/^!/, "", name)
				if ((("CONFIG_" name "=y") in has) == is_unwanted)
					print "CONFIG_" name (is_unwanted ? "=n" : "=y")
			}
		}' "$kdir/.config" "$vm_dir/requirements"
}
