# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# What this machine can give a guest: KVM, CPUs and memory. Needs lib.sh.

# Tests put another tree here.
sysfs=/sys

# Whether KVM runs this machine's own architecture for us.
has_kvm()
{
	local group cure

	[[ -c /dev/kvm ]] || return 1
	case $HOSTTYPE in
	# Some guests have a /dev/kvm that opens, and then hangs.
	x86_64)		grep -qwE 'vmx|svm' /proc/cpuinfo || return 1 ;;
	aarch64)	;;
	*)		return 1 ;;
	esac
	# A container may forbid what the file's mode allows, so only opening it tells.
	{ true <>/dev/kvm; } 2>/dev/null && return
	group=$(stat -c %G /dev/kvm)
	if [[ -r /dev/kvm && -w /dev/kvm ]]; then
		cure="in a container, start it with --device /dev/kvm"
	elif [[ $group == root || $group == UNKNOWN ]]; then
		cure="run 'sudo setfacl -m u:$UID:rw /dev/kvm'"
	else
		cure="run 'sudo usermod -aG $group $(id -un)', and log in again"
	fi
	say "going without KVM, since /dev/kvm is not permitted: $cure"
	return 1
}

# Print the guest that a user gets here, and kbuild's name for its architecture.
default_guest()
{
	# User-Mode Linux is for x86 alone, so without KVM an arm64 machine emulates itself.
	if [[ $HOSTTYPE == aarch64 ]]; then
		echo arm64 arm64
	elif has_kvm; then
		echo x86-6.12 x86_64
	else
		echo uml um
	fi
}

# expand_cpus LIST: set expanded to the numbers in a list such as 0-3,8, between spaces.
expand_cpus()
{
	local range cpu

	expanded=' '
	for range in ${1//,/ }; do
		for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do
			expanded+="$cpu "
		done
	done
}

# choose_cpus [ALLOWED CURRENT]: set host_cpus to those that a guest may run on, best first.
#
# A guest cannot tell a hybrid processor's cores apart, so it gets the fastest kind alone; each
# kind has a PMU of its own. The list starts at the CPU that the scheduler chose for this process,
# so that guests side by side spread out. A core's second thread comes after all other cores.
# shellcheck disable=SC2120
choose_cpus()
{
	local allowed=${1-} current=${2-} key words cpu file kind fastest most=-1 capacity core
	local big=' ' cores=' ' earlier=() later=() siblings=()

	if ((!$#)); then
		while read -r key allowed && [[ $key != Cpus_allowed_list: ]]; do :; done </proc/self/status
		read -ra words </proc/self/stat
		current=${words[38]}
	fi
	file=$sysfs/bus/event_source/devices/cpu_core/cpus
	[[ ! -e $file ]] || { expand_cpus "$(<"$file")" && big=$expanded; }
	expand_cpus "$allowed"
	allowed=$expanded kind=$expanded
	for cpu in $allowed; do
		capacity=0 file=$sysfs/devices/system/cpu/cpu$cpu/cpu_capacity
		[[ ! -e $file ]] || read -r capacity <"$file"
		# No capacity is above 1024.
		[[ $big != *" $cpu "* ]] || capacity=1025
		((capacity <= most)) || most=$capacity fastest=$cpu
	done
	for file in "$sysfs"/bus/event_source/devices/*/cpus; do
		[[ -e $file ]] || continue
		expand_cpus "$(<"$file")"
		[[ $expanded != *" $fastest "* ]] || kind=$expanded
	done
	for cpu in $allowed; do
		[[ $kind == *" $cpu "* ]] || continue
		if ((cpu < current)); then earlier+=("$cpu"); else later+=("$cpu"); fi
	done

	host_cpus=()
	for cpu in "${later[@]}" "${earlier[@]}"; do
		core=$cpu file=$sysfs/devices/system/cpu/cpu$cpu/topology/thread_siblings_list
		[[ ! -e $file ]] || read -r core <"$file"
		if [[ $cores == *" $core "* ]]; then siblings+=("$cpu"); else host_cpus+=("$cpu"); fi
		cores+="$core "
	done
	host_cpus+=("${siblings[@]}")
}

# choose_memory_folder MIB FOLDER...: set memory_folder to the first that can hold the memory of
# User-Mode Linux, which is a file that it executes. Docker's /dev/shm is small, and noexec.
choose_memory_folder()
{
	local free options

	for memory_folder in "${@:2}"; do
		[[ -w $memory_folder ]] || continue
		# Of mounts that lie on top of each other, the last is the one that counts.
		read -r free options < <(findmnt -nbf -d backward -o AVAIL,OPTIONS -T "$memory_folder") ||
			continue
		[[ ,$options, != *,noexec,* && $free =~ ^[0-9]+$ ]] && ((free >> 20 >= $1)) && return
	done
	die 125 "the guest's memory needs $1 MiB where programs may run: set TMPDIR to such a folder"
}
