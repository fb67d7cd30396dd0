/* SPDX-License-Identifier: GPL-2.0-only */
/* Whole files, in and out. An error leaves its reason in failure(). */
#ifndef KBENCH_FILE_H
#define KBENCH_FILE_H

#include <kbench/platform.h>

/* Read at most @limit bytes, gzipped or not, and end them with a NUL. "-" is standard input. */
int file_read(const char *path, size_t limit, char **data, size_t *size);
/* The same for text: no NUL inside, and no byte order mark in front. */
int file_read_text(const char *path, size_t limit, char **text);

/* Whether file_save() is likely to work, without touching @path. */
int file_check_writable(const char *path);
/* Whether both names lead to one file that exists. */
bool file_is_same(const char *a, const char *b);
/* Whether @path is "-", or another name for where standard output goes. */
bool file_is_stdout(const char *path);
/*
 * Replace @path with what @write puts out, or leave it as it was. *.gz is gzipped.
 * What is open already, such as standard output, is written to and not replaced.
 */
int file_save(const char *path, void (*write)(FILE *out, const void *data), const void *data);

#endif /* KBENCH_FILE_H */
