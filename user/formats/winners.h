/* SPDX-License-Identifier: GPL-2.0-only */
/* Sentences about rivals: who wins, where, and by how much. */
#ifndef KBENCH_WINNERS_H
#define KBENCH_WINNERS_H

#include "formats/sheet.h"

/* A sentence that starts with spaces is an item of the one before it. */
void winners_describe(struct names *sentences, const struct sheet *sheet, const char *side);
/* What the outsider @variant does, as in "beats the best rival". NULL if they never meet. */
const char *winners_against(const struct sheet *sheet, const char *variant, const char *side);

#endif /* KBENCH_WINNERS_H */
