// SPDX-License-Identifier: GPL-2.0-only
/* Freeing on another CPU than the one that allocated, as happens to most packets. */
#include <kbench/operation.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

/* So many that the hand-over to the other CPU is a small part of the time. */
#define NR_OBJECTS	2048
#define OBJECT_BYTES	256

static unsigned long **batch;

KBENCH_SETUP()
{
	if (num_online_cpus() < 2)
		return kb_fail(-EOPNOTSUPP, "it takes two CPUs");
	batch = kbench_alloc(kb->in, NR_OBJECTS * sizeof(*batch), KB_HEAP);
	kb_allocated(batch);
}

/* Returns how many objects still held their own index. */
static long free_batch(void *unused)
{
	long nr_intact = 0, i;

	for (i = 0; i < NR_OBJECTS; i++) {
		nr_intact += batch[i] && *batch[i] == i;
		kfree(batch[i]);
	}
	return nr_intact;
}

KBENCH_OP(remote_kfree, "2,048 calls of kmalloc() here, and then of kfree() on another CPU",
	  KB_IN_SOFTWARE)
{
	int other = cpumask_any_but(cpu_online_mask, raw_smp_processor_id()), i;

	if (other >= nr_cpu_ids)
		return kb_fail(-EOPNOTSUPP, "the other CPU went offline");
	for (i = 0; i < NR_OBJECTS; i++) {
		batch[i] = kmalloc(OBJECT_BYTES, GFP_KERNEL);
		if (kb_allocated(batch[i]))
			*batch[i] = i;
	}
	kb_equal(work_on_cpu(other, free_batch, NULL), NR_OBJECTS);
}
