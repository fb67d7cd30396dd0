// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time the changed functions where a program calls them. Each starts with a way into enter(), which
 * sends it on to a copy, and has that copy return to leave(). The arms take turns in short slices
 * of time, so all meet the same workload, and every CPU runs the same arm at the same moment.
 *
 * Return addresses then point into this module, which can never be unloaded. It is for guests.
 */
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/objtool.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>
#include "runtime.h"

#if defined(__x86_64__) || defined(CONFIG_ARM64)

#define NR_ARMS		3
/* A round has a slice for each arm, and a turn of rounds has one placement. */
#define SLICE_NS	32000
#define TURN_SHIFT	6
/* Turns are added up in so many buckets, each of which always has the same placement. */
#define NR_BUCKETS	128
/*
 * A call of half a slice may have met an interrupt. One of so many slices may have waited for the
 * host, which a guest cannot see.
 */
#define STALL_SLICES	16
#define SLOT_BITS	12
#define NR_EMPTY_CALLS	4096

/* Code that runs around a timed call may itself call no function, since any may be changed. */
#define __around_calls	notrace __no_sanitize_address

enum kind { AWAKE, SLEPT, LONG, STALLED, NR_KINDS };

struct tally {
	u64 calls, ticks;
};

struct bucket {
	struct tally tallies[NR_ARMS][NR_KINDS];
};

/* The outermost timed call of a task. Calls within it, an interrupt's too, get the same copy. */
static struct call {
	struct task_struct *task;
	void *return_address;
	unsigned int function, bucket, arm, copy;
	unsigned long switches;
	u64 start, switched_out;
} ____cacheline_aligned *slots;

/* For each CPU and function. The last function is nothing(), which shows what timing costs. */
static struct bucket *buckets;
static u64 first_tick, first_ns;
/* A slice is the largest power of two of ticks that fits into SLICE_NS. */
static unsigned int slice_shift;

static __always_inline struct call *slot_of(struct task_struct *task)
{
	return &slots[(unsigned long)task * GOLDEN_RATIO_64 >> (64 - SLOT_BITS)];
}

static __always_inline struct bucket *buckets_of(unsigned int cpu, unsigned int function)
{
	return &buckets[(cpu * (kb_plan.nr_functions + 1) + function) * NR_BUCKETS];
}

/* Each round takes the arms in an order of its own, so that no rhythm of the workload fits them. */
static __always_inline void take_turn(struct call *call)
{
	static const u8 orders[][NR_ARMS] = {
		{ 0, 1, 2 }, { 0, 2, 1 }, { 1, 0, 2 }, { 1, 2, 0 }, { 2, 0, 1 }, { 2, 1, 0 },
	};
	u64 slice = kb_ticks(true) >> slice_shift, round = slice / NR_ARMS;
	u64 chance = round * GOLDEN_RATIO_64;

	chance = (chance ^ chance >> 32) * GOLDEN_RATIO_64 >> 32;
	call->arm = orders[chance % ARRAY_SIZE(orders)][slice % NR_ARMS];
	call->bucket = (round >> TURN_SHIFT) % NR_BUCKETS;
	call->copy = call->arm * kb_plan.nr_placements + call->bucket % kb_plan.nr_placements;
}

static noinline __around_calls void nothing(void)
{
	barrier();
}

void kb_timed_nothing(void);
void kb_returned(void);

/* Returns the code that the call goes on in. */
static __always_inline void *enter(unsigned int function, void **return_address)
{
	struct call *call = slot_of(current), untimed;
	bool is_outermost = !arch_cmpxchg(&call->task, NULL, current);
	void *target;

	/* Two tasks may have the same slot. */
	if (call->task != current)
		call = &untimed;
	if (is_outermost || call == &untimed)
		take_turn(call);
	target = function == kb_plan.nr_functions ? (void *)nothing :
		 kb_plan.targets[call->copy * kb_plan.nr_functions + function];
	if (!is_outermost)
		return target;
	call->function = function;
	call->return_address = *return_address;
	WRITE_ONCE(*return_address, (void *)kb_returned);
	call->switches = current->nvcsw + current->nivcsw;
	call->start = kb_ticks(true);
	return target;
}

/* Returns where the call came from. */
static __always_inline void *leave(void)
{
	u64 now = kb_ticks(true);
	struct call *call = slot_of(current);
	u64 ticks = now - call->start;
	bool has_slept = call->switches != current->nvcsw + current->nivcsw;
	enum kind kind = ticks >> slice_shift >= STALL_SLICES ? STALLED :
			 2 * ticks >> slice_shift ? LONG : has_slept ? SLEPT : AWAKE;
	struct bucket *bucket = buckets_of(raw_smp_processor_id(), call->function) + call->bucket;
	struct tally *tally = &bucket->tallies[call->arm][kind];
	void *return_address = call->return_address;

	tally->calls++;
	tally->ticks += ticks;
	/* Another task may take the slot as soon as it is free. */
	smp_store_release(&call->task, NULL);
	return return_address;
}

/*
 * The ways in and out leave every register and the stack as the function would have found them,
 * since the compiler lets a caller rely on registers that it knows a function to leave alone.
 */
#define ROUTINE(name, code) \
	asm(".pushsection .text; .globl " #name "; .type " #name ", %function; " #name ": " code \
	    "; .size " #name ", . - " #name "; .popsection")

#ifdef __x86_64__

#define CALL_BYTES	5
/* Older assemblers do not know this instruction. */
#define ENDBR64		".byte 0xf3, 0x0f, 0x1e, 0xfa; "
/* This takes -mgeneral-regs-only, which bind/module.py gives. */
#define __keeps_registers	__attribute__((no_caller_saved_registers))

__keeps_registers void kb_enter(void);
__keeps_registers void kb_leave(void);

ROUTINE(kb_timed_nothing, ENDBR64 "call kb_enter; ud2");
ROUTINE(kb_returned, ENDBR64 "call kb_leave; ud2");
STACK_FRAME_NON_STANDARD(kb_timed_nothing);
STACK_FRAME_NON_STANDARD(kb_returned);

/* A function's first instruction calls this, so its own return address tells which that is. */
__used __visible __keeps_registers __around_calls void kb_enter(void)
{
	void **returns = (void **)__builtin_frame_address(0) + 1;
	unsigned int function = 0;

	while (function < kb_plan.nr_functions &&
	       kb_plan.functions[function].site != returns[0] - CALL_BYTES)
		function++;
	WRITE_ONCE(returns[0], enter(function, &returns[1]));
}

__used __visible __keeps_registers __around_calls void kb_leave(void)
{
	WRITE_ONCE(*((void **)__builtin_frame_address(0) + 1), leave());
}

int kb_encode_mixed(u8 *code, unsigned int function)
{
	int bytes = kb_encode_jump(code, kb_plan.functions[function].site, (u8 *)kb_enter);

	/* A call differs from a jump only in its first byte. */
	code[0] = 0xe8;
	return bytes;
}

#else

/* As in measure/in_place.py. */
#define MOST_FUNCTIONS	64
#define STUB_BYTES	12
#define BTI_C		"hint 34; "
/* Any call may change x16 and x17. The return address lies 8 bytes above the stack pointer. */
#define EACH_PAIR(op) \
	op " x29, x30, [sp]; " op " x0, x1, [sp, 16]; " op " x2, x3, [sp, 32]; " \
	op " x4, x5, [sp, 48]; " op " x6, x7, [sp, 64]; " op " x8, x9, [sp, 80]; " \
	op " x10, x11, [sp, 96]; " op " x12, x13, [sp, 112]; " op " x14, x15, [sp, 128]; " \
	op " x18, xzr, [sp, 144]; "
#define SAVE		"sub sp, sp, 160; " EACH_PAIR("stp")
#define RESTORE		EACH_PAIR("ldp") "add sp, sp, 160; "

void *kb_enter(unsigned long function, void **return_address);
void *kb_leave(void);
void kb_stubs(void);

/* Each function jumps to a stub of its own, which puts its number into x17. */
ROUTINE(kb_stubs, ".set number, 0; .rept " __stringify(MOST_FUNCTIONS) "; " BTI_C
	"mov x17, number; b kb_numbered; .set number, number + 1; .endr");
ROUTINE(kb_timed_nothing, BTI_C "mov x17, -1; b kb_numbered");
ROUTINE(kb_numbered, SAVE "mov x0, x17; add x1, sp, 8; bl kb_enter; mov x16, x0; " RESTORE
	"br x16");
ROUTINE(kb_returned, SAVE "bl kb_leave; str x0, [sp, 8]; " RESTORE "ret");

__used __visible __around_calls void *kb_enter(unsigned long function, void **return_address)
{
	return enter(min(function, kb_plan.nr_functions), return_address);
}

__used __visible __around_calls void *kb_leave(void)
{
	return leave();
}

int kb_encode_mixed(u8 *code, unsigned int function)
{
	if (function >= MOST_FUNCTIONS)
		return -E2BIG;
	return kb_encode_jump(code, kb_plan.functions[function].site,
			      (u8 *)kb_stubs + function * STUB_BYTES);
}

#endif

/* A call's clock stands still while its task is switched out. */
static __maybe_unused __around_calls void on_switch(void *unused, bool preempt,
						    struct task_struct *from,
						    struct task_struct *to, unsigned int state)
{
	struct call *out = slot_of(from), *in = slot_of(to);
	u64 now = kb_ticks(true);

	if (out->task == from)
		out->switched_out = now;
	if (in->task == to && in->switched_out > in->start)
		in->start += now - in->switched_out;
}

#if defined(CONFIG_UML)

/* User-Mode Linux has no tracepoints, but calls this after each switch. It does nothing. */
void arch_switch_to(struct task_struct *to);

static __around_calls void on_switch_to(struct task_struct *to)
{
	if (to->thread.prev_sched)
		on_switch(NULL, false, to->thread.prev_sched, to, 0);
}

static int watch_switches(void)
{
	u8 code[KB_MAX_JUMP_BYTES], *site = (u8 *)arch_switch_to;
	int bytes = kb_encode_jump(code, site, (u8 *)on_switch_to);

	return bytes < 0 ? bytes : kb_patch_copy(site, code, bytes);
}

#elif defined(CONFIG_TRACEPOINTS)

extern struct tracepoint __tracepoint_sched_switch;

static int watch_switches(void)
{
	return tracepoint_probe_register(&__tracepoint_sched_switch, on_switch, NULL);
}

#else
/* A call that sleeps is then charged its wait. That is noise, and widens the interval. */
#define watch_switches()	0
#endif

int kb_time_in_place(void)
{
	size_t nr_buckets = nr_cpu_ids * (kb_plan.nr_functions + 1) * NR_BUCKETS;
	int i;

	if (slots || kb_plan.nr_arms != NR_ARMS)
		return -EINVAL;
	__module_get(THIS_MODULE);
	slots = vzalloc(sizeof(*slots) << SLOT_BITS);
	buckets = vzalloc(array_size(nr_buckets, sizeof(*buckets)));
	if (!slots || !buckets)
		return -ENOMEM;
	/* User-Mode Linux maps these pages only when they are first touched. */
	memset(buckets, 0, nr_buckets * sizeof(*buckets));
	first_ns = ktime_get_raw_ns();
	first_tick = kb_ticks(true);
	/* Only the ratio of the two clocks is needed, so it does not matter how long this takes. */
	msleep(20);
	slice_shift = ilog2((kb_ticks(true) - first_tick) * SLICE_NS /
			    (ktime_get_raw_ns() - first_ns));
	for (i = 0; i < NR_EMPTY_CALLS; i++)
		kb_timed_nothing();
	return watch_switches() ?: kb_redirect_mixed();
}

static void show_tally(struct seq_file *out, unsigned int function, unsigned int bucket,
		       unsigned int arm, enum kind kind)
{
	struct tally sum = {};
	unsigned int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		const struct tally *tally = &buckets_of(cpu, function)[bucket].tallies[arm][kind];

		sum.calls += tally->calls;
		sum.ticks += tally->ticks;
	}
	if (sum.calls)
		seq_printf(out, "calls %u %u %u %u %llu %llu\n", function, bucket, arm, kind,
			   sum.calls, sum.ticks);
}

void kb_show_in_place(struct seq_file *out)
{
	unsigned int function, bucket, arm;
	enum kind kind;

	if (!buckets)
		return;
	seq_printf(out, "clock %llu %llu\n", kb_ticks(true) - first_tick,
		   ktime_get_raw_ns() - first_ns);
	for (function = 0; function <= kb_plan.nr_functions; function++)
		for (bucket = 0; bucket < NR_BUCKETS; bucket++)
			for (arm = 0; arm < NR_ARMS; arm++)
				for (kind = 0; kind < NR_KINDS; kind++)
					show_tally(out, function, bucket, arm, kind);
}

#else

int kb_encode_mixed(u8 *code, unsigned int function)
{
	return -EOPNOTSUPP;
}

int kb_time_in_place(void)
{
	return -EOPNOTSUPP;
}

void kb_show_in_place(struct seq_file *out)
{
}

#endif
