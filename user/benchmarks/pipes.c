// SPDX-License-Identifier: GPL-2.0-only
/* A pipe, with one task at both ends. wakeups.c has the task switches. */
#include <kbench/operation.h>

KBENCH_SIZE(bytes, "100,4K,64K", SZ_64K, .help = "Size of a write", .kind = KBENCH_KIND_BYTES);

static char __user *from, *to;
static int ends[2];
static char *text;

KBENCH_SETUP()
{
	text = kbench_alloc(kb->in, bytes, KB_HEAP);
	if (kb_allocated(text))
		kb_fill_text(kb, text, bytes);
}

KBENCH_ENTER()
{
	int __user *made = kb_user_alloc(kb, sizeof(ends));

	from = kb_user_copy(kb, text, bytes);
	to = kb_user_alloc(kb, bytes);
	if (!kb_ok(kb_syscall(pipe2, made, O_NONBLOCK)) ||
	    !kb_equal(copy_from_user(ends, made, sizeof(ends)), 0))
		return;
	kb_fd(ends[0]);
	if (kb_syscall(fcntl, kb_fd(ends[1]), F_GETPIPE_SZ, 0) < bytes)
		kb_fail(-EOPNOTSUPP, "a pipe does not hold %lu bytes", bytes);
}

KBENCH_USER_OP(pipe_write_read, "write() to a pipe, and read() from it")
{
	kb_equal(kb_syscall(write, ends[1], from, bytes), bytes);
	kb_equal(kb_syscall(read, ends[0], to, bytes), bytes);
	if (kb->checking)
		kb_expect(kb_user_equals(to, text, bytes));
}
