# SPDX-License-Identifier: GPL-2.0-only

TEST_PROGS := kbench.sh
TEST_GEN_FILES := kbench
EXTRA_CLEAN = $(OUTPUT)/.objects

include ../lib.mk

$(OUTPUT)/kbench: FORCE
	$(MAKE) -C ../../../kbench O=$(OUTPUT) CFLAGS=-O2

.PHONY: FORCE
