// SPDX-License-Identifier: GPL-2.0-only
/* Copies through an iov_iter of four segments. */
#include <kbench/operation.h>
#include <linux/bvec.h>
#include <linux/uio.h>

#define NR_SEGMENTS	4

KBENCH_SIZE(segment, "64,4K", SZ_4K, .help = "Bytes in a segment");

static struct bio_vec bvecs[NR_SEGMENTS];
static struct kvec kvecs[NR_SEGMENTS];
static struct iovec __user *iovecs;
static char __user *user;
static char *text, *copy;
static size_t bytes;

/* The kvecs and bvecs hold the text, a segment in each page. */
KBENCH_SETUP()
{
	char *pages = kbench_alloc(kb->in, NR_SEGMENTS * PAGE_SIZE, KB_BASE_PAGES);
	int i;

	bytes = NR_SEGMENTS * segment;
	text = kbench_alloc(kb->in, bytes, KB_HEAP);
	copy = kbench_alloc(kb->in, bytes, KB_HEAP);
	if (!kb_allocated(pages && text && copy))
		return;
	kb_fill_text(kb, text, bytes);
	for (i = 0; i < NR_SEGMENTS; i++) {
		char *page = memcpy(pages + i * PAGE_SIZE, text + i * segment, segment);

		kvecs[i] = (struct kvec){ .iov_base = page, .iov_len = segment };
		bvecs[i] = (struct bio_vec){ .bv_page = vmalloc_to_page(page), .bv_len = segment };
	}
}

KBENCH_ENTER()
{
	struct iovec made[NR_SEGMENTS];
	int i;

	user = kb_user_alloc(kb, bytes);
	for (i = 0; i < NR_SEGMENTS; i++)
		made[i] = (struct iovec){ .iov_base = user + i * segment, .iov_len = segment };
	iovecs = kb_user_copy(kb, made, sizeof(made));
}

static void gather(struct kb_bench *kb, struct iov_iter *iter)
{
	if (kb->checking)
		memset(copy, 0, bytes);
	kb_equal(copy_from_iter(copy, bytes, iter), bytes);
	if (kb->checking)
		kb_expect(!memcmp(copy, text, bytes));
}

KBENCH_OP(copy_from_kvec, "copy_from_iter() from kernel buffers")
{
	struct iov_iter iter;

	iov_iter_kvec(&iter, WRITE, kvecs, NR_SEGMENTS, bytes);
	gather(kb, &iter);
}

KBENCH_OP(copy_from_bvec, "copy_from_iter() from pages")
{
	struct iov_iter iter;

	iov_iter_bvec(&iter, WRITE, bvecs, NR_SEGMENTS, bytes);
	gather(kb, &iter);
}

KBENCH_USER_OP(copy_to_iovec, "import_iovec() and copy_to_iter(), as in readv()")
{
	struct iovec stack[UIO_FASTIOV], *allocated = stack;
	struct iov_iter iter;

	if (!kb_ok(import_iovec(READ, iovecs, NR_SEGMENTS, UIO_FASTIOV, &allocated, &iter)))
		return;
	kb_equal(copy_to_iter(text, bytes, &iter), bytes);
	kfree(allocated);
	if (kb->checking)
		kb_expect(kb_user_equals(user, text, bytes));
}
