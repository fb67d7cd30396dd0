// SPDX-License-Identifier: GPL-2.0-only
/* A binary heap of 64-bit keys, as perf and bcache keep. Its interface is that of Linux 6.11 on. */
#include <kbench/operation.h>
#include <linux/min_heap.h>

/* From Linux 6.13 the plain names are calls into a library that may not be built. */
#ifndef min_heap_pop_inline
#define min_heap_push_inline	min_heap_push
#define min_heap_pop_inline	min_heap_pop
#endif

KBENCH_SIZE(entries, "16,1K", SZ_1M, .help = "Keys in the heap");

static DEFINE_MIN_HEAP(u64, key_heap) heap;

static bool is_less(const void *a, const void *b, void *unused)
{
	return *(const u64 *)a < *(const u64 *)b;
}

static void exchange(void *a, void *b, void *unused)
{
	swap(*(u64 *)a, *(u64 *)b);
}

static const struct min_heap_callbacks callbacks = { .less = is_less, .swp = exchange };

KBENCH_SETUP()
{
	unsigned long i;

	heap = (struct key_heap){ .size = entries };
	heap.data = kbench_alloc(kb->in, entries * sizeof(u64), KB_HEAP);
	for (i = 0; kb_allocated(heap.data) && i < entries; i++)
		min_heap_push_inline(&heap, &(u64){ (u32)kb_any() }, &callbacks, NULL);
}

static bool is_heap(void)
{
	unsigned long i;

	for (i = 1; i < entries; i++)
		if (heap.data[i] < heap.data[(i - 1) / 2])
			return false;
	return heap.nr == entries;
}

/* The hold model of a queue of events: the earliest goes, and a later one comes. */
KBENCH_OP(min_heap_pop_push, "min_heap_pop(), and min_heap_push() of a later key")
{
	u64 key = heap.data[0] + (u32)kb_any();

	kb_expect(min_heap_pop_inline(&heap, &callbacks, NULL));
	kb_expect(min_heap_push_inline(&heap, &key, &callbacks, NULL));
	kb_verify(is_heap());
}
