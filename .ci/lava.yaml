# SPDX-License-Identifier: GPL-2.0-only
metadata:
  format: Lava-Test Test Definition 1.0
  name: kbench
  description: >-
    Check and time the kernel's bit searches and copies. The root file system
    needs kbench's kselftest bundle, built for the kernel under test.
  scope:
    - functional
    - performance

params:
  KBENCH_DIR: /opt/kselftest/kbench
  KBENCH_ARGS: all
  # Result files on the device. With them, a regression is a failed case.
  KBENCH_BASELINE: ""

run:
  steps:
    - export KBENCH_ARGS KBENCH_BASELINE
    - result=pass
    - KBENCH_FORMAT=lava "$KBENCH_DIR/kbench.sh" >kbench.txt || result=fail
    # The log would otherwise not say why the run was skipped.
    - grep '^#' kbench.txt || true
    - >-
      grep -E '^[^ #]+ (pass|fail|skip)' kbench.txt | while read -r name outcome value units; do
      lava-test-case "$name" --result "$outcome" ${value:+--measurement "$value" --units "$units"} </dev/null;
      done
    # A run that was skipped has no cases of its own, and must not pass.
    - lava-test-case kbench --result "$result"
