// SPDX-License-Identifier: GPL-2.0-only
/*
 * Make the whole kernel run one copy of the changed functions, by a jump over the entry of each
 * original. The before, after and control versions all pay for that jump. A call that is under
 * way ends in the code where it began.
 */
#include <linux/cacheflush.h>
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/memory.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>
#include <linux/stop_machine.h>
#include "runtime.h"

/* A task that was preempted at a function's entry soon moves on. */
#define MOST_TRIES	200
#define MAX_FRAMES	64
#define ORIGINALS	(-1)

static bool redirect = true;
module_param(redirect, bool, 0400);
MODULE_PARM_DESC(redirect, "Redirect the kernel's calls too, and not only the benchmark's own");

static DEFINE_MUTEX(select_lock);
static int selected = ORIGINALS;
static struct original {
	u8 code[KB_MAX_JUMP_BYTES] __aligned(4);
} *originals;

/*
 * Whether a stopped task may resume inside the bytes that a jump replaces. Its registers and return
 * addresses are on its stack on every architecture; a stale word only causes another try. A task
 * at the very first byte is safe, since it runs the whole jump.
 */
static bool is_at_an_entry(struct task_struct *task)
{
	unsigned long *base = task_stack_page(task), *word = kb_saved_stack(task), i;

	if (task == current || !base)
		return false;
	for (; word >= base && word < base + THREAD_SIZE / sizeof(*word); word++) {
		unsigned long address = READ_ONCE_NOCHECK(*word);

		for (i = 0; i < kb_plan.nr_functions; i++)
			if (address - (unsigned long)kb_plan.functions[i].site - 1 <
			    kb_plan.functions[i].busy_bytes - 1)
				return true;
	}
	return false;
}

static bool is_any_task(bool (*test)(struct task_struct *task))
{
	struct task_struct *process, *task;
	bool found = false;

	rcu_read_lock();
	for_each_process_thread(process, task)
		found = found || test(task);
	rcu_read_unlock();
	return found;
}

/* For ORIGINALS this gives the jump to copy 0, of which only the length is used. */
static int encode(u8 *code, int copy, unsigned long function)
{
	return kb_encode_jump(code, kb_plan.functions[function].site,
			      kb_plan.targets[max(copy, 0) * kb_plan.nr_functions + function]);
}

/* All other CPUs are stopped. */
static int write_entries(void *wanted)
{
	bool is_one_instruction = !IS_ENABLED(CONFIG_ARM64) && !IS_ENABLED(CONFIG_RISCV);
	u8 code[KB_MAX_JUMP_BYTES] __aligned(4);
	int copy = *(int *)wanted, err = 0;
	unsigned long i;

	/* No task can be inside one instruction, so one such jump can always replace another. */
	if ((selected == ORIGINALS || !is_one_instruction) && is_any_task(is_at_an_entry))
		return -EBUSY;
	for (i = 0; i < kb_plan.nr_functions; i++) {
		int bytes = encode(code, copy, i);

		if (bytes < 0)
			return bytes;
		if (selected == ORIGINALS)
			memcpy(originals[i].code, kb_plan.functions[i].site, bytes);
	}
	selected = copy;
	for (i = 0; i < kb_plan.nr_functions; i++) {
		int bytes = encode(code, copy, i);

		err = kb_write_text(kb_plan.functions[i].site,
				    copy == ORIGINALS ? originals[i].code : code, bytes) ?: err;
	}
	return err;
}

static int with_cpus_stopped(int (*write)(void *), void *what)
{
	int err;

	/* In this order, as the kernel's other patchers take them. */
	cpus_read_lock();
	mutex_lock(&text_mutex);
	err = stop_machine_cpuslocked(write, what, NULL);
	mutex_unlock(&text_mutex);
	cpus_read_unlock();
#ifdef CONFIG_RISCV
	flush_icache_all();
#endif
	kick_all_cpus_sync();
	return err;
}

static int select_copy(int copy)
{
	int err = 0, tries = 0;

	mutex_lock(&select_lock);
	if (!redirect || !kb_plan.nr_functions)
		selected = copy;
	else if (!originals)
		originals = kcalloc(kb_plan.nr_functions, sizeof(*originals), GFP_KERNEL);
	if (selected != copy && !originals)
		err = -ENOMEM;
	/* Putting the kernel's own code back is never given up. */
	while (selected != copy && originals) {
		err = with_cpus_stopped(write_entries, &copy);
		if (err != -EBUSY || (++tries == MOST_TRIES && copy != ORIGINALS))
			break;
		msleep(1 + tries / 10);
	}
	mutex_unlock(&select_lock);
	return err;
}

int kb_redirect(unsigned int copy)
{
	return copy < kb_plan.nr_arms * kb_plan.nr_placements ? select_copy(copy) : -EINVAL;
}

void kb_restore(void)
{
	select_copy(ORIGINALS);
}

int kb_selected(void)
{
	return READ_ONCE(selected);
}

static int write_constant(void *what)
{
	const struct kb_constant *constant = what;

	return kb_write_text(constant->site, constant->value, constant->bytes);
}

int kb_patch_copy(u8 *site, const void *code, size_t bytes)
{
	return with_cpus_stopped(write_constant, &(struct kb_constant){ site, code, bytes });
}

static bool is_in_a_copy(struct task_struct *task)
{
#ifdef CONFIG_STACKTRACE
	unsigned long frames[MAX_FRAMES];
	unsigned int nr;

	if (task == current)
		return false;
	for (nr = stack_trace_save_tsk(task, frames, MAX_FRAMES, 0); nr--;)
		if (frames[nr] - (unsigned long)kb_plan.copies < kb_plan.copies_bytes)
			return true;
#endif
	return false;
}

/* Idle tasks are on no list, and one sleeps for as long as its CPU is busy. */
static bool is_any_in_a_copy(void)
{
	int cpu;

	for_each_online_cpu(cpu)
		if (is_in_a_copy(idle_task(cpu)))
			return true;
	return is_any_task(is_in_a_copy);
}

/* The module's code must outlive every call that went into it. */
void kb_redirect_exit(void)
{
	bool sleeps;

	kb_restore();
	while (originals) {
		/*
		 * A task that runs has either left or gone to sleep once this returns. One that
		 * wakes during the first scan may sleep again in a copy, hence the second.
		 */
		synchronize_rcu_tasks();
		sleeps = is_any_in_a_copy();
		synchronize_rcu_tasks();
		if (!sleeps && !is_any_in_a_copy())
			break;
		schedule_timeout_idle(HZ / 10);
	}
	kfree(originals);
}
