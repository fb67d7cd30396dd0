// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lend copy_to_user() and copy_from_user() a buffer in the caller's address
 * space, for the length of one request. The caller never names an address.
 */
#include <linux/mman.h>
#include <linux/sizes.h>
#include <kbench/copy.h>
#include "module.h"

struct window {
	u8 *kernel;
	u8 __user *user;
	size_t bytes;
};

/* The buffer and its guards, from the start of a page to keep the offset. */
static struct window window_of(const struct kb_copies *c)
{
	size_t lead = KB_GUARD_BYTES + offset_in_page(c->home - KB_GUARD_BYTES);

	return (struct window){
		.kernel = c->home - lead,
		.user = (u8 __force __user *)*c->moved - lead,
		.bytes = lead + kb_copies_extent(c) + KB_GUARD_BYTES,
	};
}

static int transfer(struct window window, bool to_user)
{
	size_t at, size;

	for (at = 0; at < window.bytes; at += size) {
		size = min_t(size_t, window.bytes - at, SZ_256K);
		if (kbench_yield())
			return -EINTR;
		if (to_user ? copy_to_user(window.user + at, window.kernel + at, size) :
			      copy_from_user(window.kernel + at, window.user + at, size))
			return -EFAULT;
	}
	return 0;
}

static void give_back(struct kb_copies *c)
{
	struct window window = window_of(c);

	vm_munmap((unsigned long)window.user, window.bytes);
	*c->moved = c->home;
}

static int enter(struct kb_copies *c, u8 **buffer)
{
	struct window window;
	unsigned long user;
	int err;

	c->moved = buffer;
	c->home = *buffer;
	window = window_of(c);
	if (!current->mm || !kb_memory_available(window.bytes))
		return -ENOMEM;
	user = vm_mmap(NULL, 0, window.bytes, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS, 0);
	if (IS_ERR_VALUE(user))
		return (long)user == -EINTR ? -EINTR : -ENOMEM;

	*buffer = (u8 *)user + (c->home - window.kernel);
	err = transfer(window_of(c), true);
	if (err)
		give_back(c);
	return err;
}

int kb_user_dst_enter(struct kb_input *in)
{
	struct kb_copies *c = in->data;

	return enter(c, &c->dst);
}
EXPORT_SYMBOL_GPL(kb_user_dst_enter);

int kb_user_src_enter(struct kb_input *in)
{
	struct kb_copies *c = in->data;

	return enter(c, &c->src);
}
EXPORT_SYMBOL_GPL(kb_user_src_enter);

int kb_user_leave(struct kb_input *in)
{
	int err = transfer(window_of(in->data), false);

	give_back(in->data);
	return err;
}
EXPORT_SYMBOL_GPL(kb_user_leave);
