// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include "base/interrupt.h"
#include "base/memory.h"
#include "run/budget.h"
#include "run/checks.h"
#include "run/deferred_work.h"
#include "run/unsteady.h"

#define SAMPLES_A_REPLICA	3
/* Visits travel together while they should take less than this, with their waits. */
#define BATCH_NS		12000000
/* With no quiet sample for this long, another CPU may do better. */
#define STAY_NS			10000000
/* Requests for probes alone, before a round. Each takes about 0.2 ms. */
#define MOST_LOOKS		32
#define PROGRESS_NS		100000000

/* Visits that have been ordered and not yet sent. Each has an exchange for each arm. */
struct batch {
	struct exchange exchanges[MAX_EXCHANGES];
	size_t nr_exchanges;
	struct track *tracks[MAX_EXCHANGES];
	size_t nr_tracks;
	u64 expected_ns;
};

struct schedule {
	struct side *side;
	const struct policy *policy;
	struct gate *gate;
	struct counting *counting;
	struct side_summary *summary;
	struct tracks tracks;
	size_t nr_done;
	struct pace pace;
	struct batch *batch;
	/* For the order of the arms. */
	u64 random;
	bool gate_moved;
	/* From @start_ns: the last quiet replica or move, and the last progress line. */
	u64 start_ns, settled_ns, shown_ns;
};

/* Return the time since the last reading. */
static u64 read_clock(struct schedule *schedule)
{
	u64 before = schedule->pace.spent_ns;

	schedule->pace.spent_ns = schedule->side->now_ns() - schedule->start_ns;
	return schedule->pace.spent_ns - before;
}

static bool must_stop(const struct schedule *schedule)
{
	return interrupted() || pace_is_out_of_time(&schedule->pace);
}

static struct kb_order order_for(const struct schedule *schedule, const struct track *track)
{
	struct kb_order order = {
		.seed = schedule->policy->seed,
		.replica = schedule->pace.round,
		.nr_samples = schedule->policy->quality == QUALITY_EMULATED ? 1 : SAMPLES_A_REPLICA,
		.sample_ns = track->sample_ns ?: SAMPLE_NS,
		.cold_bytes = schedule->policy->cold_bytes,
		.wait_ns = pace_wait_ns(&schedule->pace, track),
		.check = !track->checked,
		.mask_irqs = true,
		.probe_nops = schedule->gate->probe_nops,
	};

	if (order.wait_ns)
		order.min_rate = fmin(gate_least_rate(schedule->gate) * KB_RATE_UNIT,
				      KBENCH_MAX_RATE);
	return order;
}

static void absorb(struct schedule *schedule, struct track *track, struct exchange *exchange)
{
	u32 arm = exchange->order.copy / track->series.nr_placements;
	struct side_summary *summary = schedule->summary;
	const struct kb_reply *reply = &exchange->reply;
	int err = exchange->err ?: reply->nr_samples ? 0 : -EPROTO;

	if (err) {
		tracks_take_error(&schedule->tracks, track, arm, err, reply->why);
		return;
	}
	result_absorb(&track->results[arm], reply, exchange->order.check);
	if (exchange->order.check)
		tracks_take_answer(&schedule->tracks, track, reply);
	track->series.memory_bound =
		reply->footprint > schedule->policy->l2_bytes || schedule->policy->cold_bytes;
	series_add(&track->series, arm, reply);

	/* Our own threads may be the sibling, and are no evidence of the neighbours. */
	if (track->series.gate)
		series_teach_gate(reply, schedule->gate);
	profile_add_reply(&summary->profile, reply);
	summary->longest_masked_ns =
		fmax(summary->longest_masked_ns, reply->masked_ticks * 1e6 / reply->clock.khz);
}

static u64 fixed_ops(const struct schedule *schedule)
{
	const struct policy *policy = schedule->policy;

	return schedule->pace.round < policy->fixed_replicas ? policy->fixed_ops : 0;
}

/* Repeat a request until it has timed the fixed count of operations. */
static void top_up(struct schedule *schedule, struct track *track, struct exchange *exchange)
{
	u64 wanted = fixed_ops(schedule), ops = 0;
	struct side *side = schedule->side;

	while (!track->omitted) {
		ops += (u64)exchange->reply.ops * exchange->reply.nr_samples;
		if (ops >= wanted)
			return;
		read_clock(schedule);
		if (must_stop(schedule))
			return;
		exchange->order.nr_samples = min_t(u64, KBENCH_MAX_SAMPLES,
						   DIV_ROUND_UP(wanted - ops, exchange->reply.ops));
		exchange->order.check = false;
		exchange->order.wait_ns = 0;
		exchange->err = side->run(side, &exchange->job, &exchange->order, &exchange->reply);
		if (!interrupted())
			absorb(schedule, track, exchange);
	}
}

static void absorb_visit(struct schedule *schedule, struct track *track, struct exchange *exchanges)
{
	struct series *series = &track->series;

	series_begin_visit(series, schedule->pace.round,
			   exchanges->order.copy % series->nr_placements);
	for_each_in(exchange, exchanges, series->nr_arms) {
		if (!track->omitted)
			absorb(schedule, track, exchange);
		top_up(schedule, track, exchange);
	}
}

static void exchange_all(struct side *side, struct exchange *exchanges, size_t nr)
{
	/* A mask or a mix may fill a message by itself. */
	if (side->run_many && nr > 1 && !exchanges->job.cell->nr_pairs) {
		side->run_many(side, exchanges, nr);
		return;
	}
	for_each_in(each, exchanges, nr)
		each->err = side->run(side, &each->job, &each->order, &each->reply);
}

static void move_if_shared(struct schedule *schedule)
{
	if (!schedule->policy->move_on || schedule->pace.spent_ns - schedule->settled_ns <= STAY_NS)
		return;
	schedule->policy->move_on();
	schedule->settled_ns = schedule->pace.spent_ns;
}

static void show_progress(struct schedule *schedule)
{
	if (!schedule->policy->progress ||
	    schedule->pace.spent_ns - schedule->shown_ns < PROGRESS_NS)
		return;
	schedule->shown_ns = schedule->pace.spent_ns;
	schedule->policy->progress(schedule->side->name, schedule->pace.round, schedule->nr_done,
				   schedule->tracks.nr);
}

/* The clock is read once a batch, so each visit is charged its share by what it usually takes. */
static void close_visits(struct schedule *schedule, u64 ns)
{
	struct batch *batch = schedule->batch;
	double usual = 0;

	for_each_in(track, batch->tracks, batch->nr_tracks)
		usual += pace_visit_ns(*track) + 1;
	for_each_in(track, batch->tracks, batch->nr_tracks) {
		bool quiet = series_end_visit(&(*track)->series);

		pace_add_visit(&schedule->pace, *track, ns * ((pace_visit_ns(*track) + 1) / usual),
			       quiet);
		if (quiet)
			schedule->settled_ns = schedule->pace.spent_ns;
	}
}

static void send_batch(struct schedule *schedule)
{
	struct batch *batch = schedule->batch;
	struct exchange *exchange = batch->exchanges;
	u64 began = schedule->pace.spent_ns;

	if (!batch->nr_tracks)
		return;
	exchange_all(schedule->side, batch->exchanges, batch->nr_exchanges);
	/* The signal may have broken any of these requests. */
	if (!interrupted()) {
		for_each_in(track, batch->tracks, batch->nr_tracks) {
			absorb_visit(schedule, *track, exchange);
			exchange += (*track)->series.nr_arms;
		}
		schedule->gate_moved |= gate_learn(schedule->gate);
		read_clock(schedule);
		close_visits(schedule, schedule->pace.spent_ns - began);
		move_if_shared(schedule);
		show_progress(schedule);
	}
	batch->nr_exchanges = 0;
	batch->nr_tracks = 0;
	batch->expected_ns = 0;
}

/* All arms of one placement, back to back, and in an order that favours none. */
static void order_visit(struct schedule *schedule, struct track *track)
{
	const struct series *series = &track->series;
	bool hopeful = pace_hopes_for_quiet(&schedule->pace, series);
	u32 placement = series_next_placement(series, hopeful), arm, place;
	struct batch *batch = schedule->batch;
	struct exchange *first = &batch->exchanges[batch->nr_exchanges];

	for (arm = 0; arm < series->nr_arms; arm++) {
		first[arm].job = track_job(track);
		first[arm].order = order_for(schedule, track);
		place = kb_random_below(&schedule->random, arm + 1);
		first[arm].order.copy = first[place].order.copy;
		first[place].order.copy = arm * series->nr_placements + placement;
	}
	for_each_in(exchange, first, series->nr_arms)
		exchange->order.sample_ops =
			track->sample_ops[exchange->order.copy / series->nr_placements];
	batch->nr_exchanges += series->nr_arms;
	batch->tracks[batch->nr_tracks++] = track;
}

static void sample(struct schedule *schedule, struct track *track)
{
	struct batch *batch = schedule->batch;
	/* A first visit or a fixed count may take any time, and a mask or mix any room. */
	bool alone = !track->nr_visits || fixed_ops(schedule) || track->item->cell->cell.nr_pairs;
	u64 ns = alone ? BATCH_NS : pace_visit_ns(track) + pace_wait_ns(&schedule->pace, track);

	if (batch->expected_ns + ns > BATCH_NS ||
	    batch->nr_exchanges + track->series.nr_arms > MAX_EXCHANGES)
		send_batch(schedule);
	/* A lone arm is checked in its first visit, which saves a request. */
	if (!track->checked && track->series.nr_arms > 1) {
		checks_run_one(schedule->side, &schedule->tracks, track,
			       (struct kb_order){ .seed = schedule->policy->seed });
		schedule->summary->profile.ns[PHASE_CHECKS] += read_clock(schedule);
	}
	if (track->omitted || must_stop(schedule))
		return;
	order_visit(schedule, track);
	batch->expected_ns += ns;
	if (batch->expected_ns >= BATCH_NS)
		send_batch(schedule);
}

static void count(struct schedule *schedule, struct track *track)
{
	struct kb_order order = order_for(schedule, track);
	struct job job = track_job(track);
	int err = 0;
	u32 arm;

	for (arm = 0; arm < track->series.nr_arms && !err; arm++) {
		order.copy = arm * track->series.nr_placements;
		order.sample_ops = track->has_bursts ? track->sample_ops[arm] : 0;
		err = counting_take(schedule->counting, schedule->side, &job, order,
				    &track->results[arm]);
		if (err && !interrupted())
			tracks_take_error(&schedule->tracks, track, arm, err, "");
	}
	read_clock(schedule);
	show_progress(schedule);
}

/* Give the gate readings without work between them, since slow cells give it too few. */
static void look_at_core(struct schedule *schedule)
{
	struct exchange *look = schedule->batch->exchanges;
	struct side *side = schedule->side;
	int i;

	for_each_track(track, &schedule->tracks) {
		if (track->omitted || !track->series.gate)
			continue;
		look->job = track_job(track);
		look->order = (struct kb_order){
			.probe_only = true, .probe_nops = schedule->gate->probe_nops,
		};
		for (i = 0; i < MOST_LOOKS && !schedule->gate->armed; i++) {
			/* An older module answers with no samples. */
			if (side->run(side, &look->job, &look->order, &look->reply) ||
			    !look->reply.nr_samples)
				return;
			series_teach_gate(&look->reply, schedule->gate);
			profile_add_reply(&schedule->summary->profile, &look->reply);
			schedule->gate_moved |= gate_learn(schedule->gate);
		}
		return;
	}
}

static void prepare_round(struct schedule *schedule)
{
	if (schedule->pace.round && !schedule->gate->armed && !schedule->pace.gave_up) {
		look_at_core(schedule);
		read_clock(schedule);
	}
	if (schedule->policy->forget_branches) {
		schedule->policy->forget_branches(schedule->pace.round);
		schedule->summary->profile.ns[PHASE_PREDICTOR] += read_clock(schedule);
	}
}

/* Cell by cell, so that its input is built once. The variants take turns to go first. */
static void go_round(struct schedule *schedule,
		     void (*visit)(struct schedule *schedule, struct track *track))
{
	bool prepared = visit != sample;
	size_t i;

	for_each_track(first, &schedule->tracks) {
		if (first != first->rivals)
			continue;
		pace_choose_due(&schedule->pace, first);
		for (i = 0; i < first->nr_rivals && !must_stop(schedule); i++) {
			struct track *track = &first[(i + schedule->pace.round) % first->nr_rivals];

			if (track->omitted || track->done || !track->due)
				continue;
			if (!prepared)
				prepare_round(schedule);
			prepared = true;
			visit(schedule, track);
		}
	}
	send_batch(schedule);
}

static void watch_for_bursts(struct schedule *schedule)
{
	const struct policy *policy = schedule->policy;
	const struct counting *counting = schedule->counting;

	/* An emulator's times mean nothing, but exact counts must hold the bursts too. */
	if (policy->quality == QUALITY_EMULATED &&
	    !(counting->events->nr && (counting->pmu.name || counting->pmu.icount)))
		return;
	watch_tracks(schedule->side, policy, &schedule->tracks,
		     policy->budget_ns - min_t(u64, schedule->pace.spent_ns, policy->budget_ns));
	schedule->summary->profile.ns[PHASE_WATCH] += read_clock(schedule);
}

/*
 * Decide which results are finished. If the gate has learnt of a quieter state of the core, samples
 * that it admitted may no longer count, so finished results are judged again too.
 */
static void take_stock(struct schedule *schedule)
{
	schedule->nr_done = 0;
	for_each_track(track, &schedule->tracks) {
		if (!track->omitted && schedule->gate_moved)
			series_review(&track->series);
		if (!track->omitted && (!track->done || schedule->gate_moved))
			track->done = pace_is_finished(&schedule->pace, track);
		schedule->nr_done += track->done || track->omitted;
	}
	schedule->gate_moved = false;
}

static void finish_result(struct schedule *schedule, const struct track *track, u32 arm)
{
	const struct series *series = &track->series;
	struct result *result = &track->results[arm];

	result->quality = schedule->policy->quality;
	if (result->quality == QUALITY_QUIET && !series->gate)
		result->quality = QUALITY_UNGATED;
	if (result->quality != QUALITY_EMULATED && !series_is_quiet(series)) {
		result->quality = QUALITY_NOISY;
		schedule->summary->nr_shared++;
	}
	series_summarise(series, arm, result);
	/* Arms are judged by their ratios, in which most of the spread between replicas cancels. */
	if (series->nr_arms == 1)
		doubt_mark(result);
	if (track->doubt && result->quality != QUALITY_EMULATED) {
		result->quality = QUALITY_NOISY;
		result->doubt = track->doubt;
	}
	counting_finish(schedule->counting, result);
}

static void finish_track(struct schedule *schedule, struct track *track, struct report *report)
{
	u32 arm;

	if (!track->omitted && !track->series.nr)
		track_omit(track, 0, OMITTED_NO_TIME,
			   interrupted() ? "the run was interrupted" : "--max-time ended first");
	/* Threads that took turns met no contention, so their figure would be far too good. */
	if (!track->omitted && track->series.threaded && !series_is_quiet(&track->series) &&
	    schedule->policy->quality != QUALITY_EMULATED)
		track_omit(track, 0, OMITTED_SKIPPED,
			   "the threads seldom ran side by side: other work kept their CPUs");
	if (track->omitted && !track->silent)
		*mem_push(report->omitted, report->nr_omitted) = *track->omitted;
	for (arm = 0; arm < track->series.nr_arms && !track->omitted; arm++) {
		finish_result(schedule, track, arm);
		*mem_push(report->results, report->nr_results) = track->results[arm];
	}
	series_clear(&track->series);
	mem_free(track->results);
}

void schedule_run(struct side *side, const struct plan *plan, const struct policy *policy,
		  struct gate *gate, struct counting *counting, struct report *report,
		  struct side_summary *summary)
{
	struct schedule schedule = {
		.side = side, .policy = policy, .gate = gate, .counting = counting,
		.summary = summary, .random = policy->seed, .pace.policy = policy,
		.tracks = tracks_start(side, plan->items, plan->nr,
				       policy->quality == QUALITY_QUIET ? gate : NULL),
	};
	u64 began = side->now_ns();

	*summary = (struct side_summary){};
	gate_change_side(gate);
	checks_run(side, plan, policy, &schedule.tracks, report);
	schedule.start_ns = side->now_ns();
	summary->profile.ns[PHASE_CHECKS] = schedule.start_ns - began;

	mem_new(schedule.batch, 1);
	schedule.pace.nr_tracks = schedule.tracks.nr;
	while (schedule.nr_done < schedule.tracks.nr && !must_stop(&schedule)) {
		go_round(&schedule, sample);
		if (!schedule.pace.round)
			watch_for_bursts(&schedule);
		/* In a round of their own, so that they touch no timed sample. */
		if (!schedule.pace.round && counting->events->nr)
			go_round(&schedule, count);
		schedule.pace.round++;
		take_stock(&schedule);
	}

	summary->spent_ns = side->now_ns() - began;
	summary->profile.ns[PHASE_PROCESSES] = side->process_ns;
	summary->gave_up = schedule.pace.gave_up;
	for_each_track(track, &schedule.tracks)
		finish_track(&schedule, track, report);
	mem_free(schedule.tracks.at);
	mem_free(schedule.batch);
}
