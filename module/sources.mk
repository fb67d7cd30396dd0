# SPDX-License-Identifier: GPL-2.0-only
# What is compiled into both the module and the tool, from the tree at $(kb_root).

kb_version := 1.0.0

kb_suites := $(sort $(wildcard $(kb_root)/module/suites/*.c))
kb_timed := $(kb_suites) $(sort $(wildcard $(kb_root)/module/inputs/*.c))
kb_shared := $(kb_timed) $(sort $(wildcard $(kb_root)/module/engine/*.c))

kb_defines := -DKB_VERSION='"$(kb_version)"' \
	-DKB_SUITES='$(foreach suite,$(basename $(notdir $(kb_suites))),KB_SUITE($(suite)))'
