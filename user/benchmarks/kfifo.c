// SPDX-License-Identifier: GPL-2.0-only
/* A ring buffer, as serial and input drivers keep. */
#include <kbench/operation.h>
#include <linux/kfifo.h>

#define RING_BYTES	4096

/* Neither divides the ring's size, so some copies wrap around its end. */
KBENCH_SIZE(bytes, "24,1000", SZ_2K, .help = "Size of a message", .kind = KBENCH_KIND_BYTES);

static struct kfifo_rec_ptr_2 records;
static struct kfifo stream;
static char *text, *copy;

KBENCH_SETUP()
{
	char *ring = kbench_alloc(kb->in, 2 * RING_BYTES, KB_HEAP);

	text = kbench_alloc(kb->in, RING_BYTES, KB_HEAP);
	copy = kbench_alloc(kb->in, bytes, KB_HEAP);
	if (!kb_allocated(ring && text && copy))
		return;
	kb_fill_text(kb, text, RING_BYTES);
	kb_ok(kfifo_init(&stream, ring, RING_BYTES));
	kb_ok(kfifo_init(&records, ring + RING_BYTES, RING_BYTES));
}

KBENCH_OP(kfifo_bytes, "kfifo_in() and kfifo_out() of a stream of bytes")
{
	const char *message = text + kb_below(RING_BYTES / 2);

	kb_equal(kfifo_in(&stream, message, bytes), bytes);
	kb_equal(kfifo_out(&stream, copy, bytes), bytes);
	kb_verify(!memcmp(copy, message, bytes));
}

KBENCH_OP(kfifo_record, "kfifo_in() and kfifo_out() of a record with its length")
{
	const char *message = text + kb_below(RING_BYTES / 2);

	kb_equal(kfifo_in(&records, message, bytes), bytes);
	kb_equal(kfifo_out(&records, copy, bytes), bytes);
	kb_verify(!memcmp(copy, message, bytes));
}
