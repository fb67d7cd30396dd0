# SPDX-License-Identifier: GPL-2.0-only
# The tool needs libmnl, jansson and zlib. O is where it is built.

linux := $(abspath ../..)
out := $(abspath $(or $(O),.))
CFLAGS ?= -O2 -g
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif

kb_root := $(linux)/lib/kbench
include $(kb_root)/common/sources.mk

object_of = $(patsubst $(linux)/%.c,$(out)/.objects/%.o,$(abspath $(1)))
objects := $(call object_of,$(wildcard user/*/*.c user/*/*/*.c) $(kb_shared))
links := $(out)/.objects/include

$(out)/kbench: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lmnl -ljansson -lz -lm

# Timed code is built as the kernel builds it, whatever CFLAGS says.
$(call object_of,$(kb_shared) user/run/sides/mirror.c): timed := \
	-O2 -fno-builtin -fno-tree-vectorize -fno-strict-aliasing -U_FORTIFY_SOURCE

# The rest of the kernel's headers must not hide those of the C library.
$(links):
	mkdir -p $@/uapi/linux
	ln -s $(linux)/include/kbench $@
	ln -s $(linux)/include/uapi/linux/kbench.h $@/uapi/linux

$(out)/.objects/%.o: $(linux)/%.c | $(links)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -I$(links) -Iuser $(kb_defines) -Wall $(CFLAGS) $(timed) \
		-MMD -MP -c -o $@ $<

-include $(objects:.o=.d)

clean:
	$(RM) -r $(out)/kbench $(out)/.objects

.PHONY: clean
