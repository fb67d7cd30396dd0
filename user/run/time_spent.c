// SPDX-License-Identifier: GPL-2.0-only
/* Add up where the time of a run went, for --profile. */
#include <math.h>
#include "base/message.h"
#include "run/time_spent.h"

static const char *const names[NR_PHASES] = {
	[PHASE_SAMPLES] = "samples",
	[PHASE_PROBES] = "probes",
	[PHASE_WAITING] = "waiting",
	[PHASE_WARM_UP] = "warmup",
	[PHASE_SET_UP] = "setup",
	[PHASE_CHECKS] = "checks",
	[PHASE_WATCH] = "watch",
	[PHASE_PREDICTOR] = "predictor",
	[PHASE_PROCESSES] = "processes",
	[PHASE_MESSAGES] = "messages",
};

static u64 probe_ticks(const struct kb_probe *probe)
{
	return (u64)probe->latency + probe->throughput + probe->calls + probe->window;
}

void time_spent_add_reply(struct time_spent *time_spent, const struct kb_reply *reply)
{
	double tick_ns = reply->clock.khz ? 1e6 / reply->clock.khz : 0, *ns = time_spent->ns;

	ns[PHASE_WAITING] += reply->wait_ticks * tick_ns;
	ns[PHASE_WARM_UP] += reply->warm_ticks * tick_ns;
	ns[PHASE_SET_UP] += reply->setup_ticks * tick_ns;
	ns[PHASE_CHECKS] += reply->check_ticks * tick_ns;
	ns[PHASE_PROBES] += probe_ticks(&reply->samples[0].before) * tick_ns;
	for_each_in(sample, reply->samples, reply->nr_samples) {
		ns[PHASE_SAMPLES] += sample->ticks * tick_ns;
		ns[PHASE_PROBES] += probe_ticks(&sample->after) * tick_ns;
	}
}

void time_spent_report(struct time_spent time_spent, double total_ns, const char *side,
		       struct fields *run)
{
	char *line = NULL;
	int i;

	time_spent.ns[PHASE_MESSAGES] = total_ns;
	for (i = 0; i < PHASE_MESSAGES; i++)
		time_spent.ns[PHASE_MESSAGES] -= time_spent.ns[i];
	for (i = 0; i < NR_PHASES; i++) {
		double ms = round(fmax(time_spent.ns[i], 0) / 1e5) / 10;

		fields_add_number(run, mem_printf("%s_%s_ms", side, names[i]), ms);
		mem_join(&line, ", ", "%s %.0f", names[i], ms);
	}
	note("%s side, in ms: %s", side, line);
}
