/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's events: their names, their PMUs, and opening them. */
#ifndef KBENCH_EVENTS_H
#define KBENCH_EVENTS_H

#include <linux/perf_event.h>
#include <sys/types.h>
#include <kbench/engine.h>

#define MAX_EVENTS	64
#define MAX_PMUS	4

struct event {
	const char *name;
	struct kb_event id;
	/* It forms a ratio with the event before it, so the two are counted at the same time. */
	bool follows;
};

struct events {
	struct event at[MAX_EVENTS];
	size_t nr;
};

struct pmu {
	const char *name;
	/* The perf type that selects this PMU on a hybrid CPU; otherwise 0. */
	u32 type;
	/* Its driver cannot be selected for a generic event, so those are opened by raw code. */
	bool raw_only;
	/* The module counts instructions exactly, by an emulator's clock, even without a PMU. */
	bool icount;
};

struct reading {
	u64 count, enabled, running;
};

/* Add the events of a comma-separated list, each once. */
int events_add(struct events *events, const char *list);
/* The name that results use for @name, which is any spelling that perf takes; or NULL. */
const char *event_canonical(const char *name);
/* The event that @name is divided by to make a ratio, or NULL. */
const char *event_divisor(const char *name);

/* Fill in the core PMUs, and return how many there are. */
size_t pmus_list(struct pmu pmus[MAX_PMUS]);
bool pmu_has_icount(void);
/* The PMU of @cpu; its name is NULL if there is none. */
struct pmu pmu_of(int cpu);
struct pmu pmu_among(const struct pmu *pmus, size_t nr, int cpu);
struct kb_event event_on(struct kb_event id, const struct pmu *pmu);

/* Fills in the event of @attr. Returns a descriptor or a negative errno. */
int event_open(struct perf_event_attr *attr, struct kb_event id, pid_t pid, int group);
/* Add what @fd has counted to @sum. -ENOSPC: a pinned event has lost the PMU. */
int event_read(int fd, struct reading *sum);

/* An errno of our own, for an event that opens but never counts. */
#define EVENT_STUCK	ENODATA

/* Why an event has no count, as a result file says it, and what to do about it. */
const char *event_status(int err);
const char *event_cure(int err);
/* One line for each reason in @errs, naming the events that it applies to. */
void events_explain(const struct events *events, const int *errs, const char *where);

#endif /* KBENCH_EVENTS_H */
