# SPDX-License-Identifier: GPL-2.0-only
"""What every folder of tests shares: a built tool, and the closing line."""

import math
import time

import pytest

pytest.register_assert_rewrite("support", "patched", "everywhere", "counts")


def pytest_addoption(parser):
    parser.addoption("--from", metavar="N", type=int, default=0, dest="first",
                     help="start with test N, counted round and round")
    parser.addoption("--seconds", type=float, default=math.inf,
                     help="start no further test after so long")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: it or its kernels would not fit into CI's hour")
    config.deadline = time.monotonic() + config.getoption("seconds")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Neighbours often need the same kernel, so a share is a stretch of them."""
    first = config.getoption("first") % max(len(items), 1)
    items[:] = items[first:] + items[:first]


def pytest_runtest_teardown(item):
    if time.monotonic() > item.config.deadline:
        del item.session.items[item.session.items.index(item) + 1:]


@pytest.fixture(scope="session", autouse=True)
def built():
    from support import TOP, make
    make(TOP, "user")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (len(stats.get(name, []))
                                       for name in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
