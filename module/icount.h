/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_ICOUNT_H
#define KBENCH_ICOUNT_H

#include <linux/types.h>

/* Whether the module was told that the machine's clock counts instructions. */
bool kb_icount_is_on(void);
/* Start from 0. Returns -ENOEXEC if the clock proves to do no such thing. */
int kb_icount_open(void);
/* The instructions that this task has run since, outside these functions. It may sleep. */
u64 kb_icount_read(void);

#endif /* KBENCH_ICOUNT_H */
