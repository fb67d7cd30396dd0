# SPDX-License-Identifier: GPL-2.0-only
"""The main job on each kernel. What must hold everywhere is in everywhere.py."""

import pytest

from everywhere import Everywhere, boot_everywhere


class Test(Everywhere):
    @pytest.fixture(scope="class", params=["uml", "arm64"])
    def run(self, request):
        return boot_everywhere(request.param)
