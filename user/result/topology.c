// SPDX-License-Identifier: GPL-2.0-only
/* Find out whether the CPUs that a benchmark's threads ran on share a core or a cache. */
#include <kbench/engine.h>
#include "machine/machine.h"
#include "result/result.h"

/* Two CPUs share a thing if they list the same CPUs for it. The closest comes first. */
static const struct {
	const char *file, *name;
} levels[] = {
	{ "topology/thread_siblings_list", "core" },
	{ "cache/index2/shared_cpu_list", "L2" },
	{ "cache/index3/shared_cpu_list", "L3" },
};

const char *threads_sharing(const struct kb_thread *threads, size_t nr)
{
	bool known = false;

	for_each_in(level, levels, ARRAY_SIZE(levels)) {
		struct fields seen = {};

		for_each_in(thread, threads, nr) {
			const char *list = sys_read(CPU_DIR "/cpu%u/%s", thread->cpu, level->file);

			if (list && fields_find(&seen, list))
				return level->name;
			if (list)
				fields_add_bool(&seen, list, true);
		}
		known = seen.nr == nr;
	}
	return known ? "nothing" : "unknown";
}
