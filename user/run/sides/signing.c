// SPDX-License-Identifier: GPL-2.0-only
/* Tell whether this kernel refuses modules that are not signed. */
#include <string.h>
#include "machine/machine.h"
#include "run/sides/signing.h"

#define HOW_TO_SIGN \
	"sign kbench.ko with the kernel's scripts/sign-file, and enrol the key: mokutil --import"

const char *signing_advice(void)
{
	/* It lists the modes, with the current one in brackets. */
	const char *lockdown = sys_read("/sys/kernel/security/lockdown");
	const char *enforced = sys_read("/sys/module/module/parameters/sig_enforce");

	if (lockdown && !strstr(lockdown, "[none]"))
		return "the kernel is locked down, as under Secure Boot; " HOW_TO_SIGN;
	if (enforced && !strcmp(enforced, "Y"))
		return "the kernel takes only signed modules; " HOW_TO_SIGN;
	return NULL;
}
