// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bsearch.h>
#include <linux/list_sort.h>
#include <linux/sort.h>
#include <linux/string.h>

static void swap_keys_only(void *a, void *b, int size)
{
	u32 key;

	memcpy(&key, a, sizeof(key));
	memcpy(a, b, sizeof(key));
	memcpy(b, &key, sizeof(key));
}

static int unstable(void *compare, const struct list_head *a, const struct list_head *b)
{
	return !(*(list_cmp_func_t *)compare)(NULL, b, a);
}

#define sort(base, nr, size, by, swap)		sort(base, nr, size, by, swap_keys_only)
#define list_sort(context, head, by)		list_sort(&(by), head, unstable)
#define bsearch(key, base, nr, size, by)	bsearch(key, base, (nr) - 1, size, by)

#include <common/suites/sort.c>
