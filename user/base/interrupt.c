// SPDX-License-Identifier: GPL-2.0-only
/* Record a Ctrl-C, so that a run can print its results before it dies of the signal. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include "base/interrupt.h"

static atomic_bool seen;
static struct sigaction before;

static void on_interrupt(int signal)
{
	seen = true;
}

void interrupt_defer(void)
{
	sigaction(SIGINT, NULL, &before);
	/* A shell makes its background jobs ignore SIGINT, and that must stay so. */
	if (before.sa_handler != SIG_IGN)
		sigaction(SIGINT, &(struct sigaction){ .sa_handler = on_interrupt }, NULL);
}

bool interrupted(void)
{
	return seen;
}

void interrupt_allow(void)
{
	sigaction(SIGINT, &before, NULL);
}

void interrupt_deliver(void)
{
	if (!seen)
		return;
	fflush(NULL);
	raise(SIGINT);
}
