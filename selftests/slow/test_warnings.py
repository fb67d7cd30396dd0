# SPDX-License-Identifier: GPL-2.0-only
"""W=1 on each kernel that lint leaves out."""

import pytest

from support import SELFTESTS, driver, kernel, need, warnings_in

pytestmark = pytest.mark.long


@pytest.mark.parametrize("guest", ["uml", "uml-next", "uml-kasan", "x86-5.10", "x86-6.1", "rt",
                                   "debug", "i386", "arm64", "arm64-next", "arm", "riscv64",
                                   "s390x"])
def test_the_module_has_no_warning(guest, tmp_path):
    assert warnings_in(kernel(guest), tmp_path) == []


def test_nor_with_clang(tmp_path):
    need("clang lld llvm")
    make = driver("kbuild.make")
    tree = make.configure(kernel("source"), tmp_path / "tree",
                          make.Plan("x86_64", "clang", str(SELFTESTS / "clang.config")))
    make.briefly(tree, "cannot prepare the tree", "modules_prepare")
    # This tree is only prepared, so it has no list of exported symbols.
    assert warnings_in(tree.path, tmp_path, "KBUILD_MODPOST_WARN=1") == []
