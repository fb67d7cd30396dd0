# SPDX-License-Identifier: GPL-2.0-only
"""The patch series, in the newest kernel's tree."""

import os
from pathlib import Path

import pytest

from support import QUICK, SELFTESTS, TOP, boot, kernel, make, need, sh

pytestmark = pytest.mark.long
AUTHOR = "GIT_AUTHOR_NAME='A Tester' GIT_AUTHOR_EMAIL=tester@kbench.invalid"


@pytest.fixture(scope="module")
def work():
    """Beside the source, so that its copy can be made of hard links."""
    need("git")
    folder = kernel("source next").parent / f"upstream-{os.getpid()}"
    try:
        sh(f"mkdir {folder} && cd {folder} && cp -al {kernel('source next')} linux && "
           f"{AUTHOR} {SELFTESTS}/upstream/series linux patches && "
           # It replaces a file that it changes, so the links' other names are safe.
           "cd linux && git init -q && git apply ../patches/*.patch").ok()
        yield folder
    finally:
        sh(f"rm -rf {folder}")


def test_checkpatch_passes_each_patch(work):
    # It checks the licence tags with a script that needs Debian's Python and these.
    need("python3-ply python3-git")
    patches = sorted(work.glob("patches/*.patch"))
    ignored = [line.split()[1] for line in (TOP / ".checkpatch.conf").read_text().splitlines()
               if line.startswith("--ignore")]
    assert len(patches) == 5
    assert sh(f"cd {work}/linux && PATH=/usr/bin:$PATH scripts/checkpatch.pl --terse --showfile "
              f"--no-summary --ignore {','.join(ignored)} {' '.join(map(str, patches))}").ok() == ""


@pytest.fixture(scope="module")
def selftest(work):
    folder = work / "selftest"
    folder.mkdir()
    make(work / "linux/tools/testing/selftests/kbench",
         f"OUTPUT={folder} INSTALL_PATH={work}/kbench install")
    return work / "kbench"


@pytest.mark.parametrize("choice", ["m", "y"])
def test_it_builds_and_runs(work, selftest, choice):
    tree = work / "tree"
    if not tree.exists():
        sh(f"cp -a {kernel('uml-next')} {tree}").ok()
    sh(f"{work}/linux/scripts/config --file {tree}/.config --set-val KBENCH {choice}").ok()
    # The source has moved, which changes every command but no object of uml-next's.
    # With commands ignored, what the choice changes is only made again if it is gone.
    sh(f"rm -rf {tree}/lib/kbench && find {tree} -name modules.order -delete").ok()
    text = make(work / "linux", f"O={tree} ARCH=um KBUILD_NOCMDDEP=1 olddefconfig all")
    assert "warning" not in text
    assert f"CONFIG_KBENCH={choice}\n" in (tree / ".config").read_text()
    if choice == "m":
        sh(f"cp {tree}/lib/kbench/kbench.ko {selftest}").ok()
    else:
        Path(selftest / "kbench.ko").unlink(missing_ok=True)
    run = boot(f"--guest uml-next --image {tree}/linux --no-load --copy {selftest}", {
        "before": "rm /bin/kbench /kbench.ko; ls /sys/module",
        "selftest": f"KBENCH_ARGS='find_bit,lock --bits 64 {QUICK}' kbench/kbench.sh",
    })
    assert ("kbench" in run["before"].ok().split()) == (choice == "y")
    assert " lock-kernel-" in run["selftest"].ok() and "not ok" not in run["selftest"].out
