// SPDX-License-Identifier: GPL-2.0-only
/* A body that overflows the kernel's stack. */
#include <kbench/bench.h>

static noinline u64 descend(u64 depth)
{
	u64 frame[32] = { depth };

	barrier_data(frame);
	return depth ? descend(depth - 1) + READ_ONCE(frame[0]) : 0;
}

KBENCH(deep)
{
	kb_keep(descend(100000));
}
