# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# A guest's files, for vm/run. The kernel unpacks archives one after another, so the part that
# is the same for every run is made once.

# add_libraries ROOT PROGRAM: copy what it needs to where the guest's loader looks, and print
# where each file came from.
add_libraries()
{
	local path name

	if [[ -z $triplet ]]; then
		for path in $(ldd "$2" 2>/dev/null | grep -o '/[^ ]* (0x' | cut -d' ' -f1); do
			install -D "$path" "$1$path" && echo "$path"
		done
		return
	fi
	mkdir -p "$1/lib"
	for name in 'ld*.so.?' libc.so.6 libm.so.6 libmnl.so.0 libjansson.so.4 libz.so.1; do
		find "$libraries" -maxdepth 1 -name "$name" -print -exec cp -L {} "$1/lib" \;
	done
}

archive()
(
	cd "$1" && find . -mindepth 1 | cpio -o -H newc -R 0:0 --reproducible --quiet
)

make_base()
(
	root=$work/base
	need busybox-static cpio
	umask 022
	mkdir -p "$root"/{bin,dev,etc/dev/mqueue,proc,sys,tmp,usr/bin} "${base%/*}" &&
	cp "$busybox" "$tool" "$root/bin" &&
	cp "$vm_dir/init" "$root" &&
	add_libraries "$root" "$tool" >"$base.inputs" &&
	cd "$root" || exit
	chmod 755 init bin/*
	chmod 1777 tmp
	ln -s busybox bin/sh
	ln -s ../../bin/busybox usr/bin/env
	ln -s /proc/self/fd etc/dev/fd
	ln -s fd/0 etc/dev/stdin
	ln -s fd/1 etc/dev/stdout
	ln -s fd/2 etc/dev/stderr
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/tmp:/bin/sh >etc/passwd
	printf '%s\n' root:x:0: nogroup:x:65534: >etc/group
	printf '%s defaults 0 0\n' 'proc /proc proc' 'sysfs /sys sysfs' \
		'debugfs /sys/kernel/debug debugfs' 'mqueue /dev/mqueue mqueue' >etc/fstab
	# Another run may be reading the old one.
	archive . >"$base.$$" && mv "$base.$$" "$base"
)

# make_initramfs COMMAND...
make_initramfs()
{
	local root=$work/root base=$build/guests/${triplet:-host}.cpio path
	local modules=("$out/kbench.ko")

	unless_fresh make_base "$base" "$tool" "$busybox" "$vm_dir"/{init,initramfs.sh} ||
		exit $(($? == 4 ? 4 : 125))
	mkdir -p "$root"/{job,root}
	for path in "${candidates[@]}"; do
		modules+=("$out/candidates/${path##*/}"/*.ko)
	done
	cp "${modules[@]}" "$root"
	if ((${#copies[@]})); then
		cp -rL -- "${copies[@]}" "$root/root"
		while read -r path; do
			add_libraries "$root" "$path" >/dev/null
		done < <(find "$root/root" -type f -perm -100)
	fi

	printf '%s\n' "$*" >"$root/job/command"
	echo "arch=$arch load=$load count=$count seconds=$seconds" >"$root/job/environment"
	[[ -z $emulated ]] || echo "export KBENCH_EMULATED=1" >>"$root/job/environment"
	# Even unpacking another date takes other instructions, and so shifts all that follows.
	[[ -z $count ]] || find "$root" -exec touch -d @0 {} +
	{ cat "$base" && archive "$root"; } >"$work/initramfs"
}
