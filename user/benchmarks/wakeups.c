// SPDX-License-Identifier: GPL-2.0-only
/* Waking a task, and switching to it. */
#include <kbench/operation.h>
#include <linux/completion.h>

static struct completion ping, pong;
static unsigned long asked, answered;

static void answer(void)
{
	if (wait_for_completion_interruptible(&ping))
		return;
	answered = asked;
	complete(&pong);
}

KBENCH_ENTER()
{
	init_completion(&ping);
	init_completion(&pong);
	kb_start_partner(kb, answer);
}

KBENCH_USER_OP(wake_and_wait, "waking a thread on this CPU and being woken by it: two switches")
{
	asked++;
	complete(&ping);
	if (kb_ok(wait_for_completion_interruptible(&pong)))
		kb_equal(answered, asked);
}

KBENCH_USER_OP(sched_yield, "sched_yield() with no other task to run")
{
	kb_equal(kb_syscall(sched_yield), 0);
}
