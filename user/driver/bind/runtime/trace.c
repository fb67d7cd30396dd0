// SPDX-License-Identifier: GPL-2.0-only
/* Find out which of the kernel's functions a benchmark or a program enters. */
#include <linux/kprobes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include "runtime.h"

/*
 * A function counts if it is entered in each of these trials. They are long enough to meet a
 * slow path that comes once in some hundred calls, and too short for each to hold a timer tick.
 */
#define NR_TRIALS	3
#define TRIAL_NS	200000

static bool whole_kernel;
module_param(whole_kernel, bool, 0400);
MODULE_PARM_DESC(whole_kernel, "Trace with one-shot hooks, in a guest with one CPU and rodata=off");

/* What one variant entered, in any of its cells. */
struct record {
	struct list_head link;
	const char *suite;
	const struct kb_variant *variant;
	unsigned long entered[];
};

static LIST_HEAD(records);
/* Since the present trial began, and in every trial so far. */
static unsigned long *entered, *in_all;

#if defined(__x86_64__)

/*
 * Each function starts with a call of hook(), which puts the function's own bytes back and
 * returns to them. So it costs nothing until it is set again, and any function can be traced.
 */
#define CALL_BYTES	5

static u8 *saved_text;
static u8 **fired;
static unsigned long nr_fired, nr_sites;

static __always_inline void copy_call(u8 *to, const u8 *from)
{
	WRITE_ONCE(*(u32 *)(to + 1), *(const u32 *)(from + 1));
	WRITE_ONCE(*to, *from);
}

static __attribute__((no_caller_saved_registers, target("general-regs-only")))
noinline notrace __no_sanitize_address void hook(void)
{
	u8 **return_address = (u8 **)__builtin_frame_address(0) + 1;
	u8 *site = *return_address - CALL_BYTES;
	u64 original = *(u64 *)(saved_text + (site - kb_plan.traced[0])) & GENMASK_ULL(39, 0);
	unsigned long slot = 1;

	/* One instruction each, since an interrupt may come between any two. */
	asm volatile("movq %1, %0" : "=m" (*(u64 *)site) :
		     "r" ((*(u64 *)site & GENMASK_ULL(63, 40)) | original));
	asm volatile("xadd %0, %1" : "+r" (slot), "+m" (nr_fired));
	if (slot < 2 * nr_sites)
		fired[slot] = site;
	WRITE_ONCE(*return_address, site);
}

static __no_sanitize_address void set_hook(u8 *site)
{
	u64 distance = (u32)((u8 *)hook - (site + CALL_BYTES));

	asm volatile("movq %1, %0" : "=m" (*(u64 *)site) :
		     "r" ((*(u64 *)site & GENMASK_ULL(63, 40)) | distance << 8 | 0xe8));
}

static int start_hooks(void)
{
	u8 *first = kb_plan.traced[0];
	size_t bytes = kb_plan.traced[kb_plan.nr_traced - 1] + sizeof(u64) - first, at;
	int err = num_online_cpus() > 1 ? -EOPNOTSUPP : 0;

	saved_text = vmalloc(bytes);
	fired = vmalloc(array_size(2 * kb_plan.nr_traced, sizeof(*fired)));
	if (!saved_text || !fired)
		return -ENOMEM;
	memcpy(saved_text, first, bytes);
	/* Writing a page of User-Mode Linux leaves it writable. */
	for (at = 0; IS_ENABLED(CONFIG_UML) && !err && at < bytes + PAGE_SIZE; at += PAGE_SIZE)
		err = kb_write_text(first + min(at, bytes - 1), saved_text + min(at, bytes - 1), 1);
	if (err)
		return err;
	nr_sites = kb_plan.nr_traced;
	for (at = 0; at < nr_sites; at++)
		set_hook(kb_plan.traced[at]);
	return 0;
}

static void stop_hooks(void)
{
	unsigned long i, flags;

	local_irq_save(flags);
	for (i = 0; i < nr_sites; i++)
		copy_call(kb_plan.traced[i], saved_text + (kb_plan.traced[i] - kb_plan.traced[0]));
	local_irq_restore(flags);
	vfree(saved_text);
	vfree(fired);
}

/* Neither of these may call the kernel, whose functions would then seem to be the benchmark's. */
static void reset_hooks(void)
{
	unsigned long i = 0, nr;

	do {
		for (nr = READ_ONCE(nr_fired); i < min(nr, 2 * nr_sites); i++)
			set_hook(fired[i]);
	} while (cmpxchg(&nr_fired, nr, 0) != nr);
}

static void collect_hooks(void)
{
	unsigned long nr = min(READ_ONCE(nr_fired), 2 * nr_sites), low, high;

	while (nr--) {
		for (low = 0, high = nr_sites; high - low > 1;)
			*(kb_plan.traced[(low + high) / 2] <= fired[nr] ? &low : &high) =
				(low + high) / 2;
		__set_bit(low, entered);
	}
}

#else
#define start_hooks()	(-EOPNOTSUPP)
#define stop_hooks()	do { } while (0)
#define reset_hooks()	do { } while (0)
#define collect_hooks()	do { } while (0)
#endif

/* A live kernel gets kprobes instead, on the few functions that a patch changes. */
static struct kprobe *probes;
/* Between begin() and end(): the CPU that runs the benchmark, or any for a program. */
static int watched_cpu = -1;
static bool is_watching;

static int on_probe(struct kprobe *probe, struct pt_regs *regs)
{
	if (READ_ONCE(is_watching) && (watched_cpu < 0 || watched_cpu == smp_processor_id()))
		set_bit(probe - probes, entered);
	return 0;
}

static int start_probes(void)
{
	unsigned long i;

	probes = kvcalloc(kb_plan.nr_traced, sizeof(*probes), GFP_KERNEL);
	if (!probes)
		return -ENOMEM;
	/* A function that refuses a probe is never seen to run, and so never passes. */
	for (i = 0; i < kb_plan.nr_traced; i++) {
		probes[i] = (struct kprobe){ .addr = (void *)kb_plan.traced[i],
					     .pre_handler = on_probe };
		if (register_kprobe(&probes[i]))
			probes[i].pre_handler = NULL;
	}
	return 0;
}

static int start(void)
{
	entered = bitmap_zalloc(kb_plan.nr_traced, GFP_KERNEL);
	in_all = bitmap_zalloc(kb_plan.nr_traced, GFP_KERNEL);
	if (!entered || !in_all)
		return -ENOMEM;
	return whole_kernel ? start_hooks() : start_probes();
}

static void stop(void)
{
	struct record *record, *next;
	unsigned long i;

	stop_hooks();
	for (i = 0; probes && i < kb_plan.nr_traced; i++)
		if (probes[i].pre_handler)
			unregister_kprobe(&probes[i]);
	kvfree(probes);
	list_for_each_entry_safe(record, next, &records, link)
		kfree(record);
	bitmap_free(entered);
	bitmap_free(in_all);
}

static void begin(void)
{
	reset_hooks();
	WRITE_ONCE(is_watching, true);
}

static void end(void)
{
	WRITE_ONCE(is_watching, false);
	collect_hooks();
}

static struct record *record_of(const char *suite, const struct kb_variant *variant)
{
	struct record *record;

	list_for_each_entry(record, &records, link)
		if (record->variant == variant)
			return record;
	record = kzalloc(struct_size(record, entered, BITS_TO_LONGS(kb_plan.nr_traced)),
			 GFP_KERNEL);
	if (record) {
		record->suite = suite;
		record->variant = variant;
		list_add_tail(&record->link, &records);
	}
	return record;
}

static int watch(struct kb_input *in, const struct kb_variant *variant)
{
	struct record *record = record_of(in->suite->name, variant);
	unsigned long ops = kb_ops_in(in, variant, TRIAL_NS);
	int trial, err = !record ? -ENOMEM : ops ? 0 : -EIO;

	watched_cpu = raw_smp_processor_id();
	bitmap_fill(in_all, kb_plan.nr_traced);
	for (trial = 0; trial < NR_TRIALS && !err; trial++) {
		bitmap_zero(entered, kb_plan.nr_traced);
		err = kb_run_observed(in, variant, ops);
		bitmap_and(in_all, in_all, entered, kb_plan.nr_traced);
	}
	if (err)
		return err;
	bitmap_or(record->entered, record->entered, in_all, kb_plan.nr_traced);
	/* The tool then goes on to the next cell, and takes no samples. */
	return kbench_fail(in, -EOPNOTSUPP, "it was only traced");
}

static void show(struct seq_file *out)
{
	int nr = kb_plan.nr_traced;
	struct record *record;

	list_for_each_entry(record, &records, link)
		seq_printf(out, "entered %s %s %*pbl\n", record->suite, record->variant->name, nr,
			   record->entered);
	if (list_empty(&records))
		seq_printf(out, "entered program run %*pbl\n", nr, entered);
}

const struct kb_observer kb_tracer = { start, stop, begin, end, watch, show };
