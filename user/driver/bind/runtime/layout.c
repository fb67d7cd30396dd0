// SPDX-License-Identifier: GPL-2.0-only
/* Tells suites.py where the members are, in the order of its class Layout. */
#include <kbench/contract.h>

const u32 kb_layout[] = {
	sizeof(struct kb_suite),
	offsetof(struct kb_suite, name),
	offsetof(struct kb_suite, variants),
	offsetof(struct kb_suite, nr_variants),
	sizeof(struct kb_variant),
	offsetof(struct kb_variant, name),
	offsetof(struct kb_variant, run),
	offsetof(struct kb_variant, on_request),
};
