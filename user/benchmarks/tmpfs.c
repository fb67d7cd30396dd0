// SPDX-License-Identifier: GPL-2.0-only
/* Reading and writing a file on tmpfs. */
#include <kbench/operation.h>

#define NR_BLOCKS	8

KBENCH_SIZE(bytes, "100,4K,64K", SZ_1M, .help = "Size of a block", .kind = KBENCH_KIND_BYTES);

static char __user *from, *to;
static char *text;
static int fd;

KBENCH_SETUP()
{
	text = kbench_alloc(kb->in, bytes, KB_HEAP);
	if (kb_allocated(text))
		kb_fill_text(kb, text, bytes);
}

KBENCH_ENTER()
{
	int i;

	from = kb_user_copy(kb, text, bytes);
	to = kb_user_alloc(kb, bytes);
	fd = kb_fd(kb_syscall(memfd_create, kb_user_string(kb, "kbench"), 0));
	for (i = 0; i < NR_BLOCKS; i++)
		kb_equal(kb_syscall(write, fd, from, bytes), bytes);
}

static void read_block(struct kb_bench *kb, u32 block)
{
	kb_equal(kb_syscall(pread64, fd, to, bytes, block * bytes), bytes);
	if (kb->checking)
		kb_expect(kb_user_equals(to, text, bytes));
}

static void write_block(struct kb_bench *kb, u32 block)
{
	/* The old contents must not pass for the new. */
	if (kb->checking)
		kb_ok(kb_syscall(pwrite64, fd, to, bytes, block * bytes));
	kb_equal(kb_syscall(pwrite64, fd, from, bytes, block * bytes), bytes);
	if (kb->checking)
		read_block(kb, block);
}

KBENCH_USER_OP(pread, "pread() of one of eight blocks")
{
	read_block(kb, kb_below(NR_BLOCKS));
}

KBENCH_USER_OP(pwrite, "pwrite() over one of eight blocks")
{
	write_block(kb, kb_below(NR_BLOCKS));
}

KBENCH_USER_OP(append_truncate, "pwrite() of a block at the end, and ftruncate() to remove it")
{
	write_block(kb, NR_BLOCKS);
	kb_equal(kb_syscall(ftruncate, fd, NR_BLOCKS * bytes), 0);
}
