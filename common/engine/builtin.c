// SPDX-License-Identifier: GPL-2.0-only
/* The list of suites, which the build makes from their file names. */
#include <kbench/engine.h>

#define KB_SUITE(name)	&kb_suite_##name,

const struct kb_suite *const kb_builtin_suites[] = { KB_SUITES NULL };
