// SPDX-License-Identifier: GPL-2.0-only
/* Allocating and freeing many objects in one call, as network drivers and io_uring do. */
#include <kbench/operation.h>
#include <linux/slab.h>

/* An sk_buff's size. */
#define OBJECT_BYTES	256

#if !KB_SINCE(6, 14)
#define alloc_pages_bulk	alloc_pages_bulk_array
#endif

KBENCH_SIZE(objects, "16,128", SZ_4K, .help = "Objects in a call");

static struct kmem_cache *cache;
static void **batch;

KBENCH_SETUP()
{
	cache = kmem_cache_create("kbench_bulk", OBJECT_BYTES, 0, SLAB_HWCACHE_ALIGN, NULL);
	batch = kbench_alloc(kb->in, objects * sizeof(*batch), KB_HEAP);
	kb_allocated(cache && batch);
}

KBENCH_TEARDOWN()
{
	kmem_cache_destroy(cache);
}

static bool are_distinct(void)
{
	unsigned long i, j;

	for (i = 0; i < objects; i++)
		for (j = 0; j < i; j++)
			if (batch[i] == batch[j])
				return false;
	return true;
}

KBENCH_OP(slab_bulk, "kmem_cache_alloc_bulk() and kmem_cache_free_bulk() of the whole batch",
	  KB_IN_SOFTWARE)
{
	if (!kb_allocated(kmem_cache_alloc_bulk(cache, GFP_KERNEL, objects, batch)))
		return;
	if (kb->checking)
		kb_expect(are_distinct());
	kmem_cache_free_bulk(cache, objects, batch);
}

KBENCH_OP(pages_bulk, "alloc_pages_bulk() and release_pages() of the whole batch", KB_IN_SOFTWARE)
{
	struct page **pages = memset(batch, 0, objects * sizeof(*batch));
	unsigned long nr = 0, before;

	/* It may fill only a part of the array. */
	do {
		before = nr;
		nr = alloc_pages_bulk(GFP_KERNEL, objects, pages);
	} while (nr > before && nr < objects);
	if (kb_allocated(nr == objects) && kb->checking)
		kb_expect(are_distinct());
	release_pages(pages, nr);
}
