// SPDX-License-Identifier: GPL-2.0-only
/* Mapping, touching, protecting and unmapping user memory. */
#include <kbench/operation.h>

#define READ_WRITE	(PROT_READ | PROT_WRITE)
#define ANONYMOUS	(MAP_PRIVATE | MAP_ANONYMOUS)

KBENCH_SIZE(pages, "1,32", SZ_4K, .help = "Pages in a mapping");

static unsigned long area, bytes;
static struct file *file;

KBENCH_ENTER()
{
	int fd = kb_fd(kb_syscall(memfd_create, kb_user_string(kb, "kbench"), 0));
	char __user *one = kb_user_string(kb, "\1");
	unsigned long at;

	/* The area lies within a larger mapping, as a part of a heap does. */
	bytes = pages * PAGE_SIZE;
	area = (unsigned long)kb_user_alloc(kb, bytes + 2 * PAGE_SIZE) + PAGE_SIZE;
	/* Each page of the file starts with a byte of 1. */
	for (at = 0; at < bytes; at += PAGE_SIZE)
		kb_equal(kb_syscall(pwrite64, fd, one, 1, at), 1);
	file = kb_file_of(fd);
}

/* The first byte of a page, or a negative errno. */
static int peek(unsigned long address)
{
	u8 byte;

	return get_user(byte, (u8 __user *)address) ?: byte;
}

static int poke(unsigned long address)
{
	return put_user(1, (u8 __user *)address);
}

static void poke_all(struct kb_bench *kb, unsigned long start)
{
	unsigned long at;

	for (at = start; at < start + bytes; at += PAGE_SIZE)
		kb_ok(poke(at));
}

KBENCH_USER_OP(mmap_munmap, "mmap() and munmap() of memory that is never touched")
{
	unsigned long start = vm_mmap(NULL, 0, bytes, READ_WRITE, ANONYMOUS, 0);

	if (!kb_ok(start))
		return;
	kb_equal(kb_syscall(munmap, start, bytes), 0);
	if (kb->checking)
		kb_equal(peek(start), -EFAULT);
}

KBENCH_USER_OP(anon_fault, "mmap(), a write fault on each page, and munmap()")
{
	unsigned long start = vm_mmap(NULL, 0, bytes, READ_WRITE, ANONYMOUS, 0);

	if (!kb_ok(start))
		return;
	poke_all(kb, start);
	if (kb->checking)
		kb_expect(peek(start) == 1 && peek(start + bytes - 1) == 0);
	kb_equal(kb_syscall(munmap, start, bytes), 0);
}

KBENCH_USER_OP(file_fault, "mmap() of a tmpfs file, a read of each page, and munmap()")
{
	unsigned long start = vm_mmap(file, 0, bytes, PROT_READ, MAP_SHARED, 0), at;

	if (!kb_ok(start))
		return;
	for (at = start; at < start + bytes; at += PAGE_SIZE)
		kb_equal(peek(at), 1);
	kb_equal(kb_syscall(munmap, start, bytes), 0);
}

KBENCH_USER_OP(dontneed, "a write fault on each page, and madvise(MADV_DONTNEED), as in malloc()")
{
	poke_all(kb, area);
	kb_equal(kb_syscall(madvise, area, bytes, MADV_DONTNEED), 0);
	if (kb->checking)
		kb_equal(peek(area), 0);
}

KBENCH_USER_OP(mprotect, "mprotect() to read-only and back, which splits and merges a mapping")
{
	kb_equal(kb_syscall(mprotect, area, bytes, PROT_READ), 0);
	if (kb->checking)
		kb_equal(poke(area), -EFAULT);
	kb_equal(kb_syscall(mprotect, area, bytes, READ_WRITE), 0);
	if (kb->checking)
		kb_ok(poke(area));
}
