// SPDX-License-Identifier: GPL-2.0-only
/* The table of file descriptors. */
#include <kbench/operation.h>

/* So many are closed by a program that is about to exec, though few of them are open. */
#define RANGE	64

KBENCH_SIZE(held, "8,400", 900, .help = "Descriptors that are open already");

static int fd, last;

KBENCH_ENTER()
{
	unsigned long i;

	fd = kb_fd(kb_syscall(eventfd2, 0, 0));
	last = fd;
	for (i = 1; i < held && last >= 0; i++)
		last = kb_fd(kb_syscall(dup, fd));
	for (i = 1; i <= RANGE; i++)
		if (kb_syscall(fcntl, last + i, F_GETFD, 0) != -EBADF)
			kb_fail(-EOPNOTSUPP, "descriptor %lu is in use", last + i);
	/* Grow the table, so that it holds the whole range. */
	kb_syscall(close, kb_syscall(fcntl, fd, F_DUPFD, last + RANGE));
}

KBENCH_USER_OP(dup_close, "dup() and close()")
{
	if (kb_equal(kb_syscall(dup, fd), last + 1))
		kb_equal(kb_syscall(close, last + 1), 0);
}

KBENCH_USER_OP(close_range, "dup(), and close_range() of it and 63 unused descriptors")
{
	if (kb_equal(kb_syscall(dup, fd), last + 1))
		kb_equal(kb_syscall(close_range, last + 1, last + RANGE, 0), 0);
	if (kb->checking)
		kb_equal(kb_syscall(close, last + 1), -EBADF);
}

KBENCH_USER_OP(fcntl_getfl, "fcntl(F_GETFL), which does little but look its descriptor up")
{
	kb_equal(kb_syscall(fcntl, last, F_GETFL, 0), O_RDWR);
}

KBENCH_USER_OP(fget_fput, "fget() and fput(), as each system call of a threaded program does")
{
	struct file *file = fget(last);

	if (kb_expect(file))
		fput(file);
}
