// SPDX-License-Identifier: GPL-2.0-only
/* Unix sockets, with one task at both ends. */
#include <kbench/operation.h>
#include <linux/net.h>

/* A larger message could fill the socket, and no other task would empty it. */
KBENCH_SIZE(bytes, "100,16K", SZ_64K, .help = "Size of a message", .kind = KBENCH_KIND_BYTES);

static int stream[2], datagram[2];
static char __user *from, *to;
static char *text;

KBENCH_SETUP()
{
	text = kbench_alloc(kb->in, bytes, KB_HEAP);
	if (kb_allocated(text))
		kb_fill_text(kb, text, bytes);
}

static void make_pair(struct kb_bench *kb, int type, int *ends)
{
	int __user *made = kb_user_alloc(kb, 2 * sizeof(*ends));

	if (!kb_ok(kb_syscall(socketpair, AF_UNIX, type | SOCK_NONBLOCK, 0, made)) ||
	    !kb_equal(copy_from_user(ends, made, 2 * sizeof(*ends)), 0))
		return;
	kb_fd(ends[0]);
	kb_fd(ends[1]);
}

KBENCH_ENTER()
{
	from = kb_user_copy(kb, text, bytes);
	to = kb_user_alloc(kb, bytes);
	make_pair(kb, SOCK_STREAM, stream);
	make_pair(kb, SOCK_DGRAM, datagram);
}

static void send_and_receive(struct kb_bench *kb, const int *ends)
{
	kb_equal(kb_syscall(sendto, ends[0], from, bytes, 0, NULL, 0), bytes);
	kb_equal(kb_syscall(recvfrom, ends[1], to, bytes, 0, NULL, NULL), bytes);
	if (kb->checking)
		kb_expect(kb_user_equals(to, text, bytes));
}

KBENCH_USER_OP(unix_stream, "send() and recv() on a stream")
{
	send_and_receive(kb, stream);
}

KBENCH_USER_OP(unix_datagram, "send() and recv() of a datagram")
{
	send_and_receive(kb, datagram);
}
