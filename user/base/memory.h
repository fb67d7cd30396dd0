/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Allocation that ends the process if memory runs out, so that callers need no error path. Most
 * blocks are never freed one by one: mem_release() frees all that are left.
 */
#ifndef KBENCH_MEMORY_H
#define KBENCH_MEMORY_H

#include <kbench/platform.h>

/* The memory of mem_alloc() is zeroed, and what mem_resize() adds is not. */
void *mem_alloc(size_t count, size_t size);
void *mem_resize(void *memory, size_t count, size_t size);
void mem_free(void *memory);
void mem_release(void);
/* Free two marks, and every block that was last allocated or resized between their making. */
void *mem_mark(void);
void mem_free_between(void *first, void *last);
char *mem_text(const char *text, size_t length);
__printf(1, 2) char *mem_printf(const char *format, ...);
/* Append to the string *@text, which starts as NULL. @separator goes between the items. */
__printf(3, 4) void mem_join(char **text, const char *separator, const char *format, ...);
void *__mem_push(void *array, size_t nr, size_t size);

#define mem_new(pointer, count)	((pointer) = mem_alloc(count, sizeof(*(pointer))))
#define mem_copy(text)		mem_text(text, strlen(text))

/* Grow @array, of @nr elements, by a zeroed one, and yield a pointer to that. */
#define mem_push(array, nr) \
	({ (array) = __mem_push(array, nr, sizeof(*(array))); &(array)[(nr)++]; })

#define for_each_in(item, array, nr) \
	for (typeof(&*(array)) item = (array); item && item < (array) + (nr); item++)

#endif /* KBENCH_MEMORY_H */
