/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's test harness, less the macros that kbench defines too. */
#ifndef KBENCH_HARNESS_H
#define KBENCH_HARNESS_H

#include <kselftest_harness.h>

#undef __printf
#undef ARRAY_SIZE

#endif
