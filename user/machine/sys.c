// SPDX-License-Identifier: GPL-2.0-only
/* Small files in /sys and /proc, any of which may be missing. */
#include <limits.h>
#include <stdarg.h>
#include "base/file.h"
#include "base/memory.h"
#include "machine/machine.h"
#include "parse/parse.h"

const char *sys_root = "";

char *sys_read(const char *format, ...)
{
	char path[PATH_MAX], *text;
	int length = snprintf(path, sizeof(path), "%s", sys_root);
	va_list args;

	va_start(args, format);
	vsnprintf(path + length, sizeof(path) - length, format, args);
	va_end(args);
	return file_read_text(path, 16 << 20, &text) ? NULL : trim(text);
}

char *sys_read_key(const char *path, const char *key)
{
	char *rest = sys_read("%s", path), *line;

	while ((line = strsep(&rest, "\n"))) {
		const char *name = trim(strsep(&line, ":"));

		if (line && !strcmp(name, key))
			return trim(line);
	}
	return NULL;
}
