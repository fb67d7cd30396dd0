# SPDX-License-Identifier: GPL-2.0-only
"""W=1 on each kernel that lint leaves out."""

import pytest

from support import warnings_in


@pytest.mark.parametrize("guest", ["uml", "uml-next", "uml-kasan", "x86-5.10", "x86-6.1", "rt",
                                   "debug", "i386", "arm64", "arm64-next", "arm", "riscv64",
                                   "s390x"])
def test_the_module_has_no_warning(guest, tmp_path):
    assert warnings_in(guest, tmp_path) == []


def test_nor_with_clang(tmp_path):
    # This tree is only prepared, so it has no list of exported symbols.
    assert warnings_in("clang", tmp_path, "LLVM=1 KBUILD_MODPOST_WARN=1") == []
