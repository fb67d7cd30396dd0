// SPDX-License-Identifier: GPL-2.0-only
/* Bodies that go wrong in each of the ways that a first benchmark does. */
#include <kbench/bench.h>
#include <linux/delay.h>

static atomic_t shared;

KBENCH(right)
{
	kb_answer(kb_any() % 1000);
}

KBENCH(seldom_wrong)
{
	kb_answer(kb_any() % 1000 ?: 1);
}

KBENCH(too_slow_for_all)
{
	usleep_range(200, 300);
	kb_answer(kb_any() % 1000);
}

KBENCH(removed)
{
	(void)(kb_any() / 7);
}

KBENCH(sleeps)
{
	usleep_range(10, 20);
}

KBENCH(fails_late)
{
	static int calls;

	if (++calls > 100)
		kb_fail(-ENOSPC, "the ring is full");
}

KBENCH(counts)
{
	atomic_inc(&shared);
}
