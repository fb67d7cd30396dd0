/* SPDX-License-Identifier: GPL-2.0-only */
/* The measuring loop, and what it needs from the side that it runs on. */
#ifndef KBENCH_ENGINE_H
#define KBENCH_ENGINE_H

#include <kbench/contract.h>

/* A reply is due after this long, or after one operation. */
#define KB_REQUEST_NS		50000000
/* Interrupts are masked for a sample that should take less than this. */
#define KB_MASK_NS		150000
/* The module refuses an operation that would take longer. */
#define KB_MAX_OP_NS		1000000000
/* The lowest bit of a step in a trace: others had the CPU during it, or just after. */
#define KB_TRACE_ABSENT		1U
/* Rates are in instructions a clock, times this. */
#define KB_RATE_UNIT		1000

/**
 * struct kb_event - a counter, as perf_event_open() names it
 * @type: perf_event_attr.type
 * @config: perf_event_attr.config
 */
struct kb_event {
	u32 type;
	u64 config;
};

/**
 * struct kb_order - how to sample one variant on one cell
 * @seed: for the input
 * @replica: a new number gets fresh buffers
 * @nr_samples: the most to take; with 0 and no @check the cell is only resolved
 * @sample_ns: the least length of a sample; a coarse clock raises it
 * @sample_ops: if not 0, a sample is this many operations; a long one is timed in steps
 *	of @sample_ns
 * @trace_steps: take no samples, but time up to this many such steps, one after another
 * @trace_control: and time a loop of empty calls of the same length after each
 * @drain: finish the work that each sample hands on, and add its CPU time to the sample's
 * @cold_bytes: if not 0, read so much other data and run other code before each operation
 * @min_rate: wait for the probes to reach this rate before a sample
 * @wait_ns: but no longer than this in all
 * @check: hold the variant against the reference first
 * @corner: and let that check try many inputs like the cell's
 * @check_ops: if not 0, the check of a KBENCH() body asks only this many inputs
 * @copy: which copy of the suite's code, if it has several
 * @mask_irqs: mask interrupts where the module finds that safe
 * @probe_nops: probe throughput with no-ops, on a core too wide for adds to fill
 * @probe_only: take probes with nothing between them, and leave the input alone
 * @nr_events: count these instead of timing
 * @events: the counters
 */
struct kb_order {
	u64 seed;
	u32 replica;
	u32 nr_samples;
	u32 sample_ns;
	u32 sample_ops;
	u32 trace_steps;
	bool trace_control;
	bool drain;
	u32 cold_bytes;
	u32 min_rate;
	u32 wait_ns;
	bool check;
	bool corner;
	u32 check_ops;
	u32 copy;
	bool mask_irqs;
	bool probe_nops;
	bool probe_only;
	u32 nr_events;
	struct kb_event events[KBENCH_MAX_EVENTS];
};

/**
 * struct kb_clock - the counter that everything is timed by
 * @khz: ticks a millisecond
 * @step: the least difference between two readings, in ticks
 * @cost: ticks that a reading adds to what it times
 */
struct kb_clock {
	u32 khz;
	u32 step;
	u32 cost;
};

/**
 * struct kb_probe - one look at the core, in ticks
 * @latency: a dependent chain, which follows the clock rate alone
 * @throughput: independent instructions, which a busy sibling thread slows
 * @calls: calls and returns, which an idle sibling's mitigations can slow
 * @window: code that needs all of the core's buffers, which any running sibling halves
 */
struct kb_probe {
	u32 latency;
	u32 throughput;
	u32 calls;
	u32 window;
};

/**
 * struct kb_sample - one timed batch of operations
 * @ticks: how long it took
 * @handed_ticks: how much of that was work that it handed on, if it was drained
 * @before: the core just before
 * @after: and just after
 * @masked: interrupts were off
 * @preempted: another task ran in between
 */
struct kb_sample {
	u64 ticks;
	u64 handed_ticks;
	struct kb_probe before;
	struct kb_probe after;
	bool masked;
	bool preempted;
};

/**
 * struct kb_count - what one counter saw
 * @error: 0, or the errno that kept it from counting
 * @total: since it was opened, to tell a rare event from a dead counter
 * @full: in each sample
 * @empty: in a sample of a function that does nothing, taken beside each
 */
struct kb_count {
	u32 error;
	u64 total;
	u64 full[KBENCH_MAX_SAMPLES];
	u64 empty[KBENCH_MAX_SAMPLES];
};

/**
 * struct kb_thread - one of the threads that ran at once
 * @cpu: where
 * @rate: its speed over the request, as a share of their mean, times KB_RATE_UNIT
 * @ticks: what the reply's number of operations takes on this thread
 */
struct kb_thread {
	u32 cpu;
	u32 rate;
	u64 ticks;
};

/**
 * struct kb_reply - raw integers; the tool does all statistics
 * @param: the resolved cell
 * @checksum: of the variant's answer, if it was checked
 * @answers: what that check saw, even if it could not finish
 * @bytes: moved by one operation, or 0
 * @work: the suite's units in one operation, or 0
 * @footprint: bytes that the operations touch
 * @counted: the suite's own event, as its check counted it
 * @counted_ops: in this many operations
 * @empty_ticks: a sample of the suite's empty loop, or 0
 * @setup_ticks: what the request spent on its input
 * @check_ticks: on the check
 * @warm_ticks: on warming up and sizing a sample
 * @wait_ticks: and on waiting for a quiet core
 * @clock: what a tick is
 * @probe_clocks: core clocks in a latency probe
 * @probe_slots: instructions in a throughput probe
 * @probe_calls: calls in a call probe
 * @masked_ticks: the longest stretch with interrupts off
 * @ops: operations in each sample
 * @nr_samples: how many were taken
 * @samples: their times; with threads, what @ops take on a thread of mean speed
 * @counts: or their counts, in the order of the events
 * @why: the reason for an error
 * @nr_threads: 0 unless the cell asks for threads
 * @resumed: no operation has run on the input since the last trace, which this one continues
 * @nr_trace: entries in the trace
 * @threads: each thread
 * @trace: the ticks of each step of @ops operations, and of any control after it
 */
struct kb_reply {
	u64 param[KBENCH_MAX_PARAMS];
	u64 checksum;
	struct kb_answers answers;
	u64 bytes;
	u64 work;
	u64 footprint;
	u64 counted;
	u64 counted_ops;
	u64 empty_ticks;
	u64 setup_ticks;
	u64 check_ticks;
	u64 warm_ticks;
	u64 wait_ticks;
	struct kb_clock clock;
	u32 probe_clocks;
	u32 probe_slots;
	u32 probe_calls;
	u64 masked_ticks;
	u32 ops;
	u32 nr_samples;
	struct kb_sample samples[KBENCH_MAX_SAMPLES];
	struct kb_count counts[KBENCH_MAX_EVENTS];
	char why[KB_WHY_BYTES];
	u32 nr_threads;
	bool resumed;
	u32 nr_trace;
	union {
		struct kb_thread threads[KBENCH_MAX_THREADS];
		u32 trace[KBENCH_MAX_TRACE];
	};
};

/* The reason that goes with -EXDEV. */
#define KB_WORK_ELSEWHERE	"it hands work to another CPU, where this kernel cannot time it"

/**
 * struct kb_session - what one request leaves for the next; start it zeroed
 * @clock: calibrated on first use
 * @in: the input that is kept; its suite is NULL if there is none
 * @ready: the suite has set it up
 * @wanted: the variant that is to run on it
 * @prepared: and the last whose own set-up is done
 * @parked: a reusable input that waits for its next turn, if it has a suite
 * @arm: of the last suite, if that redirects the kernel's functions
 * @set_up: optional; stands in for kb_session_set_up(), and may return -EAGAIN
 *	to finish later
 * @contend: optional; take samples on several threads
 * @drain: optional; finish the work that was left to RCU callbacks, softirqs, task work and
 *	workqueues, and give the time that it takes on this CPU. It fails if that never falls quiet.
 * @workers_ns: with @drain; the CPU time of the workqueues on other CPUs, since the last call.
 *	It is negative if some ran that cannot be timed.
 * @nr_untimed: the samples in a row of which that was so
 * @variant: the last to run on it
 * @needs_irqs: that variant says so, or was seen to sleep
 * @ops: operations in a sample of that variant
 * @ticks: how long they take
 * @in_steps: a sample is longer than that, and is timed so many at a time
 * @tracing: the last request took a trace of it
 * @crowd: the data that pushes a cold operation's out of the caches, or NULL
 * @crowd_bytes: its size
 */
struct kb_session {
	struct kb_clock clock;
	struct kb_input in;
	bool ready;
	const struct kb_variant *wanted, *prepared;
	struct kb_input parked;
	const struct kb_arm *arm;
	int (*set_up)(struct kb_session *session);
	int (*contend)(struct kb_session *session, const struct kb_order *order,
		       struct kb_reply *reply);
	int (*drain)(u64 *ns);
	long long (*workers_ns)(void);
	u32 nr_untimed;
	const struct kb_variant *variant;
	bool needs_irqs;
	u32 ops;
	u64 ticks;
	bool in_steps;
	bool tracing;
	u8 *crowd;
	u32 crowd_bytes;
};

/**
 * kb_engine_run() - answer one request
 * @session: the caller's; one request at a time
 * @suite: the suite
 * @variant: one of its variants
 * @cell: untrusted
 * @order: within the protocol's ranges
 * @reply: filled in
 *
 * Return: 0; -EINVAL or -EDOM as from a suite's resolve(); -ENOEXEC if the
 * variant does not fit the cell; -EOPNOTSUPP if this side lacks something;
 * -EBADMSG for a wrong answer; -E2BIG if one operation would take too long;
 * -ETIME if more operations take no more time; -ENOMEM; -EINTR; -EAGAIN while
 * the input is being set up; or what the suite gave to kbench_fail().
 */
int kb_engine_run(struct kb_session *session, const struct kb_suite *suite,
		  const struct kb_variant *variant, const struct kb_cell *cell,
		  const struct kb_order *order, struct kb_reply *reply);

/**
 * kb_session_set_up() - have the suite build the input that a session is to keep
 * @session: with the input's suite and cell
 *
 * Return: 0, or a negative errno after which it may be tried again.
 */
int kb_session_set_up(struct kb_session *session);

/**
 * kb_session_drop() - free the inputs that a session keeps
 * @session: it stays usable
 */
void kb_session_drop(struct kb_session *session);

/* One for each file of a suite, then NULL. */
extern const struct kb_suite *const kb_builtin_suites[];

/* The CPU of each thread that @cell names one for. Returns how many it names. */
u32 kb_cell_cpus(const struct kb_suite *suite, const struct kb_cell *cell, u64 *cpus);

int kb_clock_calibrate(struct kb_clock *clock);
/* The core's clock rate just now. */
u32 kb_core_khz(const struct kb_clock *clock);
/* Fill @reply with samples that have probes, and nothing between them. */
void kb_probe_alone(const struct kb_clock *clock, bool with_nops, struct kb_reply *reply);
/* Add probes to samples that were taken without, for the clock rate alone. */
void kb_probe_beside(const struct kb_clock *clock, bool with_nops, struct kb_reply *reply);

/* Whether @order runs the variant for its time or its counts. */
static inline bool kb_order_measures(const struct kb_order *order)
{
	return order->nr_samples || order->trace_steps;
}

static inline u64 kb_ns_to_ticks(const struct kb_clock *clock, u64 ns)
{
	return div64_u64(ns * clock->khz, 1000000);
}

/* A counter that went backwards reads as no time, not as centuries. */
static __always_inline u64 kb_ticks_since(bool counter, u64 start)
{
	u64 now = kb_ticks(counter);

	return now > start ? now - start : 0;
}

/* Each side provides the rest, and kbench_yield(). */

/* Whether the CPU's own counter can be trusted; otherwise a tick is a ns. */
bool kb_side_has_counter(void);
/* A clock that stops while the host or another task has the CPU, as far as that can be known. */
u64 kb_side_run_ns(void);
/* How often this task has been switched out. */
unsigned long kb_side_switches(void);
/* How often it has slept. Only the kernel side has variants that do. */
unsigned long kb_side_sleeps(void);
/* Whether interrupts may be masked at all. */
bool kb_side_can_mask(void);
void kb_side_mask(void);
void kb_side_unmask(void);
/* Sets *@err to -ENOMEM, or to -EOPNOTSUPP if there are no huge pages. */
void *kb_side_alloc(size_t bytes, enum kb_backing backing, int *err);
void kb_side_free(void *memory, size_t bytes, enum kb_backing backing);
/* @slot is below KBENCH_MAX_EVENTS. A read fails if the counter lost the PMU. */
int kb_side_counter_open(unsigned int slot, const struct kb_event *event);
int kb_side_counter_read(unsigned int slot, u64 *count);
void kb_side_counter_close(unsigned int slot);

#endif /* KBENCH_ENGINE_H */
