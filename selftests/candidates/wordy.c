// SPDX-License-Identifier: GPL-2.0-only
/* A variant whose record fits no netlink message. */
#include <kbench/candidate.h>

static const char help[32761] = { [0 ... 32759] = 'x' };

static void run(struct kb_input *in, unsigned long ops)
{
}

static const struct kb_variant wordy = { .name = "wordy", .help = help, .run = run };

module_kbench_variant("memset", wordy);

MODULE_DESCRIPTION("An oversized kbench candidate for tests");
MODULE_LICENSE("GPL");
