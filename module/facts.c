// SPDX-License-Identifier: GPL-2.0-only
/* What only the module can tell about itself and the kernel that it is in. */
#include <generated/utsrelease.h>
#include "module.h"

#if defined(CONFIG_PREEMPT_RT)
#define PREEMPTION	"rt"
#elif defined(CONFIG_PREEMPT_DYNAMIC)
#define PREEMPTION	"dynamic"
#elif defined(CONFIG_PREEMPT_LAZY)
#define PREEMPTION	"lazy"
#elif defined(CONFIG_PREEMPTION)
#define PREEMPTION	"full"
#else
#define PREEMPTION	"none or voluntary"
#endif

/* Where a routine starts in its line moves its cost. It gives no address away. */
#define PLACE(routine)	((u32)((unsigned long)(routine) & 63))

struct option {
	const char *name;
	bool on;
};

/* Distributions ship UBSAN's checks of bounds and shifts. These others are for debugging. */
#define DEBUG_UBSAN	(IS_ENABLED(CONFIG_UBSAN_ALIGNMENT) || IS_ENABLED(CONFIG_UBSAN_DIV_ZERO))

static const struct option slow_options[] = {
	{ "kasan", IS_ENABLED(CONFIG_KASAN) },
	{ "kcsan", IS_ENABLED(CONFIG_KCSAN) },
	{ "kmsan", IS_ENABLED(CONFIG_KMSAN) },
	{ "ubsan", DEBUG_UBSAN },
	{ "kcov", IS_ENABLED(CONFIG_KCOV) },
	{ "lockdep", IS_ENABLED(CONFIG_LOCKDEP) },
	{ "optimised-for-size", IS_ENABLED(CONFIG_CC_OPTIMIZE_FOR_SIZE) },
};

/* These cost time too, but a kernel in service may well have them. */
static const struct option hardening[] = {
	{ "fortify", IS_ENABLED(CONFIG_FORTIFY_SOURCE) },
	{ "usercopy", IS_ENABLED(CONFIG_HARDENED_USERCOPY) },
	{ "init-on-alloc", IS_ENABLED(CONFIG_INIT_ON_ALLOC_DEFAULT_ON) },
	{ "ubsan", IS_ENABLED(CONFIG_UBSAN) },
};

/* The x86 kernel patches retpolines out at boot, where the CPU or the user does not want them. */
#if defined(CONFIG_X86) && !defined(CONFIG_UML)
#define RETPOLINES_ON	boot_cpu_has(X86_FEATURE_RETPOLINE)
#else
#define RETPOLINES_ON	false
#endif

/* Both options were renamed, in Linux 6.9 and 6.18. */
#define HAS_RETPOLINES	(IS_ENABLED(CONFIG_RETPOLINE) || IS_ENABLED(CONFIG_MITIGATION_RETPOLINE))
#define HAS_CFI		(IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI))

static void list_options(char *text, size_t size, const struct option *options, size_t nr)
{
	size_t length = 0;
	unsigned int i;

	strscpy(text, "none", size);
	for (i = 0; i < nr; i++)
		if (options[i].on)
			length += scnprintf(text + length, size - length, "%s%s",
					    length ? " " : "", options[i].name);
}

int kb_put_facts(struct sk_buff *skb)
{
	/* What a call through a pointer pays for, and a direct call does not. */
	const struct option call_mitigations[] = {
		{ "retpoline", HAS_RETPOLINES && RETPOLINES_ON },
		{ "expoline", IS_ENABLED(CONFIG_EXPOLINE) },
		{ "cfi", HAS_CFI },
	};
	char slow[80], hardened[80], calls[80], places[80];

	list_options(calls, sizeof(calls), call_mitigations, ARRAY_SIZE(call_mitigations));
	list_options(slow, sizeof(slow), slow_options, ARRAY_SIZE(slow_options));
	list_options(hardened, sizeof(hardened), hardening, ARRAY_SIZE(hardening));
	snprintf(places, sizeof(places), "find_next_bit+%u memcpy+%u memmove+%u memset+%u",
		 PLACE(KB_FIND_NEXT_BIT), PLACE(memcpy), PLACE(memmove), PLACE(memset));

	return kb_put_fact(skb, "module_version", KB_VERSION, 0) ?:
	       kb_put_fact(skb, "module_built_for", UTS_RELEASE, 0) ?:
	       kb_put_fact(skb, "module_compiler", KB_COMPILER, 0) ?:
	       kb_put_fact(skb, "kernel_compiler", CONFIG_CC_VERSION_TEXT, 0) ?:
	       kb_put_fact(skb, "kernel_preemption", PREEMPTION, 0) ?:
	       kb_put_fact(skb, "kernel_slow_options", slow, 0) ?:
	       kb_put_fact(skb, "kernel_hardening", hardened, 0) ?:
	       kb_put_fact(skb, "kernel_call_mitigations", calls, 0) ?:
	       kb_put_fact(skb, "kernel_config", KB_CONFIG_DIGEST, 0) ?:
	       kb_put_fact(skb, "kernel_placement", places, 0) ?:
	       kb_put_fact(skb, "kernel_cache_line", NULL, cache_line_size());
}
