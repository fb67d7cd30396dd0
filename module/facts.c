// SPDX-License-Identifier: GPL-2.0-only
/* What only the module can tell about itself and the kernel that it is in. */
#include <generated/utsrelease.h>
#include "module.h"

#if defined(CONFIG_PREEMPT_RT)
#define PREEMPTION	"rt"
#elif defined(CONFIG_PREEMPT_DYNAMIC)
#define PREEMPTION	"dynamic"
#elif defined(CONFIG_PREEMPTION)
#define PREEMPTION	"full"
#else
#define PREEMPTION	"none or voluntary"
#endif

/* Where a routine starts in its line moves its cost. It gives no address away. */
#define PLACE(routine)	((u32)((unsigned long)(routine) & 63))

static const struct {
	const char *name;
	bool on;
} slow_options[] = {
	{ "kasan", IS_ENABLED(CONFIG_KASAN) },
	{ "kcsan", IS_ENABLED(CONFIG_KCSAN) },
	{ "kmsan", IS_ENABLED(CONFIG_KMSAN) },
	{ "ubsan", IS_ENABLED(CONFIG_UBSAN) },
	{ "kcov", IS_ENABLED(CONFIG_KCOV) },
	{ "lockdep", IS_ENABLED(CONFIG_LOCKDEP) },
	{ "optimised-for-size", IS_ENABLED(CONFIG_CC_OPTIMIZE_FOR_SIZE) },
};

static void list_slow_options(char *text, size_t size)
{
	size_t length = 0;
	unsigned int i;

	strscpy(text, "none", size);
	for (i = 0; i < ARRAY_SIZE(slow_options); i++)
		if (slow_options[i].on)
			length += scnprintf(text + length, size - length, "%s%s",
					    length ? " " : "", slow_options[i].name);
}

int kb_facts_each(kb_fact_fn put, void *context)
{
	char slow[80], places[80];

	list_slow_options(slow, sizeof(slow));
	snprintf(places, sizeof(places), "find_next_bit+%u memcpy+%u memmove+%u memset+%u",
		 PLACE(_find_next_bit), PLACE(memcpy), PLACE(memmove), PLACE(memset));

	return put(context, "module_version", KB_VERSION, 0) ?:
	       put(context, "module_built_for", UTS_RELEASE, 0) ?:
	       put(context, "module_compiler", KB_COMPILER, 0) ?:
	       put(context, "kernel_compiler", CONFIG_CC_VERSION_TEXT, 0) ?:
	       put(context, "kernel_preemption", PREEMPTION, 0) ?:
	       put(context, "kernel_slow_options", slow, 0) ?:
	       put(context, "kernel_placement", places, 0) ?:
	       put(context, "kernel_cache_line", NULL, cache_line_size());
}
