// SPDX-License-Identifier: GPL-2.0-only
/* Lists of buffers for DMA. */
#include <kbench/operation.h>
#include <linux/scatterlist.h>

#define SECTOR_BYTES	512

/* A list of 256 is too long for one page, and is chained. */
KBENCH_SIZE(sectors, "4,256", SZ_64K, .help = "Entries in a list, each of 512 bytes");

static struct sg_table table;
static char *page, *copy;

/* The entries go round the sectors of one page. */
static char *sector(unsigned long i)
{
	return page + i * SECTOR_BYTES % PAGE_SIZE;
}

static bool make_list(struct kb_bench *kb, struct sg_table *list)
{
	struct scatterlist *sg;
	int i;

	if (!kb_ok(sg_alloc_table(list, sectors, GFP_KERNEL)))
		return false;
	for_each_sgtable_sg(list, sg, i)
		sg_set_buf(sg, sector(i), SECTOR_BYTES);
	return true;
}

KBENCH_SETUP()
{
	table = (struct sg_table){};
	page = kmalloc(PAGE_SIZE, GFP_KERNEL);
	copy = kbench_alloc(kb->in, sectors * SECTOR_BYTES, KB_HEAP);
	if (kb_allocated(page && copy) && make_list(kb, &table))
		kb_fill_text(kb, page, PAGE_SIZE);
}

KBENCH_TEARDOWN()
{
	sg_free_table(&table);
	kfree(page);
}

KBENCH_OP(sg_alloc_table, "sg_alloc_table(), sg_set_buf() of each entry, and sg_free_table()",
	  KB_IN_SOFTWARE)
{
	struct sg_table list;

	if (!make_list(kb, &list))
		return;
	if (kb->checking)
		kb_expect(sg_virt(sg_last(list.sgl, sectors)) == sector(sectors - 1));
	sg_free_table(&list);
}

KBENCH_OP(sg_nents, "sg_nents(), which walks the list")
{
	kb_equal(sg_nents(table.sgl), sectors);
}

KBENCH_OP(sg_copy_to_buffer, "sg_copy_to_buffer() of the whole list")
{
	size_t bytes = sectors * SECTOR_BYTES;
	unsigned long i;

	if (kb->checking)
		memset(copy, 0, bytes);
	kb_equal(sg_copy_to_buffer(table.sgl, sectors, copy, bytes), bytes);
	for (i = 0; kb->checking && i < sectors; i++)
		kb_expect(!memcmp(copy + i * SECTOR_BYTES, sector(i), SECTOR_BYTES));
}
