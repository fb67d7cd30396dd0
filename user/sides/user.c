// SPDX-License-Identifier: GPL-2.0-only
/*
 * The user side. Each replica runs in a newly executed process, since a few
 * cells settle in one of two modes for as long as an address layout lasts.
 */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "base/memory.h"
#include "base/message.h"
#include "machine/machine.h"
#include "sides/side.h"

struct user_side {
	struct side side;
	struct kb_session session;
	pid_t worker;
	int requests, responses;
	sighandler_t on_sigpipe;
	u32 replica;
};

/* Both ends are the same program. The cell's pairs follow. */
struct request {
	u32 suite, variant;
	int cpu;
	struct kb_cell cell;
	struct kb_order order;
	struct kb_clock clock;
	unsigned long page_size, cache_line, nr_cpus;
};

struct response {
	int err;
	struct kb_reply reply;
};

/* A pipe moves part of a message when the process is stopped and continued. */
static bool move(int fd, void *data, size_t size, bool sending)
{
	while (size) {
		ssize_t moved = sending ? write(fd, data, size) : read(fd, data, size);

		if (moved <= 0)
			return false;
		data = (char *)data + moved;
		size -= moved;
	}
	return true;
}

#define put(fd, data, size)	move(fd, (void *)(data), size, true)
#define get(fd, data, size)	move(fd, data, size, false)

static int run_here(struct kb_session *session, const struct request *req, struct kb_reply *reply)
{
	const struct kb_suite *suite = kb_builtin_suites[req->suite];

	return kb_engine_run(session, suite, &suite->variants[req->variant], &req->cell,
			     &req->order, reply);
}

int user_side_worker(void)
{
	static struct kb_pair pairs[KBENCH_MAX_PAIRS];
	static struct response response;
	struct kb_session session = {};
	struct request req;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
	while (get(STDIN_FILENO, &req, sizeof(req)) && req.cell.nr_pairs <= KBENCH_MAX_PAIRS &&
	       get(STDIN_FILENO, pairs, req.cell.nr_pairs * sizeof(*pairs))) {
		if (req.cpu >= 0 && req.cpu != cpu_pinned())
			cpu_pin(req.cpu);
		req.cell.pairs = pairs;
		session.clock = req.clock;
		kb_page_size = req.page_size;
		kb_cache_line = req.cache_line;
		nr_cpu_ids = req.nr_cpus;
		response.err = run_here(&session, &req, &response.reply);
		if (!put(STDOUT_FILENO, &response, sizeof(response)))
			break;
	}
	kb_session_drop(&session);
	return EXIT_OK;
}

/* Returns the worker's wait status. */
static int stop_worker(struct user_side *user)
{
	int status = 0;

	if (user->worker) {
		close(user->requests);
		close(user->responses);
		waitpid(user->worker, &status, 0);
		signal(SIGPIPE, user->on_sigpipe);
		user->worker = 0;
	}
	return status;
}

/* Pipes, since a small kernel may have no Unix sockets. */
static int start_worker(struct user_side *user)
{
	static char *const argv[] = { "kbench", "--worker", NULL };
	posix_spawn_file_actions_t actions;
	int down[2], up[2], err;

	if (pipe2(down, O_CLOEXEC) || pipe2(up, O_CLOEXEC))
		return errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, down[0], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, up[1], STDOUT_FILENO);
	err = posix_spawn(&user->worker, "/proc/self/exe", &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(down[0]);
	close(up[1]);
	user->requests = down[1];
	user->responses = up[0];
	if (err) {
		close(user->requests);
		close(user->responses);
		user->worker = 0;
		return err;
	}
	/* A worker's death is to be reported, not shared. */
	user->on_sigpipe = signal(SIGPIPE, SIG_IGN);
	return 0;
}

static int run_in_worker(struct user_side *user, const struct request *req, struct kb_reply *reply)
{
	static struct response response;
	int err, status;

	if (user->replica != req->order.replica)
		stop_worker(user);
	user->replica = req->order.replica;
	err = user->worker ? 0 : start_worker(user);
	if (err) {
		snprintf(reply->why, sizeof(reply->why), "cannot start /proc/self/exe: %s",
			 strerror(err));
		return -ENOTCONN;
	}

	if (put(user->requests, req, sizeof(*req)) &&
	    put(user->requests, req->cell.pairs, req->cell.nr_pairs * sizeof(struct kb_pair)) &&
	    get(user->responses, &response, sizeof(response))) {
		*reply = response.reply;
		return response.err;
	}
	status = stop_worker(user);
	snprintf(reply->why, sizeof(reply->why), "the measuring process died: %s",
		 !WIFSIGNALED(status) ? "it exited" :
		 WTERMSIG(status) == SIGKILL ? "killed, perhaps for lack of memory" :
		 strsignal(WTERMSIG(status)));
	return -EIO;
}

static int run(struct side *side, const struct job *job, const struct kb_order *order,
	       struct kb_reply *reply)
{
	struct user_side *user = (struct user_side *)side;
	const struct suite *suite = catalog_find(&side->catalog, job->suite->name);
	struct request req;

	memset(&req, 0, sizeof(req));
	req.suite = suite - side->catalog.at;
	req.variant = suite_find(suite, job->variant->name) - suite->variants;
	req.order = *order;
	if (!cell_translate(job->suite, job->cell, suite, &req.cell)) {
		snprintf(reply->why, sizeof(reply->why), "only the newer module has that parameter");
		return -EOPNOTSUPP;
	}
	if (!order->nr_samples && !order->check && !order->probe_only) {
		struct kb_cell resolved = *job->cell;
		int err = run_here(&user->session, &req, reply);

		memcpy(req.cell.param, reply->param, sizeof(reply->param));
		cell_overlay(suite, &req.cell, job->suite, &resolved);
		memcpy(reply->param, resolved.param, sizeof(reply->param));
		return err;
	}

	if (!user->session.clock.khz)
		kb_clock_calibrate(&user->session.clock);
	req.clock = user->session.clock;
	req.cpu = cpu_pinned();
	req.page_size = kb_page_size;
	req.cache_line = kb_cache_line;
	req.nr_cpus = nr_cpu_ids;
	return run_in_worker(user, &req, reply);
}

static void close_side(struct side *side)
{
	stop_worker((struct user_side *)side);
}

struct side *user_side_open(void)
{
	struct user_side *user;

	mem_new(user, 1)->side = (struct side){
		.name = "user", .catalog = catalog_builtin(), .run = run, .now_ns = kb_side_ns,
		.close = close_side,
	};
	return &user->side;
}
