# SPDX-License-Identifier: GPL-2.0-only
"""The unit and tool tests again under AddressSanitizer and UBSan, and the fuzzer's corpus."""

from support import SELFTESTS, TOP, make, sh

BUILD = TOP / "build/sanitized"


def test_no_test_trips_a_sanitizer(monkeypatch, tmp_path):
    with monkeypatch.context() as flags:
        flags.setenv("CFLAGS", "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all")
        make(SELFTESTS, f"programs TOOL_BUILD={BUILD} OUTPUT={BUILD}/selftests")
    # A report goes to a file, since a test that expects a failure would not notice it.
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.setenv(name, f"log_path={tmp_path}/report")
    done = sh(f"KBENCH_BUILD={BUILD} {SELFTESTS}/run unit tool --ignore tool/test_sources.py "
              f"--basetemp {tmp_path}/inner")
    assert [path.read_text() for path in tmp_path.glob("report*")] == []
    assert done.ok().endswith(" passed, 0 failed, 0 skipped\n")


def test_the_fuzzers_seeds_and_findings():
    done = sh(f"{SELFTESTS}/fuzz/run 0")
    done.ok()
    assert done.err.count("Executed ") == len(list(SELFTESTS.glob("fuzz/corpus/*"))) > 5
