/* SPDX-License-Identifier: GPL-2.0-only */
/* Advice for a kernel that loads only signed modules. */
#ifndef KBENCH_RUN_SIDES_SIGNING_H
#define KBENCH_RUN_SIDES_SIGNING_H

/* Why an unsigned module cannot be loaded here and what to do, or NULL if it can. */
const char *signing_advice(void);

#endif /* KBENCH_RUN_SIDES_SIGNING_H */
