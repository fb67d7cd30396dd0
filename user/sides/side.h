/* SPDX-License-Identifier: GPL-2.0-only */
/* A place where the engine runs. Planning and measuring see no more than this. */
#ifndef KBENCH_SIDE_H
#define KBENCH_SIDE_H

#include <kbench/engine.h>
#include "base/fields.h"

struct variant {
	const char *name;
	const char *help;
	const char *task;
	/* Why the side cannot run it, or NULL. */
	const char *missing;
	bool on_request;
};

struct suite {
	const char *name;
	const char *help;
	const char *extras;
	struct kb_param params[KBENCH_MAX_PARAMS];
	size_t nr_params;
	struct variant *variants;
	size_t nr_variants;
};

struct catalog {
	struct suite *at;
	size_t nr;
};

/* @cell's values are in the order of @suite's parameters. */
struct job {
	const struct suite *suite;
	const struct variant *variant;
	const struct kb_cell *cell;
};

struct side {
	const char *name;
	struct catalog catalog;
	/* As kb_engine_run(). -ENOTCONN means that the side itself is gone. */
	int (*run)(struct side *side, const struct job *job, const struct kb_order *order,
		   struct kb_reply *reply);
	u64 (*now_ns)(void);
	void (*close)(struct side *side);
};

const struct suite *catalog_find(const struct catalog *catalog, const char *name);
const struct variant *suite_find(const struct suite *suite, const char *name);
/* Add to @into the suites and variants that it lacks. */
void catalog_merge(struct catalog *into, const struct catalog *from);

struct side *user_side_open(void);
/* What the user side starts for each replica. */
int user_side_worker(void);

/* NULL, with a failure() that gives the cause and the cure, if there is no module. */
struct side *kernel_side_open(struct fields *facts);
/* Whether this process may start a run there; if not, a failure(). */
bool kernel_side_allows(struct side *side);

#endif /* KBENCH_SIDE_H */
