// SPDX-License-Identifier: GPL-2.0-only
/* Machines that this one is not, as made-up /sys trees. */
#include <ftw.h>
#include <sched.h>
#include <sys/stat.h>
#include "harness.h"
#include "machine/events.h"
#include "machine/machine.h"

#define CACHE	"/sys/devices/system/cpu/cpu0/cache/index"
#define PMUS	"/sys/bus/event_source/devices/"

FIXTURE(sys) {
	char root[32];
};

FIXTURE_SETUP(sys)
{
	sys_root = mkdtemp(memcpy(self->root, "/tmp/kbench-XXXXXX", 19));
	ASSERT_NE(NULL, sys_root);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

FIXTURE_TEARDOWN(sys)
{
	nftw(self->root, remove_one, 16, FTW_DEPTH);
}

static void put(const char *name, const char *text)
{
	char *path = mem_printf("%s%s", sys_root, name), *slash = path;
	FILE *file;

	while ((slash = strchr(slash + 1, '/')))
		mkdir(mem_text(path, slash - path), 0700);
	file = fopen(path, "w");
	fprintf(file, "%s\n", text);
	fclose(file);
}

TEST_F(sys, the_line_size_is_from_sysconf_then_sysfs_then_assumed)
{
	struct caches caches;

	caches_find_line(&caches, 0, -1);
	EXPECT_EQ(64, caches.line);
	EXPECT_STREQ("assumed", caches.line_source);
	put(CACHE "0/coherency_line_size", "128");
	caches_find_line(&caches, 0, 0);
	EXPECT_EQ(128, caches.line);
	EXPECT_STREQ("sysfs", caches.line_source);
	caches_find_line(&caches, 0, 256);
	EXPECT_EQ(256, caches.line);
	EXPECT_STREQ("sysconf", caches.line_source);
}

TEST_F(sys, working_sets_follow_the_data_caches)
{
	static const char *const caches[][3] = {
		{ "Data", "1", "48K" }, { "Instruction", "1", "32K" }, { "Unified", "2", "2048K" },
	};
	struct machine machine;

	for (int i = 0; i < 3; i++) {
		put(mem_printf(CACHE "%d/type", i), caches[i][0]);
		put(mem_printf(CACHE "%d/level", i), caches[i][1]);
		put(mem_printf(CACHE "%d/size", i), caches[i][2]);
	}
	machine_probe(&machine, 0);
	EXPECT_STREQ("24576", fields_text(&machine.words, "l1"));
	EXPECT_STREQ("1048576", fields_text(&machine.words, "llc"));
	EXPECT_STREQ("16777216", fields_text(&machine.words, "dram"));
}

TEST_F(sys, an_efficiency_core_uses_its_own_pmu)
{
	struct kb_event instructions = { PERF_TYPE_HARDWARE, 1 }, raw = { PERF_TYPE_RAW, 0xc0 };
	struct pmu pmu;

	put(PMUS "software/type", "1");
	EXPECT_EQ(NULL, pmu_of(0).name);
	put(PMUS "cpu_core/type", "4");
	put(PMUS "cpu_core/cpus", "0-15");
	pmu = pmu_of(3);
	EXPECT_EQ(1, event_on(instructions, &pmu).config);

	put(PMUS "cpu_atom/type", "10");
	put(PMUS "cpu_atom/cpus", "16-23");
	pmu = pmu_of(17);
	EXPECT_STREQ("cpu_atom", pmu.name);
	EXPECT_EQ(10ULL << 32 | 1, event_on(instructions, &pmu).config);
	EXPECT_EQ(10, event_on(raw, &pmu).type);
	pmu = pmu_of(15);
	EXPECT_EQ(4ULL << 32 | 1, event_on(instructions, &pmu).config);
}

TEST_F(sys, without_sysfs_the_caches_are_those_that_it_would_give)
{
	struct caches bare, told;

	caches_find(&bare, 0);
	EXPECT_STRNE("sysfs", bare.source);
	sys_root = "";
	caches_find(&told, 0);
	if (!strcmp(bare.source, "CPUID"))
		EXPECT_EQ(told.llc, bare.llc);
}

static void put_cpu(int cpu, const char *name, const char *text)
{
	put(mem_printf(CPU_DIR "/cpu%d/%s", cpu, name), text);
}

TEST_F(sys, favoured_and_offline_cores_are_no_kind_of_their_own)
{
	put(CPU_DIR "/online", "0,2");
	put_cpu(0, "cpufreq/cpuinfo_max_freq", "4800000");
	put_cpu(2, "cpufreq/cpuinfo_max_freq", "5100000");
	put_cpu(0, "cache/index2/size", "2048K");
	put_cpu(2, "cache/index2/size", "2048K");
	EXPECT_STREQ("uniform", core_name(0));
	EXPECT_EQ(core_rank(0), core_rank(2));
}

TEST_F(sys, a_hybrid_processor_has_two_kinds_of_core)
{
	struct machine machine;

	put(CPU_DIR "/online", "0-3");
	put(PMUS "cpu_atom/type", "10");
	put(PMUS "cpu_atom/cpus", "0-1");
	put(PMUS "cpu_core/type", "4");
	put(PMUS "cpu_core/cpus", "2-3");
	put_cpu(1, "microcode/version", "0x12b");
	EXPECT_STREQ("performance (cpu_core)", core_name(3));
	EXPECT_LT(core_rank(2), core_rank(0));
	machine_probe(&machine, 1);
	EXPECT_STREQ("efficiency (cpu_atom)", fields_text(&machine.facts, "core_kind"));
	EXPECT_STREQ("0x12b", fields_text(&machine.facts, "microcode"));
}

TEST_F(sys, big_and_little_cores_are_ranked_and_named)
{
	static const char *const cores[][2] = {
		{ "0x00000000412fd050", "380" }, { "0x00000000411fd440", "1024" },
		{ "0x00000000411fd410", "870" },
	};

	put(CPU_DIR "/online", "0-2");
	for (int cpu = 0; cpu < 3; cpu++) {
		put_cpu(cpu, "regs/identification/midr_el1", cores[cpu][0]);
		put_cpu(cpu, "cpu_capacity", cores[cpu][1]);
	}
	put("/proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd05\n\n"
			     "processor\t: 1\nCPU implementer\t: 0x41\nCPU part\t: 0xd44\n");
	EXPECT_EQ(0, core_rank(1));
	EXPECT_EQ(1, core_rank(2));
	EXPECT_EQ(2, core_rank(0));
	EXPECT_STREQ("efficiency (part 0xd05)", core_name(0));
	EXPECT_STREQ("performance (part 0xd41)", core_name(2));
	EXPECT_STREQ("implementer 0x41 part 0xd44", cpu_name_by_kernel(1));
}

TEST_F(sys, a_run_takes_the_fast_kind_of_core_and_stays_on_it)
{
	int slow = cpu_pin(sched_getcpu()), fast = cpu_next(slow);

	put(CPU_DIR "/online", mem_printf("%d,%d", slow, fast));
	put_cpu(slow, "cpu_capacity", "400");
	put_cpu(fast, "cpu_capacity", "1024");
	EXPECT_EQ(fast, cpu_pin(-1));
	cpu_move_on();
	EXPECT_EQ(fast, cpu_pinned());
	EXPECT_EQ(slow, cpu_pin(slow));
}

TEST_F(sys, an_older_arm_kernel_gets_raw_codes)
{
	struct kb_event instructions = { PERF_TYPE_HARDWARE, 1 };
	struct pmu pmu;

	put(PMUS "armv8_cortex_a53/type", "8");
	put(PMUS "armv8_cortex_a53/cpus", "0-3");
	put(PMUS "armv8_cortex_a72/type", "9");
	put(PMUS "armv8_cortex_a72/cpus", "4-5");
	put(PMUS "armv8_cortex_a72/events/inst_retired", "event=0x0008");
	put("/proc/sys/kernel/osrelease", "6.1.0-18-arm64");
	pmu = pmu_of(4);
	EXPECT_EQ(9, event_on(instructions, &pmu).type);
	EXPECT_EQ(8, event_on(instructions, &pmu).config);
	put("/proc/sys/kernel/osrelease", "6.12.0");
	pmu = pmu_of(4);
	EXPECT_EQ(9ULL << 32 | 1, event_on(instructions, &pmu).config);
}

TEST_F(sys, s390_has_a_pmu_by_another_name)
{
	put(PMUS "cpum_cf/type", "8");
	put(PMUS "cpum_cf_diag/type", "9");
	EXPECT_STREQ("cpum_cf", pmu_of(0).name);
	EXPECT_EQ(0, pmu_of(0).type);
}

TEST_HARNESS_MAIN
