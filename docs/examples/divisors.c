// SPDX-License-Identifier: GPL-2.0-only
#include <kbench/bench.h>
#include <linux/gcd.h>

static noinline unsigned long euclid(unsigned long a, unsigned long b)
{
	while (b) {
		a %= b;
		swap(a, b);
	}
	return a;
}

KBENCH(gcd)
{
	kb_answer(gcd(kb_any(), kb_any()));
}

KBENCH(euclid)
{
	kb_answer(euclid(kb_any(), kb_any()));
}
