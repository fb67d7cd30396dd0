// SPDX-License-Identifier: GPL-2.0-only
/* kbench stat: count a command and its children. */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include "base/memory.h"
#include "base/message.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "machine/task_counters.h"
#include "report/text/stat.h"

#define DEFAULT_EVENTS	"task-clock,context-switches,cpu-migrations,page-faults," \
			"cycles,instructions,cache-references,cache-misses"
#define EXIT_NOT_STARTED 127

static _Atomic bool interrupted;

static void on_signal(int signal)
{
	interrupted = true;
}

/* Wait on @go until the counters are open. If exec fails, send its errno to @report. */
static __noreturn void child(char **command, int go, int report)
{
	char byte;

	if (read(go, &byte, 1) == 1) {
		execvp(command[0], command);
		if (write(report, &errno, sizeof(errno)) < 0)
			_exit(EXIT_NOT_STARTED);
	}
	_exit(EXIT_NOT_STARTED);
}

static void add(struct sums *sums, double value)
{
	sums->nr++;
	sums->sum += value;
	sums->squares += value * value;
}

/* Returns the command's status, as a shell gives it. */
static int run_once(char **command, struct stat_report *report)
{
	struct task_counters *counters = mem_alloc(1, sizeof(*counters));
	int go[2], failed[2], status = 0, err = 0;
	size_t i;
	u64 start;
	pid_t pid;

	if (pipe2(go, O_CLOEXEC) || pipe2(failed, O_CLOEXEC))
		die(EXIT_NOT_STARTED, "cannot start %s: %s", command[0], strerror(errno));
	pid = fork();
	if (pid < 0)
		die(EXIT_NOT_STARTED, "cannot start %s: %s", command[0], strerror(errno));
	if (!pid) {
		close(go[1]);
		child(command, go[0], failed[1]);
	}
	close(failed[1]);

	*counters = (struct task_counters){
		.events = &report->events, .follows_exec = true, .with_kernel = true,
	};
	task_counters_open(counters, pid, 0, report->events.nr);
	start = kb_side_ns();
	if (write(go[1], "", 1) != 1 || read(failed[0], &err, sizeof(err)) < 0)
		err = errno;
	waitpid(pid, &status, 0);
	add(&report->wall, kb_side_ns() - start);
	close(go[0]);
	close(go[1]);
	close(failed[0]);
	if (err)
		die(EXIT_NOT_STARTED, "cannot start %s: %s", command[0], strerror(err));

	for (i = 0; i < report->events.nr; i++) {
		struct stat_line *line = &report->lines[i];
		struct reading reading;

		report->errs[i] = task_counters_read(counters, i, &reading);
		line->user_only = counters->user_only[i];
		if (report->errs[i])
			continue;
		add(&line->count, reading_scaled(&reading));
		line->running += reading.running;
		line->enabled += reading.enabled;
	}
	mem_free(counters);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int command_stat(int argc, char **argv)
{
	static const struct option_spec specs[] = {
		{ "event", 'e', "LIST", "The events, by perf's names" },
		{ "repeat", 'r', "N", "Run it N times, and give means (1)" },
		{ "field-separator", 'x', "SEP", "Print the fields of perf stat -x" },
	};
	struct options options = {
		.usage = "stat [OPTION]... [--] COMMAND [ARGUMENT]...",
		.summary = "Count the events of a command and its children.\n"
			   "Rates are per second of task clock. The report goes to standard error.",
		.examples = {
			{ "stat -- ls /", "What does this command cost?" },
			{ "stat -r 5 -e instructions,branch-misses -- make", "Means of five runs" },
		},
		.footer = "The exit status is the command's, or 127 if it cannot be started.",
		.in_order = true,
		.takes_operands = true,
	};
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	struct stat_report *report = mem_alloc(1, sizeof(*report));
	int status = 0, errs[MAX_EVENTS] = {};
	size_t nr_asked, i;
	u64 runs;

	options_add(&options, specs, ARRAY_SIZE(specs));
	options_parse(&options, argc, argv);
	runs = option_number(&options, "repeat", 1, 100000, 1);
	if (events_add(&report->events, option_text(&options, "event") ?: DEFAULT_EVENTS))
		die(EXIT_USAGE, "%s", failure());
	nr_asked = report->events.nr;
	/* Every rate needs it, asked for or not. */
	if (events_add(&report->events, "task-clock"))
		die(EXIT_USAGE, "%s", failure());
	if (!options.nr_operands)
		die(EXIT_USAGE, "stat takes a command, as in: kbench stat -- ls");

	/* Ctrl-C is for the command; the report still follows. */
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGQUIT, &action, NULL);
	signal(SIGCHLD, SIG_DFL);
	for (; runs && !interrupted; runs--) {
		int last = run_once(options.operands, report);

		status = status ?: last;
	}

	for (i = 0; i < nr_asked; i++) {
		if (report->lines[i].count.nr)
			report->errs[i] = 0;
		errs[i] = report->errs[i];
	}
	/* A script that splits fields wants nothing else, and has the status in the first. */
	if (!option_text(&options, "field-separator"))
		events_explain(&report->events, errs, "");
	print_stat(stderr, report, nr_asked, options.operands,
		   option_text(&options, "field-separator"));
	return status;
}
