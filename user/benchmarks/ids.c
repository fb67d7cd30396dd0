// SPDX-License-Identifier: GPL-2.0-only
/* Allocating small integers, as for devices, mounts and processes. */
#include <kbench/operation.h>
#include <linux/idr.h>

KBENCH_SIZE(ids, "32,2K", SZ_1M, .help = "IDs that are in use");

static struct ida ida;
static struct idr idr;

/* The IDs from 0 up are all taken, so one that is freed is the next to be given out. */
KBENCH_SETUP()
{
	unsigned long id;

	ida_init(&ida);
	idr_init(&idr);
	for (id = 0; id < ids && !kb->in->err; id++) {
		kb_equal(ida_alloc(&ida, GFP_KERNEL), id);
		kb_equal(idr_alloc(&idr, xa_mk_value(id), 0, 0, GFP_KERNEL), id);
		kb_ok(kbench_yield());
	}
}

KBENCH_TEARDOWN()
{
	ida_destroy(&ida);
	idr_destroy(&idr);
}

KBENCH_OP(ida_free_alloc, "ida_free() of a random ID, and ida_alloc()", KB_IN_SOFTWARE)
{
	u32 id = kb_below(ids);

	if (kb->in->err)
		return;
	ida_free(&ida, id);
	kb_equal(ida_alloc(&ida, GFP_KERNEL), id);
}

KBENCH_OP(idr_remove_alloc, "idr_remove() of a random ID, and idr_alloc()")
{
	u32 id = kb_below(ids);

	kb_expect(idr_remove(&idr, id) == xa_mk_value(id));
	kb_equal(idr_alloc(&idr, xa_mk_value(id), 0, 0, GFP_KERNEL), id);
}

KBENCH_OP(idr_find, "idr_find() of a random ID")
{
	u32 id = kb_below(ids);

	kb_expect(idr_find(&idr, id) == xa_mk_value(id));
}
