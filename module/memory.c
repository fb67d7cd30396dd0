// SPDX-License-Identifier: GPL-2.0-only
/* Buffers with a known backing, which never cost anyone else their memory. */
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include "module.h"

/*
 * kvmalloc() would change the backing with the size, at a point of its choosing. Only in User-Mode
 * Linux is all memory the host's small pages, and there vmalloc() costs a system call for each.
 */
#define MAX_SLAB_BYTES	SZ_16K
#define GFP_SLAB	(GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)
#define GFP_BUFFER	(GFP_KERNEL | __GFP_NOWARN | KB_VMALLOC_MAYFAIL)

/* vmalloc() would sooner wake the OOM killer than fail, so look first. */
bool kb_memory_available(size_t bytes)
{
	long pages = bytes >> PAGE_SHIFT;

	return pages + pages / 8 + (SZ_8M >> PAGE_SHIFT) < si_mem_available();
}

#ifdef KB_HAVE_VMALLOC_HUGE
/* vmalloc_huge() falls back to base pages without a word. */
static bool is_huge(const u8 *memory, size_t bytes)
{
	unsigned long first = 0;
	size_t at;

	for (at = 0; at < bytes; at += PAGE_SIZE) {
		unsigned long pfn = vmalloc_to_pfn(memory + at);

		if (IS_ALIGNED(at, PMD_SIZE))
			first = round_down(pfn, PMD_SIZE >> PAGE_SHIFT);
		if (pfn != first + ((at & (PMD_SIZE - 1)) >> PAGE_SHIFT))
			return false;
	}
	return IS_ALIGNED((unsigned long)memory, PMD_SIZE);
}

static void *alloc_huge(size_t bytes, int *err)
{
	void *memory;

	bytes = ALIGN(bytes, PMD_SIZE);
	memory = vmalloc_huge(bytes, GFP_BUFFER);
	if (memory && is_huge(memory, bytes))
		return memory;
	*err = memory ? -EOPNOTSUPP : -ENOMEM;
	vfree(memory);
	return NULL;
}
#else
static void *alloc_huge(size_t bytes, int *err)
{
	*err = -EOPNOTSUPP;
	return NULL;
}
#endif

void *kb_side_alloc(size_t bytes, enum kb_backing backing, int *err)
{
	void *memory;
	int why = -ENOMEM;

	if (backing == KB_HEAP && bytes <= MAX_SLAB_BYTES)
		memory = kzalloc(bytes, GFP_SLAB);
	else if (!kb_memory_available(bytes))
		memory = NULL;
	else if (backing == KB_HEAP && IS_ENABLED(CONFIG_UML))
		memory = kvzalloc(bytes, GFP_BUFFER);
	else if (backing == KB_HUGE_PAGES)
		memory = alloc_huge(bytes, &why);
	else
		memory = __vmalloc(bytes, GFP_BUFFER | (backing == KB_HEAP ? __GFP_ZERO : 0));
	if (!memory)
		*err = why;
	return memory;
}

void kb_side_free(void *memory, size_t bytes, enum kb_backing backing)
{
	kvfree(memory);
}
