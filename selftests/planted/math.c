// SPDX-License-Identifier: GPL-2.0-only
#include <linux/gcd.h>
#include <kbench/contract.h>

#define gcd(a, b)	((a) ? gcd(a, b) : 0)
/* It is one short for exact squares. */
#define int_sqrt(a)	int_sqrt((a) - !!(a))

#include <module/suites/math.c>
