// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fnmatch.h>
#include <jansson.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>
#include "base/file.h"
#include "base/message.h"
#include "result/load.h"

#define FORMAT_KEY	"\"format\""
#define FORMAT_VALUE	"\"kbench\""
/* Each holds a file in memory, and more would only wait for their turn. */
#define MAX_READERS	4
#define ARENA_BYTES	(64UL << 10)
#define BLANKS		" \t\r\n"

/* The kinds that cannot be read are listed too, so that they are refused and not passed over. */
static int is_result_file(const struct dirent *entry)
{
	static const char *const patterns[] = {
		"*.json", "*.json.gz", "*.json.xz", "*.json.bz2", "*.json.zst",
	};

	for_each_in(pattern, patterns, ARRAY_SIZE(patterns))
		if (!fnmatch(*pattern, entry->d_name, FNM_PERIOD | FNM_CASEFOLD))
			return true;
	return false;
}

static void add_path(struct paths *paths, const char *path)
{
	struct dirent **entries;
	int nr = scandir(path, &entries, is_result_file, alphasort), i;

	if (nr < 0) {
		*mem_push(paths->at, paths->nr) = path;
		return;
	}
	if (!nr)
		die(EXIT_USAGE, "%s: the folder holds no .json or .json.gz file", path);
	for (i = 0; i < nr; i++) {
		*mem_push(paths->at, paths->nr) =
			mem_printf("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
				   entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

void load_paths(struct paths *paths, const char *name)
{
	char *rest = mem_copy(name);

	if (!access(name, F_OK))
		add_path(paths, name);
	else
		while (rest)
			add_path(paths, strsep(&rest, ","));
}

/* The next "format": "kbench", or NULL. A serial console may put out NUL bytes. */
static char *find_format(char *at, const char *end)
{
	for (; (at = memmem(at, end - at, FORMAT_KEY, strlen(FORMAT_KEY))); at++) {
		const char *value = at + strlen(FORMAT_KEY);

		if (!strncmp(value + strspn(value, BLANKS ":"), FORMAT_VALUE, strlen(FORMAT_VALUE)))
			return at;
	}
	return NULL;
}

/* The brace that opens the object which has the key at @format. */
static char *find_start(char *text, char *format)
{
	char *at = format;

	while (at > text && strchr(BLANKS, at[-1]))
		at--;
	if (at > text && at[-1] == '{')
		return at - 1;
	/* Another program has reordered the keys. */
	return memchr(text, '{', format - text) ?: text;
}

/* Just past the brace that matches the one at @at, or @end if none does. */
static char *find_end(char *at, char *end)
{
	bool quoted = false;
	long depth = 0;

	for (; at < end; at++) {
		if (quoted && *at == '\\')
			at++;
		else if (*at == '"')
			quoted = !quoted;
		else if (!quoted && *at == '{')
			depth++;
		else if (!quoted && *at == '}' && !--depth)
			return at + 1;
	}
	return end;
}

static size_t line_of(const char *text, const char *at)
{
	size_t line = 1;

	for (; text < at; text++)
		line += *text == '\n';
	return line;
}

int load_text(char *text, size_t size, struct report *report)
{
	char *format = find_format(text, text + size), *start, *end, *second, *at;

	if (!format && memchr(text, '\0', size))
		return fail(-EINVAL, "it is UTF-16 or binary: save it as UTF-8 text, or gzip that");
	if (!format)
		return report_parse(text, size, report);

	start = find_start(text, format);
	end = find_end(start, text + size);
	second = find_format(format + 1, text + size);
	if (second)
		return fail(-EINVAL, "a second result starts at line %zu: give each its own file",
			    line_of(text, second));
	/* The line ends stay, so that an error names the line of the file. */
	for (at = text; at < start; at++)
		if (*at != '\n')
			*at = ' ';
	return report_parse(text, end - text, report);
}

int load_report(const char *path, struct report *report)
{
	char *text = NULL;
	size_t size;
	int err = file_read(path, MAX_FILE_BYTES, &text, &size) ?: load_text(text, size, report);

	mem_free(text);
	report->path = path;
	return err;
}

void load_reports(struct reports *reports, const char *name)
{
	struct paths paths = {};

	load_paths(&paths, name);
	for_each_in(path, paths.at, paths.nr)
		if (load_report(*path, mem_push(reports->at, reports->nr)))
			die(EXIT_USAGE, "%s: %s", *path, failure());
}

/* A reader's JSON values all end with its file, and malloc() was a quarter of its time. */
static __thread struct arena {
	bool on;
	char *at;
	size_t left;
} arena;

static void *arena_alloc(size_t size)
{
	if (!arena.on)
		return malloc(size);
	size = ALIGN(size, sizeof(double));
	if (size > arena.left) {
		arena.left = max_t(size_t, size, ARENA_BYTES);
		arena.at = mem_resize(NULL, arena.left, 1);
	}
	arena.left -= size;
	arena.at += size;
	return arena.at - size;
}

static void arena_free(void *memory)
{
	if (!arena.on)
		free(memory);
}

/* A thread that reads every @step-th file, and waits for each to be taken. */
struct reader {
	const struct paths *paths;
	size_t first, step;
	pthread_t thread;
	sem_t ready, taken;
	struct report report;
	/* Why the file is bad, or NULL. */
	const char *why;
};

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void *read_files(void *data)
{
	struct reader *reader = data;
	size_t i;

	for (i = reader->first; i < reader->paths->nr; i += reader->step) {
		arena = (struct arena){ .on = true };
		reader->why = load_report(reader->paths->at[i], &reader->report) ? failure() : NULL;
		sem_post(&reader->ready);
		wait_for(&reader->taken);
		mem_release();
	}
	return NULL;
}

void load_each(const struct paths *paths,
	       void (*take)(const char *path, const struct report *report, void *data), void *data)
{
	size_t nr = clamp_t(long, sysconf(_SC_NPROCESSORS_ONLN), 1, MAX_READERS), i;
	struct reader readers[MAX_READERS], *reader;

	json_set_alloc_funcs(arena_alloc, arena_free);
	/* Or the threads would race to choose a seed. */
	json_object_seed(0);
	for (i = 0; i < nr; i++) {
		readers[i] = (struct reader){ .paths = paths, .first = i, .step = nr };
		sem_init(&readers[i].ready, 0, 0);
		sem_init(&readers[i].taken, 0, 0);
		errno = pthread_create(&readers[i].thread, NULL, read_files, &readers[i]);
		if (errno)
			die(EXIT_FAILED, "cannot start a thread: %s", strerror(errno));
	}
	for (i = 0; i < paths->nr; i++) {
		reader = &readers[i % nr];
		wait_for(&reader->ready);
		if (reader->why)
			fail(-EINVAL, "%s", reader->why);
		take(paths->at[i], reader->why ? NULL : &reader->report, data);
		sem_post(&reader->taken);
	}
	for (i = 0; i < nr; i++)
		pthread_join(readers[i].thread, NULL);
}
