/* SPDX-License-Identifier: GPL-2.0-only */
/* The contract, with the ready-made inputs for bitmaps and for copies. */
#ifndef KBENCH_SUITE_H
#define KBENCH_SUITE_H

#include <kbench/bitmap.h>
#include <kbench/contract.h>
#include <kbench/copy.h>

#endif /* KBENCH_SUITE_H */
