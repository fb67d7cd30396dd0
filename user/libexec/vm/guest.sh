# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# Describe a guest, and build kbench for it. Needs lib.sh.

# choose_guest NAME KDIR: set kdir, arch, image, and the folders out (the
# module) and tool_out (the tool). KDIR is empty for one of our own guests.
choose_guest()
{
	local name=$1

	kdir=$2
	if [[ $kdir ]]; then
		[[ -e $kdir/.config && -e $kdir/Module.symvers ]] ||
			die 125 "$kdir is not a built kernel tree with modules"
		kdir=$(realpath "$kdir")
		name=tree-$(cksum <<<"$kdir" | cut -d' ' -f1)
	else
		kdir=$("$vm_dir/kernel" "$name")
	fi

	triplet=''
	tool_out=build
	if has_option UML; then
		arch=um image=$kdir/linux
	elif has_option ARM64; then
		arch=arm64 image=$kdir/arch/arm64/boot/Image triplet=aarch64-linux-gnu
	elif has_option X86_32; then
		arch=i386 image=$kdir/arch/x86/boot/bzImage triplet=i686-linux-gnu
	elif has_option X86_64; then
		arch=x86_64 image=$kdir/arch/x86/boot/bzImage
	else
		die 125 "$kdir: only um, x86 and arm64 kernels can be booted"
	fi
	[[ ! -e $kdir/vmlinuz ]] || image=$kdir/vmlinuz
	[[ -e $image ]] || die 125 "$image is missing: build the kernel first"
	[[ -z $triplet ]] || tool_out=build/$arch-tool
	out=build/$name
}

has_option()
{
	grep -qx "CONFIG_$1=y" "$kdir/.config"
}

# locked_make ARGS: guests may be started side by side.
locked_make()
{
	mkdir -p "$top/build"
	quietly flock "$top/build/.lock" make -C "$top" -j"$(nproc)" "$@"
}

# The make variables for programs that are to run in this guest.
set_tool_flags()
{
	local root

	need gcc make libc6-dev libmnl-dev libjansson-dev zlib1g-dev
	tool_flags=(BUILD="$tool_out")
	libraries=()
	busybox=/bin/busybox
	[[ $triplet ]] || return 0

	need "gcc-$triplet" "libc6-dev-$arch-cross"
	root=$("$vm_dir/kernel" root "$arch")
	busybox=$root/bin/busybox
	libraries=("/usr/$triplet/lib" "$root"/usr/lib/*-linux-gnu)
	tool_flags+=(CROSS_COMPILE="$triplet-" CPPFLAGS="-I$root/usr/include"
		     LDFLAGS="-L${libraries[1]}")
}

# build_module TARGET ARGS
build_module()
{
	local flags=(BUILD="$out" KDIR="$kdir" ARCH="$arch" ${triplet:+"CROSS_COMPILE=$triplet-"})

	need libelf1
	if has_option CC_IS_CLANG; then
		flags+=(LLVM=1)
	elif has_option KASAN_GENERIC && ! has_option CC_HAS_KASAN_MEMINTRINSIC_PREFIX; then
		# With an older gcc, KASAN would not see what these routines touch.
		flags+=(KCFLAGS="$(printf -- '-Dmem%s=__asan_mem%s ' cpy cpy move move set set)")
	fi
	locked_make "${flags[@]}" "$@"
}
