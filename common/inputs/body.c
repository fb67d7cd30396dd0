// SPDX-License-Identifier: GPL-2.0-only
/* Alone in its file, so that a caller must assume the worst of it. */
#include <kbench/contract.h>

__kb_timed unsigned long kbench_body(unsigned long sum, unsigned long bit)
{
	return sum + bit;
}
EXPORT_SYMBOL_GPL(kbench_body);
