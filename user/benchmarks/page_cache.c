// SPDX-License-Identifier: GPL-2.0-only
/* The page cache, as a disk's file system uses it once the data are there. */
#include <kbench/operation.h>
#include <linux/pagemap.h>
#include <linux/uio.h>

/* More than one node of the xarray holds. */
#define NR_PAGES	128

static struct file *file;

/* Each page of the file starts with its index. */
KBENCH_ENTER()
{
	pgoff_t index;

	file = kb_file_of(kb_fd(kb_syscall(memfd_create, kb_user_string(kb, "kbench"), 0)));
	for (index = 0; file && index <= NR_PAGES; index++)
		kb_ok(kernel_write(file, &index, sizeof(index), &(loff_t){ index * PAGE_SIZE }));
}

KBENCH_USER_OP(filemap_get_folio, "filemap_get_folio() of a random page, and folio_put()")
{
	pgoff_t index = kb_below(NR_PAGES);
	struct folio *folio = filemap_get_folio(file->f_mapping, index);

	if (!kb_expect(!IS_ERR_OR_NULL(folio)))
		return;
	kb_expect(folio_contains(folio, index));
	folio_put(folio);
}

KBENCH_USER_OP(filemap_read, "filemap_read() of 64 bytes from a random page")
{
	pgoff_t index = kb_below(NR_PAGES), data[64 / sizeof(pgoff_t)];
	struct kvec kvec = { .iov_base = data, .iov_len = sizeof(data) };
	struct iov_iter iter;
	struct kiocb kiocb;

	init_sync_kiocb(&kiocb, file);
	kiocb.ki_pos = index * PAGE_SIZE;
	/* This file has no disk to read from. */
	kiocb.ki_flags |= IOCB_NOIO;
	iov_iter_kvec(&iter, READ, &kvec, 1, sizeof(data));
	if (kb_equal(filemap_read(&kiocb, &iter, 0), sizeof(data)))
		kb_equal(data[0], index);
}

KBENCH_USER_OP(filemap_add_truncate, "adding a new page, and truncate_inode_pages() to remove it")
{
	struct address_space *mapping = file->f_mapping;
	unsigned long nr_pages = mapping->nrpages;
	/* Well past any huge page that the file may have. */
	pgoff_t index = 1 << 16;
	struct folio *folio = __filemap_get_folio(mapping, index, FGP_LOCK | FGP_CREAT, GFP_KERNEL);

	if (!kb_allocated(!IS_ERR_OR_NULL(folio)))
		return;
	kb_equal(mapping->nrpages, nr_pages + 1);
	folio_unlock(folio);
	folio_put(folio);
	truncate_inode_pages(mapping, (loff_t)index * PAGE_SIZE);
	kb_equal(mapping->nrpages, nr_pages);
}
