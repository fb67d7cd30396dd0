# SPDX-License-Identifier: GPL-2.0-only
# Build two commits of a kernel as User-Mode Linux, and judge one against the other.
name: Compare kernels
on:
  workflow_dispatch:
    inputs:
      repository: {description: The kernel's repository, default: torvalds/linux}
      before: {description: The good commit, required: true}
      after: {description: The commit to judge, required: true}
      args: {description: What kbench runs, default: find_bit --max-time 60}
env:
  KBENCH_INSTALL: 1
permissions:
  contents: read
jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with: {repository: '${{ inputs.repository }}', ref: '${{ inputs.before }}', path: before}
      - uses: actions/checkout@v4
        with: {repository: '${{ inputs.repository }}', ref: '${{ inputs.after }}', path: after}
      - name: Build both
        run: |
          for tree in before after; do
            selftests/vm/kernel from "$tree" "$tree-built"
          done
      - name: Compare
        shell: bash
        env:
          ARGS: ${{ inputs.args }}
        run: selftests/vm/compare --keep results before-built after-built -- "$ARGS" | tee verdict.txt
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          path: |
            results
            verdict.txt
