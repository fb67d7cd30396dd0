// SPDX-License-Identifier: GPL-2.0-only
/* Operations that use up their input. */
#include <kbench/bench.h>
#include <linux/sort.h>

static u32 *keys;

KBENCH_PARAM(length, "16,256");

KBENCH_SETUP()
{
	keys = kbench_alloc(kb->in, length * sizeof(*keys), KB_HEAP);
	if (!keys)
		kb_fail(-ENOMEM, "no memory for the keys");
}

KBENCH_RESET()
{
	unsigned long i;

	for (i = 0; i < length; i++)
		keys[i] = kb_any();
}

static int compare(const void *a, const void *b)
{
	return (*(const u32 *)a > *(const u32 *)b) - (*(const u32 *)a < *(const u32 *)b);
}

KBENCH(heap)
{
	sort(keys, length, sizeof(*keys), compare, NULL);
	kb_answer(keys[length / 2]);
}

KBENCH(insertion)
{
	unsigned long i, j;

	for (i = 1; i < length; i++)
		for (j = i; j && keys[j - 1] > keys[j]; j--)
			swap(keys[j - 1], keys[j]);
	kb_answer(keys[length / 2]);
}
