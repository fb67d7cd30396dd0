/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PLANTED_H
#define PLANTED_H

extern const struct kb_suite kb_suite_alloc, kb_suite_checksum, kb_suite_lock, kb_suite_math,
	kb_suite_sort, kb_suite_string, kb_suite_tree;

#endif /* PLANTED_H */
