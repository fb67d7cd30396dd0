# SPDX-License-Identifier: GPL-2.0-only
"""Bad input gets one line and the right status; the help agrees with the man page."""

import re
from pathlib import Path

import pytest

from support import KERNEL_SUITES, SAMPLE, SANITIZED, TOP, options_in, sh

COMMANDS = ["bitops", "find_bit", "memcpy", "memmove", "memset", "costs", "try", "patch", "ipc",
            "stat", "compare", "history", "report", "list", "info"]
# AddressSanitizer reserves terabytes. A second of CPU time stands for "at once".
CAPPED = "" if SANITIZED else "ulimit -v 1048576 -t 1;"


@pytest.mark.parametrize("args, named", [
    ("frob", "frob"),
    ("find_bit --frob", "--frob"),
    ("find_bit -Z", "-Z"),
    ("find_bit stray", "stray"),
    ("find_bit --bits", "--bits"),
    ("find_bit --bits 12x", "12x"),
    ("find_bit --bits -4", "-4"),
    ("find_bit --bits 0", "--bits"),
    ("find_bit --bits 8 --set 9", "set"),
    ("find_bit --density 101", "101"),
    ("find_bit --pattern zigzag", "clustered"),
    ("find_bit -f nothing", "word_walk"),
    ("find_bit --mask 3", "hex:"),
    ("find_bit --mask 0-3,x", "--mask"),
    ("find_bit --mask 0-3,64 --bits 64", "bit"),
    ("find_bit --mask @missing", "missing"),
    ("find_bit -C 4000", "4000"),
    ("find_bit --side moon", "moon"),
    ("find_bit --format pdf", "pdf"),
    ("find_bit --max-time nan", "nan"),
    ("find_bit --seed 99999999999999999999999", "--seed"),
    ("find_bit -e cycels", "branch-misses"),
    ("find_bit -o missing/out.json", "missing/out.json"),
    ("find_bit -o .", "directory"),
    ("find_bit --baseline missing.json", "missing.json"),
    ("find_bit --bits $'1\\n2x'", "--bits"),
    ("memcpy -l 0", "nr_loops"),
    ("memcpy -f x86-64-unrolled", "perf's own"),
    ("memcpy --src-offset 4096", "4095"),
    ("ipc -f carrier", "udp"),
    ("ipc --peer-cpu 4000", "4000"),
    ("stat", "command"),
    ("stat -e cycels true", "page-faults"),
    (f"compare {SAMPLE}", "BEFORE AFTER"),
    ("report", "file"),
])
def test_bad_usage(args, named):
    sh(f"kbench {args}").refused(2, named)


@pytest.mark.parametrize("args, limit", [
    ("find_bit --bits 16777217", "16777216"),
    ("find_bit --mask 0-16777216", "1677721"),
    ("memcpy -s 1025M", "1073741824"),
    ("memcpy --working-set 2G", "1073741824"),
    ("memcpy -s 1-1G", "100000"),
    ("find_bit --bits 1-16M --set 1-16M", "100000"),
    ("find_bit --bits 1-1000 --set 1-1000", "100000"),
    ("report huge.json", "256 MiB"),
    ("report /dev/zero", "256 MiB"),
])
def test_a_limit_is_refused_before_any_work(args, limit):
    sh("truncate -s 257M huge.json").ok()
    sh(f"{CAPPED} kbench {args}").refused(2, limit)


def test_no_command_is_bad_usage_and_shows_what_to_type():
    done = sh("kbench")
    assert (done.status, done.out) == (2, "") and "no command" in done.err
    assert len(re.findall(r"^  kbench \w", done.err, re.M)) == 4


def test_a_bad_row_of_sizes_has_its_line_number():
    Path("sizes.csv").write_text("size,count\n64,2\n\n12x,1\n")
    sh("kbench memcpy --sizes-from sizes.csv").refused(2, "sizes.csv", "line 4")


@pytest.mark.parametrize("side", ["kernel", "both"])
def test_the_kernel_side_without_the_module(side):
    sh(f"kbench find_bit --side {side}").refused(4, "not loaded", "insmod")


@pytest.mark.parametrize("args", [*KERNEL_SUITES, "run lock", "memset,lock", "lock --threads 2"])
def test_a_suite_of_the_kernel_alone_asks_for_the_module(args):
    sh(f"kbench {args}").refused(4, "only in the kernel", "not loaded", "insmod")


def test_the_man_page_has_every_command_and_just_their_options():
    page = re.sub(r"\\f[BIRP]|\\(?=-)", "", (TOP / "docs/kbench.1").read_text())
    helps = [sh(f"kbench {command} --help").ok() for command in ["", *COMMANDS]]
    cache = sh("kbench cache --help").ok()
    # Only the module's suites have threads.
    assert options_in("".join([*helps, cache])) | {"--threads"} == options_in(page)
    for letter, name in re.findall(r"^  (-\w), (--[\w-]+)", "".join(helps), re.M):
        assert f"{letter}, {name}" in page
    listed = re.findall(r"^  (?!kbench )(\w+) ", helps[0], re.M)
    assert set(listed) >= set(COMMANDS)
    assert all(re.search(rf"^\.B {command}\b", page, re.M) for command in listed)
    assert max(len(line) for text in helps for line in text.splitlines()) <= 80
    assert sh("kbench --version").ok().strip() in page


@pytest.mark.parametrize("command", ["", "all", *COMMANDS])
def test_help_shows_commands_before_options(command):
    examples = sh(f"kbench {command} --help").ok().split("\nOptions:")[0]
    assert 2 <= len(re.findall(r"^  # .*\n  kbench \w", examples, re.M)) <= 4


@pytest.mark.parametrize("line, offered", [
    ("fi", ["find_bit"]),
    ("memcpy --work", ["--working-set"]),
    ("find_bit -f word", ["word_walk"]),
    ("find_bit --pattern r", ["random"]),
    ("report --format kt", ["ktap"]),
    ("report --format ht", ["html"]),
    ("memcpy --working-set l", ["l1", "l2", "llc"]),
    ("memcpy --gate o", ["on", "off"]),
    ("memcpy --side k", ["kernel"]),
    ("memcpy --baseline f", []),
    ("k", []),
    ("find_bit --body i", ["inline"]),
    ("patch --kd", ["--kdir"]),
    ("patch --after-co", ["--after-config"]),
    ("patch --guest arm6", ["arm64", "arm64-next"]),
    ("patch --arch arm64,ri", ["arm64,riscv"]),
    ("patch --metric i", ["instructions"]),
    ("patch HEAD pip", ["pipes"]),
    ("patch -f a", ["all"]),
    ("patch HEAD -- perf --kd", []),
    ("try check", ["checksum"]),
    ("cache p", ["prune"]),
    ("cache prune --d", ["--days"]),
])
def test_completion(line, offered):
    done = sh(f". {TOP}/user/cli/completion.bash; COMP_WORDS=(kbench {line}); "
              f"COMP_CWORD={len(line.split())}; _kbench; echo ${{COMPREPLY[*]}}")
    assert done.ok().split() == offered
