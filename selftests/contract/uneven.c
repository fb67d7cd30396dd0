// SPDX-License-Identifier: GPL-2.0-only
/* Bodies whose threads do very different work, for --threads 2. */
#include <kbench/bench.h>
#include <linux/delay.h>
#include <linux/rcupdate.h>

KBENCH(second_sleeps)
{
	if (kb_thread() == 1)
		msleep(100);
}

KBENCH(both_sleep)
{
	msleep(20 + 10 * kb_thread());
}

KBENCH(rcu_writer)
{
	if (kb_thread() == 1) {
		synchronize_rcu();
	} else {
		rcu_read_lock();
		rcu_read_unlock();
	}
}

KBENCH(second_stalls)
{
	if (kb_thread() == 1)
		msleep(2500);
}
