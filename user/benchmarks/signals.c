// SPDX-License-Identifier: GPL-2.0-only
/* Masking and sending signals. None is delivered, since a body never returns to user space. */
#include <kbench/operation.h>
#include <linux/sched/signal.h>

/* Its default is to be ignored, so the tool comes to no harm if one is left over. */
#define SIGNAL	SIGURG

static sigset_t __user *only, *before;
static struct __kernel_timespec __user *no_wait;

KBENCH_ENTER()
{
	sigset_t set;

	siginitset(&set, sigmask(SIGNAL));
	only = kb_user_copy(kb, &set, sizeof(set));
	before = kb_user_alloc(kb, sizeof(set));
	no_wait = kb_user_alloc(kb, sizeof(*no_wait));
}

static long set_mask(int how, sigset_t __user *set, sigset_t __user *old)
{
	return kb_syscall(rt_sigprocmask, how, set, old, sizeof(*set));
}

KBENCH_USER_OP(signal_mask, "sigprocmask() to block a signal, and to restore the mask")
{
	if (!kb_ok(set_mask(SIG_BLOCK, only, before)))
		return;
	kb_expect(sigismember(&current->blocked, SIGNAL));
	kb_ok(set_mask(SIG_SETMASK, before, NULL));
}

KBENCH_USER_OP(signal_self, "blocking a signal, tkill(), sigtimedwait(), and unblocking it")
{
	if (!kb_ok(set_mask(SIG_BLOCK, only, before)))
		return;
	if (kb_ok(kb_syscall(tkill, task_pid_vnr(current), SIGNAL)))
		kb_equal(kb_syscall(rt_sigtimedwait, only, NULL, no_wait, sizeof(*only)), SIGNAL);
	kb_ok(set_mask(SIG_SETMASK, before, NULL));
}
