# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2119,SC2154
# Start and stop a guest's machine, for vm/run. It runs in the folder $work and names its files
# from there, since neither a kernel's command line nor QEMU's options can carry every path.
# shellcheck source=user/libexec/vm/host.sh
. "$vm_dir/host.sh"

build_preload()
{
	gcc -O2 -shared -fPIC -o "$1/pad_xsave.so" "$vm_dir/pad_xsave.c"
}

choose_uml()
{
	local preload=''

	emulated='' grace=10
	if grep -qw amx_tile /proc/cpuinfo; then
		preload=$(cached preload "$(digest <"$vm_dir/pad_xsave.c")" build_preload)/pad_xsave.so
	fi
	choose_cpus
	choose_memory_folder "$memory" /dev/shm "$work" "$cache"
	# It prints the registers of a fault as mere information.
	read -ra boot <<<"${options/loglevel=5/loglevel=7}"
	boot=(env "TMPDIR=$memory_folder" ${preload:+"LD_PRELOAD=$preload"} "$image" "${boot[@]}"
	      "mem=${memory}M" initrd=initramfs uml_dir=. con=null 'con0=null,fd:1')
	if ((${cpus:=2} > 1)); then
		boot+=("ncpus=$cpus" seccomp=on)
	else
		# A system call hands over between two host processes, which is far quicker on one CPU.
		host_cpus=("${host_cpus[0]}")
	fi
}

# The host's own CPU, with its PMU.
choose_kvm()
{
	emulated='' grace=30
	choose_cpus
	: "${cpus:=$((${#host_cpus[@]} > 1 ? 2 : 1))}"
	# pin_cpus() finds each CPU's thread by its name.
	flags=(-accel kvm -name 'kbench,debug-threads=on')
	if [[ $arch == arm64 ]]; then
		model=host board+=,gic-version=host
	else
		# QEMU otherwise invents the caches, and hides that the TSC is invariant.
		model=host,host-cache-info=on,migratable=off
		# AMD describes its caches in a leaf that comes with this feature.
		! grep -qw topoext /proc/cpuinfo || model+=,topoext=on
	fi
}

# With -icount, each instruction moves the guest's clocks on by a nanosecond, and an idle guest
# skips to its next timer. A fixed date and seed then make one boot like another.
choose_icount()
{
	flags+=(-icount 'shift=0,sleep=off' -rtc 'base=2025-01-01,clock=vm' -seed 1)
	: "${cpus:=1}"
	case $arch in
	arm | arm64)	model+=,cntfrq=1000000000 ;;
	# Measuring the TSC's rate would only add an error to it.
	x86_64 | i386)	options+=' tsc=reliable tsc_early_khz=1000000' ;;
	# This driver stops the cycle counter.
	riscv)		options+=' initcall_blacklist=pmu_sbi_devinit' ;;
	esac
}

choose_qemu()
{
	local program package board model port flags=(-accel tcg)

	case $arch in
	arm64)	program=aarch64 package=arm board=virt model=cortex-a57 port=ttyAMA0 ;;
	arm)	program=arm package=arm board=virt,highmem=off model=cortex-a15 port=ttyAMA0 ;;
	riscv)	program=riscv64 package=misc board=virt model=rv64 port=ttyS0 ;;
	# QEMU 7.2's vector checksum instruction gives csum_partial() wrong answers.
	s390)	program=s390x package=misc board=s390-ccw-virtio model=qemu,vx=off,vxeh=off
		port=ttysclp0 ;;
	*)	program=x86_64 package=x86 board=pc model=max port=ttyS0
		options+=' unknown_nmi_panic' ;;
	esac
	command -v "qemu-system-$program" >/dev/null || need "qemu-system-$package"

	emulated=yes grace=90
	if [[ -z $count && $program == "$HOSTTYPE" ]] && has_kvm; then
		choose_kvm
	# The emulated arm64 has a PMU, which counts only under -icount.
	elif [[ $count || $arch == arm64 ]]; then
		choose_icount
	# An emulated boot is slow enough for the TSC's watchdog to run while jiffies are still the
	# clock. If it then meets stop_machine(), Linux 7.3 waits for ever, with interrupts off, for
	# a time-out that only an interrupt can bring nearer.
	elif [[ $program == x86_64 ]]; then
		options+=' tsc=nowatchdog'
	fi
	boot=("qemu-system-$program" -nodefaults -nic none -display none -no-reboot -serial stdio
	      -monitor pipe:monitor -M "$board" -cpu "$model" -smp "${cpus:-2}" -m "$memory"
	      "${flags[@]}" -kernel "$image" -initrd initramfs -append "$options console=$port"
	      "${qemu_words[@]}")
}

# Set boot to the command that starts the guest, which has no network; emulated; and grace, the
# seconds allowed for booting and for sending the output back.
choose_machine()
{
	local options="panic=-1 panic_on_warn=1 oops=panic softlockup_panic=1 loglevel=5$append" list

	has_option SMP || cpus=1
	if [[ $arch == um ]]; then
		choose_uml
	else
		choose_qemu
	fi
	[[ -z $emulated ]] || return 0
	list=${host_cpus[*]}
	boot=(taskset -c "${list// /,}" "${boot[@]}")
}

# has_ended SECONDS: wait that long for the machine, which holds descriptor 3's
# other end open for as long as it runs.
has_ended()
{
	read -r -t "$1" -u 3 || (($? < 128))
}

# Give each of KVM's CPUs a host's CPU to itself, or it would change cores and caches unseen.
pin_cpus()
{
	local deadline=$((SECONDS + grace)) file name pinned=()

	while ((${#pinned[@]} < cpus && SECONDS < deadline)) && ! has_ended 0.02; do
		[[ -s $work/pid ]] || continue
		for file in /proc/"$(<"$work/pid")"/task/*/comm; do
			read -r name <"$file" || continue
			[[ $name =~ ^CPU\ ([0-9]+)/KVM$ ]] || continue
			name=${BASH_REMATCH[1]} file=${file%/comm}
			taskset -pc "${host_cpus[name % ${#host_cpus[@]}]}" "${file##*/}" >/dev/null &&
				pinned[name]=yes
		done
	done
}

# Each CPU of User-Mode Linux is a thread. Fault the busiest that is running, or else
# the first. Any thread may take a signal from kill, so this calls tgkill().
fault_busy_thread()
{
	local thread tgkill=234

	thread=$(awk -v busy="$1" '$3 == "R" && $14 >= most { busy = $1; most = $14 }
				   END { print busy }' /proc/"$1"/task/*/stat)
	perl -e "syscall($tgkill, $1, $thread, $(kill -l SEGV))"
}

# The first process may not have made its group yet, and User-Mode Linux moves on to another.
stop_machine()
{
	[[ $machine ]] || return 0
	kill -KILL -- "$machine" "-$machine" || true
	wait "$machine" || true
	[[ ! -s $work/pid ]] || kill -KILL -- "-$(<"$work/pid")" || true
	machine=''
} 2>/dev/null

# Boot, and set hung if the guest had to be stopped.
run_machine()
{
	# User-Mode Linux signals its whole process group as it ends. The time-out
	# is for the case that this script is killed.
	# shellcheck disable=SC2016
	setsid timeout -k 2 $((seconds + grace + 10)) \
		sh -c 'cd "$0" && echo $$ >pid && ulimit -c 0 && exec "$@" 3>&-' \
		"$work" "${boot[@]}" </dev/null >"$work/raw" 2>&1 3>"$work/alive" &
	machine=$!
	exec 3<"$work/alive"
	[[ $emulated || $arch == um ]] || pin_cpus || true
	hung=''
	if ! has_ended $((seconds + grace)); then
		hung=yes
		# A fault or an NMI makes even a kernel with interrupts off say where it is.
		if [[ $arch == um ]]; then
			fault_busy_thread "$(<"$work/pid")" || true
		else
			echo nmi 1<>"$work/monitor.in"
		fi
		has_ended 5 || true
	fi
	stop_machine
} 2>/dev/null
