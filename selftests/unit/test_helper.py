# SPDX-License-Identifier: GPL-2.0-only
"""The parts of the helper that need no kernel: patches, overlays and declarations."""

import base64
import importlib
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import TOP, need, sh

sys.path.insert(0, str(TOP / "user/libexec/helper"))
arguments, arms, declarations, elf, kernels, patches, sources, system = map(
    importlib.import_module,
    ("arguments", "arms", "declarations", "elf", "kernels", "patches", "sources", "system"))

GIT = "git -c user.name=A -c user.email=a@example.org -C linux"
FIRST, SECOND, THIRD = (f"int a;\nint b = {value};\nint c;\n".encode() for value in (1, 2, 3))
NAME = "lib/a.c"


@pytest.fixture
def linux(tmp_path):
    """A repository in which three commits set one line."""
    need("git")
    (tmp_path / "linux/lib").mkdir(parents=True)
    sh("git init -q linux").ok()
    for number, text in enumerate((FIRST, SECOND, THIRD)):
        (tmp_path / "linux" / NAME).write_bytes(text)
        sh(f"{GIT} add . && {GIT} commit -qm 'Step {number}'").ok()
    return tmp_path / "linux"


def state(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns)
            for path in folder.rglob("*") if path.is_file()}


def change(name, linux):
    before = state(linux)
    found = patches.apply(patches.read(name, linux), linux, Path.cwd())
    assert state(linux) == before
    return found.title, found.before[NAME], found.after[NAME]


@pytest.mark.parametrize("name, expected", [
    ("HEAD", ("Step 2", SECOND, THIRD)),
    ("HEAD~1", ("Step 1", FIRST, SECOND)),
    ("HEAD~2..", ("HEAD~2.. (2 commits)", FIRST, THIRD)),
])
def test_commits(linux, name, expected):
    assert change(name, linux) == expected


def test_uncommitted_changes_staged_or_not(linux):
    (linux / NAME).write_bytes(SECOND)
    sh(f"{GIT} add .").ok()
    (linux / NAME).write_bytes(FIRST)
    assert change(None, linux) == ("uncommitted changes", THIRD, FIRST)


def in_base64(mbox):
    def encode(mail):
        head, body = mail.split(b"\n\n", 1)
        return head + b"\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(body)
    return b"".join(map(encode, mails(mbox)))


def mails(mbox):
    return re.split(rb"(?m)^(?=From [0-9a-f]{40} )", mbox)[1:]


@pytest.mark.parametrize("commit", ["HEAD", "HEAD~2"])
@pytest.mark.parametrize("save", [
    lambda mbox: mbox,
    lambda mbox: mbox.replace(b"\n", b"\r\n"),
    lambda mbox: b"\xef\xbb\xbf" + mbox,
    lambda mbox: mbox.decode().encode("utf-16"),
    lambda mbox: b"".join(reversed(mails(mbox))),
    in_base64,
])
def test_a_series_with_a_cover_letter_applied_or_not(linux, commit, save):
    mbox = sh(f"{GIT} format-patch --stdout --cover-letter -2 && {GIT} checkout -q {commit}").ok()
    Path("series").write_bytes(save(mbox.replace("*** SUBJECT HERE ***", "Count up").encode()))
    assert change("series", linux) == ("Count up", FIRST, THIRD)


@pytest.mark.parametrize("option", ["", "--no-prefix"])
def test_a_plain_diff(linux, option):
    Path("a.diff").write_text(sh(f"{GIT} diff {option} HEAD HEAD~2").ok().rstrip("\n"))
    assert change("a.diff", linux) == ("a.diff", THIRD, FIRST)


@pytest.mark.parametrize("text, words", [
    ("", "no unified diff"),
    ("Subject: [PATCH 0/2] Only a cover letter\n\nText\n", "no unified diff"),
    (f"--- a/{NAME}\n+++ b/{NAME}\n@@ -1 +1 @@\n-int x;\n+int y;\n", "does not apply"),
    (f"--- a/{NAME}\n+++ b/{NAME}\n@@ -1,5 +1,5 @@\n-int a;\n", "damaged"),
    ("--- a/../out\n+++ b/../out\n@@ -0,0 +1 @@\n+x\n", "outside the source"),
])
def test_bad_patches(linux, text, words):
    Path("bad").write_text(text)
    with pytest.raises(system.Failure, match=words) as caught:
        change("bad", linux)
    assert caught.value.status == 2


def test_an_overlay_never_writes_through_its_links(linux, tmp_path):
    (linux / ".config").touch()
    (linux / "lib/b.c").write_text("b")
    before = state(linux)
    files = {NAME: FIRST, "lib/b.c": None, "lib/new/c.c": SECOND}
    overlay = sources.Overlay(kernels.Tree(linux), files, tmp_path / "overlay")
    assert {name: patches.contents(overlay.redirect(linux / name)) for name in files} == files
    assert state(linux) == before


def test_work_on_a_patch_leaves_the_copy_of_the_source_alone(linux, tmp_path):
    copy = tmp_path / "copy"
    stamps = sources.refresh(linux, copy, {}, {})
    built = state(copy)
    (linux / NAME).write_bytes(FIRST)
    stamps = sources.refresh(linux, copy, {NAME: THIRD}, stamps)
    assert state(copy) == built
    sources.refresh(linux, copy, {}, stamps)
    assert (copy / NAME).read_bytes() == FIRST


@pytest.mark.parametrize("built, kept", [(FIRST, FIRST), (SECOND, SECOND), (THIRD, FIRST)])
def test_a_kernel_from_either_side_of_a_patch_is_kept(tmp_path, built, kept):
    patches.write({NAME: built}, tmp_path)
    patch = patches.Change("", {NAME: FIRST}, {NAME: SECOND})
    assert sources.side_to_keep(tmp_path, patch) == {NAME: kept}


HEADER = """struct s { int a; };
static inline __attribute__((__unused__)) int inner(void) { return '}' + 1; }
static inline int outer(void) { return inner(); }
"""


@pytest.mark.parametrize("old, new, code, expected", [
    ("+ 1", "+ 2", "int f(void) { return 0; }", False),
    ("+ 1", "+ 2", "int f(void) { return outer(); }", True),
    ("+ 1", "+ 2", "int (*table[])(void) = { outer };", True),
    ("int a", "long a", "int f(struct s *s) { return s->a; }", True),
])
def test_a_header_matters_to_those_that_use_what_changed(old, new, code, expected):
    assert declarations.may_differ(HEADER + code, HEADER.replace(old, new) + code) == expected


STRONG, WEAK = "int crc(void) { return 0; }", "__attribute__((weak)) int crc(void) { return 1; }"


@pytest.mark.parametrize("built, patched, expected", [
    ("arch", {"lib": WEAK}, "arch"),
    ("lib", {"lib": WEAK}, "lib"),
    ("lib", {"arch": STRONG}, "arch"),
    ("arch", {"lib": WEAK, "arch": STRONG}, "arch"),
    ("arch", {"arch": STRONG, "lib": WEAK}, "arch"),
    ("arch", {"arch": "", "lib": WEAK}, "lib"),
])
def test_a_call_goes_where_the_linker_sends_it(tmp_path, built, patched, expected):
    kernel = SimpleNamespace(tree=SimpleNamespace(definers={"crc": built}), recipe=str,
                             own_recipes=lambda _: {})
    arm = arms.Arm(kernel, tmp_path / "arm")
    for name, code in patched.items():
        (tmp_path / f"{name}.c").write_text(code)
        sh(f"gcc -c -o {tmp_path}/{name}.o {tmp_path}/{name}.c").ok()
        arm.objects[name] = elf.Elf(tmp_path / f"{name}.o")
        arm.patched.append(name)
    assert arm.definer("crc") == expected


def test_the_helper_knows_every_option_of_a_run_that_has_no_value():
    flags = re.findall(r"(?m)^  (?:-\w,|   ) (--[\w-]+)  ", sh("kbench all --help").ok())
    assert "--cycles" in flags and set(flags) <= set(arguments.FLAGS)
