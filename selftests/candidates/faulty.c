// SPDX-License-Identifier: GPL-2.0-only
/* A copy with a planted fault, to show that the debug guest would catch ours. */
#include <linux/slab.h>
#include <kbench/candidate.h>

static char *fault = "";
module_param(fault, charp, 0444);
MODULE_PARM_DESC(fault, "overrun, leak or sleep");

static noinline void misbehave(const u8 *src, size_t size)
{
	static int nr_leaks;
	u8 *memory;

	if (*fault == 'o') {
		memory = kmalloc(size - 1, GFP_ATOMIC);
		kb_opaque(memory);
		if (memory)
			(memcpy)(memory, src, size);
		kfree(memory);
	} else if (*fault == 'l' && nr_leaks < 64) {
		memory = kmalloc(size, GFP_ATOMIC);
		kb_opaque(memory);
		nr_leaks += !!memory;
	} else if (*fault == 's') {
		might_sleep();
	}
}

static __always_inline void copy(u8 *dst, const u8 *src, size_t size)
{
	misbehave(src, size);
	(memcpy)(dst, src, size);
}

KB_DEFINE_COPY(run, copy)

static const struct kb_variant faulty = { .name = "faulty", .run = run };

module_kbench_variant("memcpy", faulty);

MODULE_DESCRIPTION("A faulty kbench candidate for tests");
MODULE_LICENSE("GPL");
