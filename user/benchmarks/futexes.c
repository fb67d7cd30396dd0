// SPDX-License-Identifier: GPL-2.0-only
/* The futex() calls behind a program's mutexes and condition variables. */
#include <kbench/operation.h>
#include <linux/futex.h>

enum { MINE, PARTNERS };

/* Whose turn it is, and a word on which nobody waits. */
static u32 __user *turn, *idle;

static long futex(u32 __user *word, int op, u32 value)
{
	return kb_syscall(futex, word, op, value, NULL, NULL, 0);
}

static long give_turn(u32 whom)
{
	return put_user(whom, turn) ?: futex(turn, FUTEX_WAKE_PRIVATE, 1);
}

static long await_turn(u32 whose)
{
	long err;

	/* It says EAGAIN once the word has changed. */
	do {
		err = futex(turn, FUTEX_WAIT_PRIVATE, !whose);
	} while (!err);
	return err == -EAGAIN ? 0 : err;
}

static void answer(void)
{
	if (!await_turn(PARTNERS))
		give_turn(MINE);
}

KBENCH_ENTER()
{
	turn = kb_user_alloc(kb, sizeof(*turn));
	idle = kb_user_alloc(kb, sizeof(*idle));
	if (turn && idle)
		kb_start_partner(kb, answer);
}

KBENCH_USER_OP(futex_wake, "FUTEX_WAKE_PRIVATE with no waiter")
{
	kb_equal(futex(idle, FUTEX_WAKE_PRIVATE, 1), 0);
}

KBENCH_USER_OP(futex_wake_shared, "FUTEX_WAKE with no waiter, which must look its page up")
{
	kb_equal(futex(idle, FUTEX_WAKE, 1), 0);
}

KBENCH_USER_OP(futex_changed, "FUTEX_WAIT_PRIVATE on a word that has changed already")
{
	kb_equal(futex(idle, FUTEX_WAIT_PRIVATE, 1), -EAGAIN);
}

KBENCH_USER_OP(futex_handover, "passing a turn to a thread on this CPU and back: two switches")
{
	u32 whose = PARTNERS;

	if (kb_ok(give_turn(PARTNERS)) && kb_ok(await_turn(MINE)))
		kb_expect(!get_user(whose, turn) && whose == MINE);
}
