// SPDX-License-Identifier: GPL-2.0-only
/* The engine's clock in the tool. It has a file to itself, so that a test can link its own. */
#include <time.h>
#include <kbench/engine.h>

u64 kb_side_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

bool kb_side_has_counter(void)
{
#ifdef __x86_64__
	return true;
#else
	return KB_ALWAYS_COUNTER;
#endif
}
