# SPDX-License-Identifier: GPL-2.0-only
#
# A kselftest target. KSRC is a kernel source tree, which lends its lib.mk and
# test headers; KDIR is the build tree that the module is for.
#
#   make            the unit tests, the tool and the module
#   make programs   all but the module
#   make bundle INSTALL_PATH=DIR    install them under KSRC's run_kselftest.sh

here := $(realpath $(dir $(firstword $(MAKEFILE_LIST))))
top := $(realpath $(here)/..)

KDIR ?= /lib/modules/$(shell uname -r)/build
ifndef KSRC
KSRC := $(patsubst %/tools/testing/selftests/lib.mk,%,$(firstword $(wildcard \
	$(addsuffix /tools/testing/selftests/lib.mk,$(KDIR)/source $(KDIR)))))
endif
ifeq ($(KSRC),)
KSRC := $(shell $(here)/vm/kernel source)
endif
kselftest := $(KSRC)/tools/testing/selftests

OUTPUT ?= $(top)/build/selftests
TOOL_BUILD ?= $(top)/build
MODULE_BUILD ?= $(TOOL_BUILD)
$(shell mkdir -p $(OUTPUT))

TEST_PROGS := kbench.sh
TEST_GEN_PROGS := $(basename $(notdir $(wildcard $(here)/unit/*_test.c)))
TEST_GEN_FILES := kbench kbench.ko

# lib.mk would add the kernel's own headers, and rules for one-file tests.
OVERRIDE_TARGETS := 1
tool_cflags := $(CFLAGS)
include $(kselftest)/lib.mk

kb_root := $(top)
include $(top)/common/sources.mk

library := $(TOOL_BUILD)/libkbench.a
tool_make = $(MAKE) -C $(top) BUILD=$(TOOL_BUILD) CFLAGS="$(or $(tool_cflags),-O2 -g)"
link = $(CC) -std=gnu11 -D_GNU_SOURCE= -O1 -g -Wall $(tool_cflags) -I$(top)/include -I$(top)/user \
	$(kb_defines) -I$(kselftest) $(LDFLAGS) -o $@ $< $(library) -lmnl -ljansson -lz -lm

$(library): FORCE
	+$(tool_make) $@ user

$(OUTPUT)/%_test: $(here)/unit/%_test.c $(wildcard $(here)/unit/*.h) $(library)
	$(link)

$(OUTPUT)/abuse: $(here)/guest/abuse.c $(library)
	$(link)

$(OUTPUT)/fuzz: $(here)/fuzz/fuzz.c $(library)
	$(link) -fsanitize=fuzzer

$(OUTPUT)/kbench: $(library)
	cp $(TOOL_BUILD)/kbench $@

$(OUTPUT)/kbench.ko: FORCE
	env -u CFLAGS -u LDFLAGS $(MAKE) -C $(top) BUILD=$(MODULE_BUILD) KDIR=$(KDIR) module
	cp $(MODULE_BUILD)/kbench.ko $@

programs: $(TEST_GEN_PROGS) $(OUTPUT)/abuse

# What the kernel's own "make install" does for the targets in its tree.
bundle:
	@test -n "$(INSTALL_PATH)" || { echo "bundle needs INSTALL_PATH" >&2; exit 2; }
	$(MAKE) install INSTALL_PATH=$(INSTALL_PATH)/kbench
	mkdir -p $(INSTALL_PATH)/kselftest
	cp $(kselftest)/kselftest/*.sh $(kselftest)/kselftest/prefix.pl $(INSTALL_PATH)/kselftest
	cp $(kselftest)/run_kselftest.sh $(INSTALL_PATH)
	$(MAKE) -s --no-print-directory COLLECTION=kbench emit_tests \
		>$(INSTALL_PATH)/kselftest-list.txt

.PHONY: programs bundle FORCE
