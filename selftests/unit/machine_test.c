// SPDX-License-Identifier: GPL-2.0-only
/* Machines that this one is not, as made-up /sys trees. */
#include <ftw.h>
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

TEST_HARNESS_MAIN
