// SPDX-License-Identifier: GPL-2.0-only
/* Deferring work to the system's workqueue. */
#include <kbench/operation.h>
#include <linux/workqueue.h>

#define NR_ITEMS	16

static struct work_struct items[NR_ITEMS];
static struct delayed_work delayed;
static atomic_t nr_done;

static void count(struct work_struct *work)
{
	atomic_inc(&nr_done);
}

KBENCH_SETUP()
{
	int i;

	for (i = 0; i < NR_ITEMS; i++)
		INIT_WORK(&items[i], count);
	INIT_DELAYED_WORK(&delayed, count);
}

static void queue_and_flush(struct kb_bench *kb, int nr)
{
	int i;

	atomic_set(&nr_done, 0);
	for (i = 0; i < nr; i++)
		kb_expect(schedule_work(&items[i]));
	while (i--)
		flush_work(&items[i]);
	kb_equal(atomic_read(&nr_done), nr);
}

KBENCH_OP(work_flush, "schedule_work() and flush_work(): two task switches", KB_IN_SOFTWARE)
{
	queue_and_flush(kb, 1);
}

KBENCH_OP(work_burst, "schedule_work() of 16 items, and then flush_work() of each", KB_IN_SOFTWARE)
{
	queue_and_flush(kb, NR_ITEMS);
}

KBENCH_OP(delayed_work_cancel, "schedule_delayed_work() and cancel_delayed_work()", KB_IN_SOFTWARE)
{
	kb_expect(schedule_delayed_work(&delayed, 3600 * HZ));
	kb_expect(cancel_delayed_work(&delayed));
}
