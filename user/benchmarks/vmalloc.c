// SPDX-License-Identifier: GPL-2.0-only
/* Memory that is contiguous only in the kernel's address space. */
#include <kbench/operation.h>
#include <linux/vmalloc.h>

#define BY_THE_HOST	.unlike_x86 = KB_IF_UML("each change of a mapping is a call to the host")

/* A thread's stack, and a large table. */
KBENCH_SIZE(pages, "4,64", SZ_4K, .help = "Pages in an area");

static struct page **backing;

KBENCH_SETUP()
{
	char *area = kbench_alloc(kb->in, pages * PAGE_SIZE, KB_BASE_PAGES);
	unsigned long i;

	backing = kbench_alloc(kb->in, pages * sizeof(*backing), KB_HEAP);
	if (!kb_allocated(area && backing))
		return;
	for (i = 0; i < pages; i++)
		backing[i] = vmalloc_to_page(area + i * PAGE_SIZE);
}

KBENCH_OP(vmalloc_vfree, "vmalloc() and vfree()", BY_THE_HOST)
{
	unsigned long *area = vmalloc(pages * PAGE_SIZE), i;

	if (!kb_allocated(area))
		return;
	/* Each page must be there, and be another. */
	for (i = 0; kb->checking && i < pages; i++)
		area[i * PAGE_SIZE / sizeof(*area)] = i;
	for (i = 0; kb->checking && i < pages; i++)
		kb_equal(area[i * PAGE_SIZE / sizeof(*area)], i);
	vfree(area);
}

KBENCH_OP(vmap_vunmap, "vmap() and vunmap() of pages that exist", BY_THE_HOST)
{
	char *area = vmap(backing, pages, VM_MAP, PAGE_KERNEL);
	unsigned long i;

	if (!kb_allocated(area))
		return;
	for (i = 0; kb->checking && i < pages; i++)
		kb_expect(vmalloc_to_page(area + i * PAGE_SIZE) == backing[i]);
	vunmap(area);
}
