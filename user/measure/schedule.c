// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include "base/memory.h"
#include "measure/schedule.h"
#include "measure/series.h"

#define SAMPLE_NS		10000
#define SAMPLES_A_REPLICA	3
/*
 * A predictor settles in a new mode at each visit and then stays in it, so many
 * short replicas tell more than a few long ones. Which mode depends on the cells
 * that ran just before, so a tight result stays in the rounds with the others.
 */
#define WANTED_REPLICAS		20
/* A small table has a second to spare, and shares this many out. */
#define SPARE_NS		1000000000
#define SPARE_REPLICAS		3000
#define MOST_REPLICAS		200
/* Beyond L2 the predictor hardly matters and replicas are dear, so fewer may do. */
#define REPLICAS_IN_MEMORY	8
#define TIGHT_IN_MEMORY		0.02
/* Shares of the budget: to narrow intervals, to wait for quiet, and to see any at all. */
#define REFINING		0.25
#define WAITING			0.9
#define DISCOVERING		0.5
/* What a result may cost a round, so that a dear cell cannot starve the others. */
#define ALLOWANCE_NS		3000000
/* The first rounds barely wait, since they are what a noisy run falls back on. */
#define FIRST_WAIT_NS		50000
#define LATER_WAIT_NS		5000000
/* With no quiet sample for this long, another CPU may do better. */
#define STAY_NS			20000000
/* Each is 32 readings, so about 10 ms a round. */
#define LOOKS			64
/* Emulated times mean nothing, so little is spent on them. */
#define EMULATED_NS		20000000
#define PROGRESS_NS		100000000

struct track {
	const struct plan_item *item;
	struct series series;
	struct result result;
	bool checked, omitted, silent, done;
	u32 visits;
	/* On the first visits, which do not wait. */
	u64 spent_ns;
};

struct run {
	struct side *side;
	const struct settings *settings;
	struct gate *gate;
	/* The same, or NULL if samples are not judged by it. */
	const struct gate *judge;
	struct counting *counting;
	struct side_summary *summary;
	struct track *tracks;
	size_t nr, nr_done;
	u32 round;
	u64 start_ns, now_ns, quiet_ns, moved_ns, shown_ns;
	struct kb_reply reply;
};

static struct job job_of(const struct track *track)
{
	const struct plan_cell *cell = track->item->cell;

	return (struct job){ cell->suite, track->item->variant, &cell->cell };
}

static bool has_spent(const struct run *run, double share)
{
	return run->now_ns - run->start_ns >= share * run->settings->budget_ns;
}

static bool is_out_of_time(const struct run *run)
{
	return has_spent(run, 1) &&
	       (run->settings->budget_is_firm || run->round >= run->settings->fixed_replicas);
}

static void omit(struct track *track, enum omission omission, const char *reason)
{
	track->omitted = true;
	track->result.omission = omission;
	track->result.reason = mem_copy(reason);
}

/* Said once, for @named; the variant's other results go without a word. */
static void omit_variant(struct run *run, struct track *named, enum omission omission,
			 const char *reason)
{
	omit(named, omission, reason);
	for_each_in(track, run->tracks, run->nr)
		if (track != named && track->item->variant == named->item->variant)
			track->omitted = track->silent = true;
}

static void handle_error(struct run *run, struct track *track, int err)
{
	const char *why = *run->reply.why ? run->reply.why : strerror(-err);

	if (err == -EBADMSG) {
		omit_variant(run, track, OMITTED_WRONG, why);
	} else if (err == -ENOENT) {
		omit_variant(run, track, OMITTED_SKIPPED, why);
	} else if (err == -ENOTCONN) {
		for_each_in(other, run->tracks, run->nr)
			if (!other->omitted && !other->done)
				omit(other, OMITTED_FAILED, why);
	} else {
		omit(track, err == -EOPNOTSUPP || err == -E2BIG || err == -ENOEXEC ?
		     OMITTED_SKIPPED : OMITTED_FAILED, why);
	}
}

static struct kb_order order_for(const struct run *run, const struct track *track)
{
	struct kb_order order = {
		.seed = run->settings->seed,
		.replica = run->round,
		.nr_samples = run->settings->quality == QUALITY_EMULATED ? 1 : SAMPLES_A_REPLICA,
		.sample_ns = SAMPLE_NS,
		.mask_irqs = true,
		.probe_nops = run->gate->probe_nops,
	};

	if (run->judge) {
		order.min_rate = fmin(gate_least(run->gate) * KB_RATE_UNIT, KBENCH_MAX_RATE);
		order.wait_ns = track->visits < LEAST_REPLICAS ? FIRST_WAIT_NS : LATER_WAIT_NS;
	}
	return order;
}

static void absorb(struct run *run, struct track *track)
{
	const struct kb_reply *reply = &run->reply;
	struct result *result = &track->result;
	u32 i;

	if (!track->checked) {
		track->checked = true;
		track->series.memory_bound = reply->footprint > run->settings->l2_bytes;
		result->checksum = mem_printf("%016llx", reply->checksum);
		result->bytes = reply->bytes;
		result->interrupts_off = true;
	}
	for (i = 0; i < reply->nr_samples; i++)
		result->interrupts_off &= reply->samples[i].masked;
	result->operations += (double)reply->ops * reply->nr_samples;
	run->summary->longest_masked_ns = fmax(run->summary->longest_masked_ns,
					       reply->masked_ticks * 1e6 / reply->clock.khz);
	series_add(&track->series, reply, run->gate);
}

/* One request, or with a fixed count as many as that takes. */
static void take_replica(struct run *run, struct track *track)
{
	u64 wanted = run->round < run->settings->fixed_replicas ? run->settings->fixed_ops : 0;
	struct kb_order order = order_for(run, track);
	struct job job = job_of(track);
	u64 ops = 0, began = run->now_ns;
	int err;

	series_begin_take(&track->series);
	for (;;) {
		order.check = !track->checked;
		err = run->side->run(run->side, &job, &order, &run->reply);
		run->now_ns = run->side->now_ns();
		if (!err && !run->reply.nr_samples)
			err = -EPROTO;
		if (err) {
			handle_error(run, track, err);
			break;
		}
		absorb(run, track);
		ops += (u64)run->reply.ops * run->reply.nr_samples;
		if (ops >= wanted || is_out_of_time(run))
			break;
		order.nr_samples = min_t(u64, DIV_ROUND_UP(wanted - ops, run->reply.ops),
					 KBENCH_MAX_SAMPLES);
		order.wait_ns = 0;
	}
	series_end_take(&track->series, run->judge);
	if (track->visits++ < LEAST_REPLICAS)
		track->spent_ns += run->now_ns - began;
}

static size_t wanted_replicas(const struct run *run, const struct series *series)
{
	if (has_spent(run, series->memory_bound ? REFINING : 2 * REFINING))
		return LEAST_REPLICAS;
	/* Five draws from two modes say too little to compare. */
	if (has_spent(run, REFINING))
		return WANTED_REPLICAS / 2;
	if (!run->judge || series->memory_bound || run->now_ns - run->start_ns > SPARE_NS)
		return WANTED_REPLICAS;
	return clamp_t(size_t, SPARE_REPLICAS / run->nr, WANTED_REPLICAS, MOST_REPLICAS);
}

static bool is_finished(const struct run *run, const struct track *track)
{
	const struct series *series = &track->series;
	size_t kept = series_quiet_takes(series, run->judge);

	if (run->round < run->settings->fixed_replicas)
		return false;
	if (run->settings->quality == QUALITY_EMULATED)
		return kept >= LEAST_REPLICAS || track->spent_ns > EMULATED_NS;
	if (run->summary->gave_up && track->visits >= LEAST_REPLICAS)
		return true;
	if (kept >= wanted_replicas(run, series))
		return true;
	return series->memory_bound && kept >= REPLICAS_IN_MEMORY &&
	       series_width(series, run->judge) <= TIGHT_IN_MEMORY;
}

/* A better gate reopens results, since it disowns what they were made of. */
static void take_stock(struct run *run, bool gate_moved)
{
	run->nr_done = 0;
	for_each_in(track, run->tracks, run->nr) {
		if (!track->omitted && (!track->done || gate_moved))
			track->done = is_finished(run, track);
		run->nr_done += track->done || track->omitted;
	}
}

static void sample(struct run *run, struct track *track)
{
	size_t kept = series_quiet_takes(&track->series, run->judge);

	take_replica(run, track);
	if (series_quiet_takes(&track->series, run->judge) > kept)
		run->quiet_ns = run->now_ns;
	if (run->settings->move_on &&
	    run->now_ns - max_t(u64, run->quiet_ns, run->moved_ns) > STAY_NS) {
		run->settings->move_on();
		run->moved_ns = run->now_ns;
	}
	if (run->judge && run->round >= run->settings->fixed_replicas)
		run->summary->gave_up |=
			has_spent(run, gate_is_set(run->gate) ? WAITING : DISCOVERING);
}

static void count(struct run *run, struct track *track)
{
	struct job job = job_of(track);
	int err = counting_take(run->counting, run->side, &job, order_for(run, track),
				&track->result);

	run->now_ns = run->side->now_ns();
	run->reply.why[0] = '\0';
	if (err)
		handle_error(run, track, err);
}

static void show_progress(struct run *run)
{
	if (!run->settings->progress || run->now_ns - run->shown_ns < PROGRESS_NS)
		return;
	run->shown_ns = run->now_ns;
	run->settings->progress(run->side->name, run->round, run->nr_done, run->nr);
}

/* A dear cell sits rounds out until the cheap ones have had as much time. */
static bool is_due(const struct run *run, const struct track *tracks, size_t nr)
{
	double cost = 0;

	if (run->round < max_t(u32, run->settings->fixed_replicas, 1))
		return true;
	for_each_in(track, tracks, nr)
		cost += (double)track->spent_ns * fmax((double)track->visits / LEAST_REPLICAS, 1);
	return cost <=
	       fmax((double)ALLOWANCE_NS * nr * run->round, (run->now_ns - run->start_ns) / 16.0);
}

/* Cell by cell, so that its input is built once. The variants take turns to go first. */
static void go_round(struct run *run, void (*visit)(struct run *run, struct track *track))
{
	size_t first, nr, i;

	for (first = 0; first < run->nr; first += nr) {
		const struct plan_cell *cell = run->tracks[first].item->cell;

		for (nr = 1; first + nr < run->nr && run->tracks[first + nr].item->cell == cell;
		     nr++)
			;
		if (!is_due(run, &run->tracks[first], nr))
			continue;
		for (i = 0; i < nr; i++) {
			struct track *track = &run->tracks[first + (i + run->round) % nr];

			if (is_out_of_time(run))
				return;
			if (track->omitted || track->done ||
			    (run->summary->gave_up && track->visits >= LEAST_REPLICAS))
				continue;
			visit(run, track);
			show_progress(run);
		}
	}
}

/* A few dear cells give too few readings to find the spike by. */
static void look_for_spike(struct run *run)
{
	int i;

	for (i = 0; i < LOOKS && !gate_is_set(run->gate); i++) {
		run->settings->look(run->gate->probe_nops, &run->reply);
		series_teach_gate(&run->reply, run->gate);
	}
}

static void prepare_round(struct run *run)
{
	if (run->round && run->judge && run->settings->look)
		look_for_spike(run);
	if (run->settings->forget)
		run->settings->forget(run->round);
}

static void start_tracks(struct run *run, const struct plan *plan)
{
	mem_new(run->tracks, plan->nr);
	for_each_in(item, plan->items, plan->nr) {
		const char *suite = item->cell->suite->name;

		/* A variant that another side brought along is no business of this one. */
		if (!suite_find(catalog_find(&run->side->catalog, suite), item->variant->name))
			continue;
		run->tracks[run->nr++] = (struct track){
			.item = item,
			.result = {
				.suite = suite, .side = run->side->name,
				.variant = item->variant->name, .task = item->variant->task ?: "",
				.params = item->cell->params,
			},
		};
	}
	for_each_in(track, run->tracks, run->nr) {
		const struct suite *suite = catalog_find(&run->side->catalog, track->result.suite);
		const char *missing = suite_find(suite, track->result.variant)->missing;

		if (missing && !track->omitted) {
			omit_variant(run, track, OMITTED_SKIPPED, missing);
			track->result.params = (struct fields){};
		}
	}
}

static void finish_track(struct run *run, struct track *track, struct report *report)
{
	struct result *result = &track->result;
	const struct gate *judge = run->judge;

	if (!track->omitted && !track->series.nr)
		omit(track, OMITTED_NO_TIME, "--max-time ended first");
	if (track->omitted) {
		if (!track->silent)
			*mem_push(report->omitted, report->nr_omitted) = *result;
		return;
	}

	result->quality = run->settings->quality;
	if (judge && series_quiet_takes(&track->series, judge) < LEAST_REPLICAS) {
		result->quality = QUALITY_NOISY;
		run->summary->nr_noisy++;
		judge = NULL;
	}
	series_summarise(&track->series, judge, result);
	counting_finish(run->counting, result);
	*mem_push(report->results, report->nr_results) = *result;
}

void schedule_run(struct side *side, const struct plan *plan, const struct settings *settings,
		  struct gate *gate, struct counting *counting, struct report *report,
		  struct side_summary *summary)
{
	struct run run = {
		.side = side, .settings = settings, .gate = gate, .counting = counting,
		.judge = settings->quality == QUALITY_QUIET ? gate : NULL, .summary = summary,
	};
	u64 prepared_ns = 0;

	*summary = (struct side_summary){};
	gate->calls = (struct gate_calls){};
	run.now_ns = side->now_ns();
	run.start_ns = run.now_ns;
	run.quiet_ns = run.now_ns;
	start_tracks(&run, plan);

	while (run.nr_done < run.nr && !is_out_of_time(&run)) {
		double spike = gate->spike, call = gate->calls.most;

		/* The time stands still in a round that every cell sat out. */
		if (run.now_ns != prepared_ns || !run.round) {
			prepared_ns = run.now_ns;
			prepare_round(&run);
		}
		go_round(&run, sample);
		/* In a round of their own, so that they touch no timed sample. */
		if (!run.round && counting->events->nr)
			go_round(&run, count);
		run.round++;
		take_stock(&run, gate->spike != spike || gate->calls.most != call);
	}

	summary->spent_ns = run.now_ns - run.start_ns;
	for_each_in(track, run.tracks, run.nr) {
		finish_track(&run, track, report);
		series_free(&track->series);
	}
	mem_free(run.tracks);
}
