# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# Describe a guest, and build kbench for it. Needs lib.sh.
# shellcheck source=user/libexec/vm/kbuild.sh
. "$vm_dir/kbuild.sh"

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
		kdir=$("$vm_dir/kernel" "$name")
	fi
	out=$(realpath -m "${3:-$build/$name}")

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

# A digest of the names, sizes and times of all files under these paths.
state_of()
{
	{ find -H "$@" -type f -printf '%p %s %T@\n' 2>&1 || true; } | digest
}

# unless_fresh FUNCTION PRODUCT INPUT...: call FUNCTION, unless nothing has changed
# since it last made PRODUCT. Kbuild takes seconds to find that it has nothing to do.
unless_fresh()
{
	local inputs stamp=$2.made

	inputs=$(state_of "$top"/{Makefile,common,include} "$vm_dir/guest.sh" "${@:3}")
	[[ -e $stamp && $(<"$stamp") == "$inputs $(state_of "$2")" ]] && return
	"$1" && echo "$inputs $(state_of "$2")" >"$stamp"
}

make_tool()
{
	need gcc make libc6-dev libmnl-dev libjansson-dev zlib1g-dev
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
		tool=$build/$arch-tool/kbench busybox=$root/usr/bin/busybox
		libraries=$(echo "$root"/usr/lib/*-linux-gnu*)
		# The libraries may want a newer C library than the compiler's. The guest has it.
		tool_flags=(CROSS_COMPILE="$triplet-" CPPFLAGS="-I$root/usr/include"
			    LDFLAGS="-L$root/link -Wl,--allow-shlib-undefined")
	elif [[ -e $top/installed ]]; then
		tool=$top/../../bin/kbench
		return
	fi
	unless_fresh make_tool "$tool" "$top/user"
}

# build_module TARGET ARGS
build_module()
{
	need gcc make libelf1 ${triplet:+"gcc-$triplet"}
	locked_make "$out" KDIR="$kdir" "${module_flags[@]}" "$@"
}

make_kbench()
{
	build_module module
}

build_kbench()
{
	unless_fresh make_kbench "$out/kbench.ko" "$top"/{Kbuild,module} \
		"$kdir"/{.config,Module.symvers,vmlinux}
}
