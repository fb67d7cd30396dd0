/* SPDX-License-Identifier: GPL-2.0-only */
/* Put Ctrl-C off until what was measured has been printed. */
#ifndef KBENCH_INTERRUPT_H
#define KBENCH_INTERRUPT_H

#include <stdbool.h>

/* From now on Ctrl-C only sets interrupted(), and makes a blocked system call fail with EINTR. */
void interrupt_defer(void);
bool interrupted(void);
/* Let the next Ctrl-C end the process again. */
void interrupt_allow(void);
/* If Ctrl-C was pressed, die of SIGINT now, so that a calling shell stops too. */
void interrupt_deliver(void);

#endif /* KBENCH_INTERRUPT_H */
