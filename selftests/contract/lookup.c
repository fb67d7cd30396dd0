// SPDX-License-Identifier: GPL-2.0-only
/* An input that needs tearing down. */
#include <kbench/bench.h>
#include <linux/xarray.h>

static DEFINE_XARRAY(array);

KBENCH_PARAM(entries, "16,1K,64K", .help = "Entries in the array");

KBENCH_SETUP()
{
	unsigned long i;

	for (i = 0; i < entries; i++)
		if (xa_err(xa_store(&array, i, xa_mk_value(i), GFP_KERNEL)))
			return kb_fail(-ENOMEM, "no memory for entry %lu", i);
}

KBENCH_TEARDOWN()
{
	xa_destroy(&array);
}

KBENCH_ATOMIC(index)
{
	kb_answer(kb_below(entries));
}

KBENCH_ATOMIC(xa_load)
{
	kb_answer(xa_to_value(xa_load(&array, kb_below(entries))));
}
