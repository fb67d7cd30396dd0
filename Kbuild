# SPDX-License-Identifier: GPL-2.0-only

kb_root := $(src)
include $(src)/common/sources.mk

kb_objects = $(patsubst $(src)/%.c,%.o,$(1))

obj-m := kbench.o
kbench-y := $(call kb_objects,$(call kb_files,module) $(kb_shared) $(kb_kernel_suites))

ccflags-y := -I$(src)/include $(kb_module_defines)
# Without -fno-builtin a call of memcpy() may never reach the kernel's.
$(foreach object,$(call kb_objects,$(kb_timed) $(kb_kernel_suites)), \
	$(eval CFLAGS_$(object) := -fno-builtin))
# Kernels of one release and configuration share this digest.
CFLAGS_module/facts.o := -DKB_CONFIG_DIGEST='"$(shell \
	grep ^CONFIG_ $(objtree)/include/config/auto.conf | LC_ALL=C sort | sha256sum | cut -c1-12)"'
