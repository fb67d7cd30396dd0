// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdlib.h>
#include <sys/queue.h>
#include "base/memory.h"
#include "base/message.h"

struct header {
	LIST_ENTRY(header) link;
} __aligned(16);

/* Every block has an older one, since the list ends with this. */
static struct header oldest;
static LIST_HEAD(, header) blocks;

/* The list runs from the newest block to the oldest, and a block that grows keeps its place. */
void *mem_resize(void *memory, size_t count, size_t size)
{
	struct header *block = memory ? (struct header *)memory - 1 : NULL, *older = NULL;
	size_t bytes;

	if (block) {
		older = LIST_NEXT(block, link);
		LIST_REMOVE(block, link);
	}
	block = __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX - sizeof(*block) ?
		NULL : realloc(block, sizeof(*block) + bytes);
	if (!block)
		die(EXIT_FAILED, "out of memory");
	if (LIST_EMPTY(&blocks))
		LIST_INSERT_HEAD(&blocks, &oldest, link);
	if (older)
		LIST_INSERT_BEFORE(older, block, link);
	else
		LIST_INSERT_HEAD(&blocks, block, link);
	return block + 1;
}

void *mem_alloc(size_t count, size_t size)
{
	return memset(mem_resize(NULL, count, size), 0, count * size);
}

void mem_free(void *memory)
{
	struct header *block = memory;

	if (!block)
		return;
	block--;
	LIST_REMOVE(block, link);
	free(block);
}

static void free_until(struct header *block, const struct header *end)
{
	struct header *older;

	for (; block && block != end; block = older) {
		older = LIST_NEXT(block, link);
		mem_free(block + 1);
	}
}

void mem_release(void)
{
	free_until(LIST_FIRST(&blocks), &oldest);
}

void *mem_mark(void)
{
	return mem_alloc(0, 0);
}

void mem_release_between(void *first, void *last)
{
	free_until((struct header *)last - 1, (struct header *)first - 1);
	mem_free(first);
}

/* The capacity is the next power of two, so it need not be stored. */
void *__mem_push(void *array, size_t nr, size_t size)
{
	if (!(nr & (nr - 1)))
		array = mem_resize(array, nr ? 2 * nr : 1, size);
	memset((char *)array + nr * size, 0, size);
	return array;
}

char *mem_text(const char *text, size_t length)
{
	return memcpy(mem_alloc(length + 1, 1), text, length);
}

static char *append(char *text, const char *separator, const char *format, va_list args)
{
	size_t used = text ? strlen(text) : 0, gap = text ? strlen(separator) : 0, length;
	va_list again;

	va_copy(again, args);
	length = vsnprintf(NULL, 0, format, again);
	va_end(again);
	text = mem_resize(text, used + gap + length + 1, 1);
	memcpy(text + used, separator, gap);
	vsnprintf(text + used + gap, length + 1, format, args);
	return text;
}

char *mem_printf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = append(NULL, "", format, args);
	va_end(args);
	return text;
}

void mem_join(char **text, const char *separator, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*text = append(*text, separator, format, args);
	va_end(args);
}
