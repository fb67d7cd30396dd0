// SPDX-License-Identifier: GPL-2.0-only
/* Asking which descriptors are ready, when one of them is. */
#include <kbench/operation.h>
#include <linux/eventpoll.h>
#include <linux/poll.h>

KBENCH_SIZE(watched, "4,100", 900, .help = "Descriptors that are watched");

static struct epoll_event __user *event;
static struct pollfd __user *pollfds;
static fd_set __user *readable;
static u64 __user *count;
static int epoll, ready;
static fd_set all;

KBENCH_ENTER()
{
	unsigned long i;

	pollfds = kb_user_alloc(kb, watched * sizeof(*pollfds));
	readable = kb_user_alloc(kb, sizeof(all));
	event = kb_user_copy(kb, &(struct epoll_event){ .events = EPOLLIN }, sizeof(*event));
	count = kb_user_copy(kb, &(u64){ 1 }, sizeof(*count));
	epoll = kb_fd(kb_syscall(epoll_create1, 0));
	memset(&all, 0, sizeof(all));
	for (i = 0; i < watched; i++) {
		/* Only the last has something to read. */
		struct pollfd pollfd = {
			.fd = kb_fd(kb_syscall(eventfd2, i == watched - 1, O_NONBLOCK)),
			.events = POLLIN,
		};

		if (kb->in->err)
			return;
		ready = pollfd.fd;
		__set_bit(ready, all.fds_bits);
		kb_equal(copy_to_user(&pollfds[i], &pollfd, sizeof(pollfd)), 0);
		kb_ok(kb_syscall(epoll_ctl, epoll, EPOLL_CTL_ADD, ready, event));
	}
}

KBENCH_USER_OP(poll, "poll() of eventfds, with no wait")
{
	short revents = 0;

	kb_equal(kb_syscall(poll, pollfds, watched, 0), 1);
	if (kb->checking)
		kb_expect(!get_user(revents, &pollfds[watched - 1].revents) && revents == POLLIN);
}

KBENCH_USER_OP(select, "filling a set of eventfds, and select(), which queues on each")
{
	kb_equal(copy_to_user(readable, &all, sizeof(all)), 0);
	kb_equal(kb_syscall(select, ready + 1, readable, NULL, NULL, NULL), 1);
}

KBENCH_USER_OP(epoll_wait, "an event loop's turn: epoll_wait(), and an eventfd's read and write")
{
	kb_equal(kb_syscall(epoll_wait, epoll, event, 1, MSEC_PER_SEC), 1);
	kb_equal(kb_syscall(read, ready, (char __user *)count, sizeof(*count)), sizeof(*count));
	if (kb->checking)
		kb_equal(kb_syscall(epoll_wait, epoll, event, 1, 0), 0);
	kb_equal(kb_syscall(write, ready, (char __user *)count, sizeof(*count)), sizeof(*count));
}

KBENCH_USER_OP(epoll_ctl, "epoll_ctl() to remove a descriptor, and to add it again")
{
	kb_equal(kb_syscall(epoll_ctl, epoll, EPOLL_CTL_DEL, ready, NULL), 0);
	kb_equal(kb_syscall(epoll_ctl, epoll, EPOLL_CTL_ADD, ready, event), 0);
}
