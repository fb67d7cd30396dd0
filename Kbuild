# SPDX-License-Identifier: GPL-2.0-only

kb_root := $(src)
include $(src)/module/sources.mk

kb_objects = $(patsubst $(src)/%.c,%.o,$(1))

obj-m := kbench.o
kbench-y := $(call kb_objects,$(filter-out %.mod.c,$(sort $(wildcard $(src)/module/*.c))))
kbench-y += $(call kb_objects,$(kb_shared))

ccflags-y := -I$(src)/include $(kb_defines)
# Without -fno-builtin a call of memcpy() may never reach the kernel's.
$(foreach object,$(call kb_objects,$(kb_timed)),$(eval CFLAGS_$(object) := -fno-builtin))
