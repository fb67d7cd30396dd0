// SPDX-License-Identifier: GPL-2.0-only
/* Count how often each changed statement runs. The driver has put a counter in front of each. */
#include <linux/slab.h>
#include "runtime.h"

/* MOST_MARKS in analysis/marks.py. */
#define MOST_MARKS	4096
/* Long enough to meet a slow path many times. */
#define TRIAL_NS	1000000

/* What one cell of a variant ran, or one run of a program. */
struct record {
	struct list_head link;
	const char *suite, *variant;
	unsigned long ops;
	u64 ns;
	unsigned long counts[];
};

unsigned long kb_marks[MOST_MARKS];

static unsigned int nr_marks;
module_param(nr_marks, uint, 0400);
MODULE_PARM_DESC(nr_marks, "The counters that are in use");

static LIST_HEAD(records);
static struct record *record;

static void open_record(const char *suite, const char *variant, unsigned long ops)
{
	record = kvzalloc(struct_size(record, counts, nr_marks), GFP_KERNEL);
	if (!record)
		return;
	*record = (struct record){ .suite = suite, .variant = variant, .ops = ops };
	list_add_tail(&record->link, &records);
}

static int start(void)
{
	return nr_marks <= MOST_MARKS ? 0 : -EINVAL;
}

static void stop(void)
{
	struct record *each, *next;

	list_for_each_entry_safe(each, next, &records, link)
		kvfree(each);
}

/*
 * Neither of these may call the kernel between the counts, since any function may have some.
 * A variant with a reset runs in several batches, which add up.
 */
static void begin(void)
{
	unsigned int i;

	if (!record)
		open_record("program", "run", 1);
	if (!record)
		return;
	record->ns -= ktime_get_ns();
	for (i = 0; i < nr_marks; i++)
		WRITE_ONCE(kb_marks[i], 0);
}

static void end(void)
{
	unsigned int i;

	if (!record)
		return;
	for (i = 0; i < nr_marks; i++)
		record->counts[i] += READ_ONCE(kb_marks[i]);
	record->ns += ktime_get_ns();
	if (!strcmp(record->suite, "program"))
		record = NULL;
}

static int watch(struct kb_input *in, const struct kb_variant *variant)
{
	unsigned long ops = kb_ops_in(in, variant, TRIAL_NS);
	int err;

	if (!ops)
		return -EIO;
	open_record(in->suite->name, variant->name, ops);
	err = record ? kb_run_observed(in, variant, ops) : -ENOMEM;
	record = NULL;
	/* The tool then goes on to the next cell, and takes no samples. */
	return err ?: kbench_fail(in, -EOPNOTSUPP, "it was only traced");
}

static void show(struct seq_file *out)
{
	struct record *each;
	unsigned int i;

	list_for_each_entry(each, &records, link) {
		seq_printf(out, "marks %s %s %lu %llu", each->suite, each->variant, each->ops,
			   each->ns);
		for (i = 0; i < nr_marks; i++)
			if (each->counts[i])
				seq_printf(out, " %u:%lu", i, each->counts[i]);
		seq_putc(out, '\n');
	}
}

const struct kb_observer kb_marker = { start, stop, begin, end, watch, show };
