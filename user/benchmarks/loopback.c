// SPDX-License-Identifier: GPL-2.0-only
/* UDP and TCP between two sockets of one task, through the loopback device. */
#include <kbench/operation.h>
#include <linux/in.h>
#include <linux/net.h>
#include <linux/netdevice.h>
#include <linux/nsproxy.h>
#include <linux/tcp.h>

/* A larger message could fill the socket, and no other task would empty it. */
KBENCH_SIZE(bytes, "64,1400", SZ_16K, .help = "Size of a message", .kind = KBENCH_KIND_BYTES);

static struct pair { int sender, receiver; } udp, tcp;
static char __user *from, *to;
static char *text;

KBENCH_SETUP()
{
	text = kbench_alloc(kb->in, bytes, KB_HEAP);
	if (kb_allocated(text))
		kb_fill_text(kb, text, bytes);
}

/* The receiver gets a free port, and the sender is connected to it. */
static struct pair connect_pair(struct kb_bench *kb, int type)
{
	struct sockaddr_in any_port = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr __user *address = kb_user_copy(kb, &any_port, sizeof(any_port));
	int __user *length = kb_user_copy(kb, &(int){ sizeof(any_port) }, sizeof(int));
	struct pair pair = {
		.sender = kb_fd(kb_syscall(socket, AF_INET, type, 0)),
		.receiver = kb_fd(kb_syscall(socket, AF_INET, type, 0)),
	};
	long err = kb_syscall(bind, pair.receiver, address, sizeof(any_port)) ?:
		   kb_syscall(getsockname, pair.receiver, address, length) ?:
		   (type == SOCK_STREAM ? kb_syscall(listen, pair.receiver, 1) : 0) ?:
		   kb_syscall(connect, pair.sender, address, sizeof(any_port));

	if (kb_ok(err) && type == SOCK_STREAM)
		pair.receiver = kb_fd(kb_syscall(accept4, pair.receiver, NULL, NULL, 0));
	return pair;
}

KBENCH_ENTER()
{
	/* Close with a reset, which leaves no socket behind in TIME_WAIT. */
	char __user *linger = kb_user_copy(kb, &(struct linger){ 1, 0 }, sizeof(struct linger));
	char __user *on = kb_user_copy(kb, &(int){ 1 }, sizeof(int));

	/* connect() would wait for two minutes. */
	if (!netif_running(current->nsproxy->net_ns->loopback_dev)) {
		kb_fail(-EOPNOTSUPP, "the loopback device is down");
		return;
	}
	from = kb_user_copy(kb, text, bytes);
	to = kb_user_alloc(kb, bytes);
	udp = connect_pair(kb, SOCK_DGRAM);
	tcp = connect_pair(kb, SOCK_STREAM);
	kb_ok(kb_syscall(setsockopt, tcp.sender, SOL_SOCKET, SO_LINGER, linger,
			 sizeof(struct linger)));
	kb_ok(kb_syscall(setsockopt, tcp.sender, SOL_TCP, TCP_NODELAY, on, sizeof(int)));
}

static void send_and_receive(struct kb_bench *kb, struct pair pair)
{
	if (kb_equal(kb_syscall(sendto, pair.sender, from, bytes, MSG_NOSIGNAL, NULL, 0), bytes))
		kb_equal(kb_syscall(recvfrom, pair.receiver, to, bytes, MSG_WAITALL, NULL, NULL),
			 bytes);
	if (kb->checking)
		kb_expect(kb_user_equals(to, text, bytes));
}

KBENCH_USER_OP(udp_send_recv, "send() and recv() of a datagram")
{
	send_and_receive(kb, udp);
}

KBENCH_USER_OP(tcp_send_recv, "send() and recv() on a connection, with its acknowledgements")
{
	send_and_receive(kb, tcp);
}
