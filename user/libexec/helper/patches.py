# SPDX-License-Identifier: GPL-2.0-only
"""Read a commit, a range, a diff or mail, and make the files before and after it."""

import email
import email.policy
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from system import USAGE, Failure, cause, run

MAX_BYTES = 64 << 20
HAS_DIFF = re.compile(r"(?m)^(diff --git |--- .*\n\+\+\+ )")
# Plumbing, unlike "git diff", never refreshes the index and ignores the user's settings.
DIFF_OPTIONS = ("-p", "--no-renames", "--binary")

# The contents of files by their names in the source tree, or None where there is none.
Files = dict[str, Optional[bytes]]


@dataclass
class Patch:
    title: str
    diffs: list[str]
    # Whether the tree is expected to have it already.
    is_applied: bool = False
    # The repository and the two commits that it lies between, if it came from git.
    commits: Optional[tuple[Path, str, str]] = None


@dataclass
class Change:
    title: str
    before: Files
    after: Files


def git(repository: Path, *words: str) -> Optional[str]:
    done = run(["git", "-C", repository, *words])
    return None if done.returncode else done.stdout


def from_commits(repository: Path, name: str) -> Optional[Patch]:
    def commit(revision: str) -> str:
        return (git(repository, "rev-parse", "-q", "--verify", "--end-of-options",
                    f"{revision or 'HEAD'}^{{commit}}") or "").strip()

    ends = re.split(r"\.\.\.?", name, maxsplit=1)
    new = commit(ends[-1])
    old = commit(ends[0] if len(ends) == 2 else f"{new}^")
    if not new or not old:
        if new and len(ends) == 1:
            raise Failure(USAGE, f"{name} has no parent to compare it with")
        return None
    # A..B means the commits of B that A lacks, as it does to git log.
    old = (git(repository, "merge-base", old, new) or old).strip()
    subjects = (git(repository, "log", "--format=%s", f"{old}..{new}") or "").splitlines()
    diff = git(repository, "diff-tree", "-r", *DIFF_OPTIONS, old, new) or ""
    return Patch(subjects[0] if len(subjects) == 1 else f"{name} ({len(subjects)} commits)", [diff],
                 git(repository, "merge-base", "--is-ancestor", new, "HEAD") is not None,
                 (repository, old, new))


def uncommitted(repository: Path) -> Patch:
    diff = git(repository, "diff-index", *DIFF_OPTIONS, "HEAD", "--")
    if diff is None:
        raise Failure(USAGE, f"{repository} is not a git tree, so name a diff or mbox file")
    return Patch("uncommitted changes", [diff], is_applied=True)


def from_mail(data: bytes, name: str) -> Patch:
    """The patches of an mbox in their series' order. A cover letter gives the title."""
    mails = []
    for raw in re.split(rb"(?m)^From \S+ +\w{3} \w{3} .*\d{4}.*\n", data):
        mail = email.message_from_bytes(raw, policy=email.policy.default)
        subject = " ".join(str(mail.get("Subject", "")).split())
        parts = [part.get_payload(decode=True) for part in mail.walk()
                 if part.get_content_type() != "text/html"]
        body = b"\n".join(part for part in parts if isinstance(part, bytes))
        if raw.strip() and not subject.lower().startswith("re:"):
            number = re.match(r"\[[^]]*?(\d+)/\d+\]", subject)
            mails.append((int(number[1]) if number else 1, re.sub(r"^(\[.*?\] *)+", "", subject),
                          body.replace(b"\r\n", b"\n").decode(errors="surrogateescape")))
    mails.sort(key=lambda mail: mail[0])
    return Patch(mails[0][1] or name if mails else name, [mail[2] for mail in mails])


def from_file(name: str) -> Patch:
    try:
        with sys.stdin.buffer if name == "-" else open(name, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Failure(USAGE, f"{name}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise Failure(USAGE, f"{name}: the limit for a patch is {MAX_BYTES >> 20} MiB")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data.decode("utf-16", errors="replace").encode()
    data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"
    title = Path(name).name
    if re.match(rb"From |[\w-]+: ", data) and re.search(rb"(?mi)^Subject:", data):
        patch = from_mail(data, title)
    else:
        patch = Patch(title, [data.decode(errors="surrogateescape")])
    patch.diffs = [diff for diff in patch.diffs if HAS_DIFF.search(diff)]
    if not patch.diffs:
        raise Failure(USAGE, f"{name} holds no unified diff; a cover letter alone is not a patch")
    return patch


def read(name: Optional[str], repository: Path) -> Patch:
    if name is None:
        return uncommitted(repository)
    if name == "-" or Path(name).exists() and not Path(name).is_dir():
        return from_file(name)
    if patch := from_commits(repository, name):
        return patch
    raise Failure(USAGE, f"{name} is not a file, a suite, or a commit or range in {repository}")


def contents(path: Path) -> Optional[bytes]:
    return path.read_bytes() if path.is_file() else None


def git_apply(folder: Path, diff: str, *options: str) -> tuple[str, str]:
    """What it prints and, if it fails, why."""
    # With a GIT_DIR that does not exist, git works on plain files wherever the folder is.
    strip = "-p1" if not re.search(r"(?m)^\+\+\+ (lib|include|arch|kernel|mm)/", diff) else "-p0"
    done = run(["git", "apply", strip, "--whitespace=nowarn", *options], folder, diff,
               env={"GIT_DIR": str(folder / "none"), "LC_ALL": "C"})
    return done.stdout, cause(done.stderr).removeprefix("error: ") if done.returncode else ""


def names_in(patch: Patch, folder: Path) -> list[str]:
    names = set()
    directions: list[list[str]] = [[], ["-R"]]
    # A file that is renamed has another name in each direction.
    for diff in patch.diffs:
        for direction in directions:
            listing, error = git_apply(folder, diff, "--numstat", "-z", *direction)
            if error:
                raise Failure(USAGE, f"the patch is damaged: {error}")
            names |= {row.split("\t", 2)[2] for row in listing.split("\0") if row}
    for name in names:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise Failure(USAGE, f"the patch names {name}, which is outside the source tree")
    return sorted(names)


def write(files: Files, folder: Path) -> None:
    """Make the files so in a folder, and never write through a link."""
    for name, data in files.items():
        path = folder / name
        if contents(path) == data:
            continue
        mode = path.stat().st_mode if path.exists() else 0o644
        path.unlink(missing_ok=True)
        if data is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            path.chmod(mode)


def at_commit(repository: Path, commit: str, names: list[str]) -> Files:
    texts = {name: git(repository, "cat-file", "blob", f"{commit}:{name}") for name in names}
    return {name: None if text is None else text.encode(errors="surrogateescape")
            for name, text in texts.items()}


def apply(patch: Patch, source: Path, work: Path) -> Change:
    """The tree may be on either side of the patch. Only copies of its files are changed."""
    folder = work / "apply"
    folder.mkdir()
    patch.diffs = [diff for diff in patch.diffs if diff]
    names = names_in(patch, folder)
    now = {name: contents(source / name) for name in names}
    errors = []
    for is_applied in (patch.is_applied, not patch.is_applied):
        shutil.rmtree(folder)
        folder.mkdir()
        write(now, folder)
        for diff in reversed(patch.diffs) if is_applied else patch.diffs:
            if error := git_apply(folder, diff, *(["-R"] if is_applied else []))[1]:
                errors.append(error)
                break
        else:
            other = {name: contents(folder / name) for name in names}
            return Change(patch.title, *((other, now) if is_applied else (now, other)))

    # Later commits changed the same lines, so take those files as they were then.
    if patch.commits and patch.commits[0] == source:
        return Change(patch.title, at_commit(source, patch.commits[1], names),
                      at_commit(source, patch.commits[2], names))
    raise Failure(USAGE, f"the patch does not apply to {source}: {errors[0]}")
