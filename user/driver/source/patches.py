# SPDX-License-Identifier: GPL-2.0-only
"""Read commits, diffs and mail into a series of patches."""

import gzip
import io
import itertools
import re
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Optional

from system import USAGE, Failure, cause, output, run, say

MAX_BYTES = 64 << 20
HAS_DIFF = re.compile(r"(?m)^(diff --git |--- .*\n\+\+\+ )")
# Plumbing, unlike "git diff", never refreshes the index and ignores the user's settings.
DIFF_OPTIONS = ("-p", "--no-renames", "--binary")


class Patch(NamedTuple):
    title: str
    diff: str


@dataclass
class Series:
    title: str
    patches: list[Patch]
    # Whether the tree is expected to have it already.
    is_applied: bool = False
    # If it came from git: the repository, and the commits before, between and after its patches.
    commits: Optional[tuple[Path, list[str]]] = None


class Mail(NamedTuple):
    """With what its subject says: [PATCH v2 1/3] is version 2, number 1 and a total of 3."""

    patch: Patch
    is_reply: bool = False
    version: int = 1
    number: int = 1
    total: int = 0


def git(repository: Path, *words: str) -> Optional[str]:
    done = run(["git", "-C", repository, *words], env={"LC_ALL": "C"})
    if "dubious ownership" in done.stderr:
        raise Failure(USAGE, f"git will not read another user's repository at {repository}; "
                      "git config --global --add safe.directory FOLDER allows it")
    return None if done.returncode else done.stdout


def commit_of(repository: Path, revision: str) -> str:
    return (git(repository, "rev-parse", "-q", "--verify", "--end-of-options",
                f"{revision or 'HEAD'}^{{commit}}") or "").strip()


def from_commits(repository: Path, name: str, split: bool) -> Series:
    ends = re.split(r"\.\.\.?", name, maxsplit=1)
    new = commit_of(repository, ends[-1])
    old = commit_of(repository, ends[0] if len(ends) == 2 else f"{new}^")
    if new and not old and len(ends) == 1:
        raise Failure(USAGE, f"{name} has no parent to compare it with")
    if not new or not old:
        raise Failure(USAGE, f"{name} is not a file, a benchmark, or a commit or range in "
                      f"{repository}")
    # A..B means the commits of B that A lacks, as it does to git log.
    old = (git(repository, "merge-base", old, new) or old).strip()
    log = [line.partition(" ") for line in (git(
        repository, "log", "--first-parent", "--reverse", "--format=%H %s", f"{old}..{new}")
        or "").splitlines()]
    title = log[0][2] if len(log) == 1 else f"{name} ({len(log)} commits)"
    commits = [old, *(line[0] for line in log)] if split else [old, new]
    titles = [line[2] for line in log] if split else [title]
    patches = [Patch(subject, git(repository, "diff-tree", "-r", *DIFF_OPTIONS, *pair) or "")
               for subject, pair in zip(titles, zip(commits, commits[1:]))]
    is_applied = git(repository, "merge-base", "--is-ancestor", new, "HEAD") is not None
    return Series(title, patches, is_applied, (repository, commits))


def uncommitted(repository: Path) -> Series:
    diff = git(repository, "diff-index", *DIFF_OPTIONS, "HEAD", "--")
    if diff is None:
        raise Failure(USAGE, f"{repository} is not a git tree, so name a diff or mbox file")
    # git leaves untracked files out. So both sides have them, but the old Makefiles build none.
    return Series("uncommitted changes", [Patch("uncommitted changes", diff)], is_applied=True)


def read_bytes(name: str) -> bytes:
    try:
        with sys.stdin.buffer if name == "-" else open(name, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Failure(USAGE, f"{name}: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > MAX_BYTES:
        raise Failure(USAGE, f"{name}: the limit for a patch is {MAX_BYTES >> 20} MiB")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data.decode("utf-16", errors="replace").encode()
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"


def read_mail(path: Path) -> Mail:
    # With a repository that does not exist, the settings of one around the folder do not apply.
    done = run(["git", "mailinfo", "-k", "--quoted-cr=strip", "/dev/null", f"{path}.diff"],
               path.parent, path.read_text(errors="surrogateescape"), env={"GIT_DIR": "none"})
    if done.returncode:
        raise Failure(USAGE, f"a mail is damaged: {cause(done.stderr)}")
    subject = " ".join(re.findall(r"(?m)^Subject: (.*)", done.stdout))
    tags, title = re.findall(r"(?is)((?:re: *|\[.*?\] *)*)(.*)", subject)[0]
    # Neither "ipv6" nor "v6.1" is a version of the patch, and "5.15/6.1" is not its number.
    version = re.search(r"(?i)(?:\b|(?<=patch))v(\d{1,9})(?![\w.])", tags)
    number = re.search(r"(?<![\d.])(\d{1,9})/(\d{1,9})(?![\d.])", tags)
    return Mail(Patch(title, Path(f"{path}.diff").read_text(errors="surrogateescape")),
                tags.lower().startswith("re:"), int(version[1]) if version else 1,
                *(map(int, number.groups()) if number else ()))


def read_file(name: str, folder: Path) -> list[Mail]:
    data = read_bytes(name)
    if not re.match(rb"From |[\w-]+: ", data) or not re.search(rb"(?mi)^Subject:", data):
        return [Mail(Patch(Path(name).name, data.decode(errors="surrogateescape")))]
    (folder / "mbox").write_bytes(data)
    nr = output(["git", "mailsplit", "-b", "-d9", "-o.", "mbox"], f"{name} is damaged", folder)
    return [read_mail(folder / f"{number + 1:09}") for number in range(int(nr))]


def newest_series(mails: list[Mail], name: str, is_mailbox: bool) -> Series:
    """The newest version of the series, in its order. A cover letter gives only the title."""
    # Number 0 is the cover letter.
    usable = [mail for mail in mails if mail.number and HAS_DIFF.search(mail.patch.diff)]
    # A diff in a reply is a reviewer's suggestion, unless it is all that there is.
    usable = [mail for mail in usable if not mail.is_reply] or usable
    if not usable:
        raise Failure(USAGE, f"{name} holds no unified diff; a cover letter alone is no patch")
    version = max(mail.version for mail in usable)
    if older := sum(mail.version < version for mail in usable):
        say(f"using version {version} of the series in {name}, and not {older} older patches")
    usable = sorted(dict.fromkeys(mail for mail in usable if mail.version == version),
                    key=lambda mail: mail.number)
    covers = [mail for mail in mails if not mail.number and mail.version == version
              and not mail.is_reply]
    numbers, total = {mail.number for mail in usable}, usable[0].total
    # A few files of a series may be named on purpose. Then only a gap among them is an error.
    must_be_complete = covers or is_mailbox
    for number in range(1, total + 1) if must_be_complete else range(min(numbers), max(numbers)):
        if number not in numbers and not usable[0].is_reply:
            raise Failure(USAGE, f"patch {number}/{total} is missing from {name}")
    return Series((covers or usable)[0].patch.title or name, [mail.patch for mail in usable])


def from_files(names: list[str], work: Path) -> Series:
    """Numbered mails that are named in a row are one series. All else keeps its place."""
    def mails_in(name: str) -> list[list[Mail]]:
        files = (sorted(path for path in Path(name).iterdir() if path.is_file()
                        and path.name[0] != ".") if Path(name).is_dir() else [Path(name)])
        return [read_file(str(file), Path(tempfile.mkdtemp(dir=work))) for file in files]

    def group_of(index: int) -> Optional[int]:
        mails = [mail for file in found[index] for mail in file]
        return None if len(mails) == 1 and mails[0].total else index

    found, parts = [mails_in(name) for name in names], []
    for _, group in itertools.groupby(range(len(names)), group_of):
        indices = list(group)
        files = [file for index in indices for file in found[index]]
        parts.append(newest_series([mail for file in files for mail in file], names[indices[0]],
                                   any(len(file) > 1 for file in files)))
    return Series(parts[0].title, [patch for part in parts for patch in part.patches])


def read(names: list[str], repository: Path, work: Path, split: bool = False) -> Series:
    """With split, a range keeps its commits apart."""
    if not names:
        return uncommitted(repository)
    # A branch may have the name of a folder of the source.
    missing = [name for name in names if name != "-" and (
        not Path(name).exists() or Path(name).is_dir() and commit_of(repository, name))]
    if missing and len(names) == 1:
        return from_commits(repository, names[0], split)
    if missing:
        raise Failure(USAGE, f"{missing[-1]} is neither a file nor a benchmark")
    (work / "mail").mkdir()
    return from_files(names, work / "mail")
