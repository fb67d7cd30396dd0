// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include "base/memory.h"
#include "base/message.h"
#include "formats/gnuplot.h"

const char *plot_string(const char *text)
{
	char *string = mem_printf("'%.120s'", text), *c;

	for (c = string + 1; c[1]; c++)
		if (!isalnum((u8)*c) && !strchr(" _.,=+-/():%", *c))
			*c = '?';
	return string;
}

/* Files and not pipes, so that neither side can block the other. */
int plot_begin(struct plot *plot, int width, int height)
{
	plot->script = fdopen(memfd_create("script", MFD_CLOEXEC), "w+");
	plot->svg = fdopen(memfd_create("svg", MFD_CLOEXEC), "w+");
	if (!plot->script || !plot->svg)
		return fail(EXIT_FAILED, "cannot make a chart: %s", strerror(errno));
	fprintf(plot->script, "set terminal svg size %d,%d dynamic noenhanced %s\n", width, height,
		"font 'sans-serif,13' background '#ffffff'");
	return 0;
}

static int run(struct plot *plot)
{
	/* Without anyone's start-up file, the page is the same everywhere. */
	static char *const argv[] = { "gnuplot", "--default-settings", "/dev/stdin", NULL };
	posix_spawn_file_actions_t actions;
	int err, status = 0;
	pid_t pid;

	rewind(plot->script);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(plot->script), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(plot->svg), STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	err = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		return fail(EXIT_SKIPPED,
			    "--format html needs gnuplot (apt install gnuplot-nox): %s",
			    strerror(err));
	waitpid(pid, &status, 0);
	return status ? fail(EXIT_FAILED, "gnuplot could not draw a chart") : 0;
}

int plot_end(struct plot *plot, FILE *out)
{
	int status = run(plot);
	bool inside = false;
	char *line = NULL;
	size_t room;

	rewind(plot->svg);
	while (!status && getline(&line, &room, plot->svg) > 0) {
		inside |= !strncmp(line, "<svg", 4);
		if (inside)
			fputs(line, out);
	}
	free(line);
	fclose(plot->script);
	fclose(plot->svg);
	return status;
}
