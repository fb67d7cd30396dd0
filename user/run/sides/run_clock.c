// SPDX-License-Identifier: GPL-2.0-only
/* The engine's clock of CPU time. It has a file to itself, so that a test can link its own. */
#include <time.h>
#include <kbench/engine.h>

u64 kb_side_run_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}
