// SPDX-License-Identifier: GPL-2.0-only
#include <kbench/bench.h>
#include <linux/slab.h>

KBENCH(kmalloc_64)
{
	void *p = kmalloc(64, GFP_KERNEL);

	kb_keep(p);
	kfree(p);
}
