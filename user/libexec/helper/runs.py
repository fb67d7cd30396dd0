# SPDX-License-Identifier: GPL-2.0-only
"""Choose a kernel, load a module into it, measure, and hand the results to the tool."""

import contextlib
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator, Optional

import sources
from arguments import Arguments, Option, spell
from kernels import Kernel, Tree, is_source
from patches import Change
from system import FAILED, SKIPPED, USAGE, VM, Failure, Words, output, run, say

# vm/run's status for a guest that crashed, warned, hung or did not boot.
GUEST_FAILED = 125
# A run may take several times its budget, which is 10 s a suite unless --max-time says.
DEFAULT_SECONDS, TIMEOUT_FACTOR = 10, 4
# The largest file that an option can name.
MAX_FILE_BYTES = 256 << 20

Report = dict[str, Any]

WHERE_HELP = """\
      --guest NAME          Boot one of kbench's guests, such as uml
      --kdir DIR            Boot this kernel build tree
      --here                Load it into the running kernel; needs root
      --module OUT.ko       Only build, for another machine
      --asm                 Show the machine code, and measure nothing
      --timeout SEC         Give up on a guest after so long (40 a suite)
  -h, --help                This text

With none of --guest, --kdir and --here: in a kernel source tree, User-Mode
Linux built from it, once; elsewhere, the guest uml.
The options of a run apply too, such as -f, -o and --format: kbench all --help."""


def tool(*words: str) -> int:
    return run([os.environ["KBENCH_TOOL"], *words], show="stdout stderr").returncode


def finish(arguments: Arguments, *files: str) -> int:
    return tool("try", "--finish", *spell(arguments.for_output), *files)


def check(arguments: Arguments) -> None:
    """Refuse now what would otherwise be refused after the build."""
    if arguments.has("--guest") and (arguments.has("--kdir") or arguments.has("--here")):
        raise Failure(USAGE, "--guest cannot go with --kdir or --here")
    if arguments.value("--side") not in ("", "auto", "kernel"):
        raise Failure(USAGE, f"--side {arguments.value('--side')}: only the kernel side runs this")
    if not re.fullmatch(r"([1-9][0-9]{0,5})?", arguments.value("--timeout")):
        raise Failure(USAGE, "--timeout takes a whole number of seconds")
    module = Path(arguments.value("--module"))
    if arguments.has("--module") and (module.is_dir() or not os.access(module.parent, os.W_OK)):
        raise Failure(USAGE, f"--module {module}: cannot write a file there")
    if loads_here(arguments) and os.geteuid():
        raise Failure(SKIPPED, "--here loads a module into the running kernel, which needs root")
    if status := finish(arguments):
        raise Failure(status)


def loads_here(arguments: Arguments) -> bool:
    return arguments.has("--here") and not arguments.has("--module") and not arguments.has("--asm")


def source_around(arguments: Arguments) -> Optional[Path]:
    """The kernel source that the user is in, if that decides where to run."""
    if any(map(arguments.has, ("--guest", "--kdir", "--here"))):
        return None
    return next((each for each in (Path.cwd(), *Path.cwd().parents) if is_source(each)), None)


def choose_kernel(arguments: Arguments, change: Optional[Change] = None) -> Kernel:
    if source := source_around(arguments):
        return Kernel(["--kdir", sources.uml_from(source, change)])
    kdir = arguments.value("--kdir")
    if arguments.has("--here") and not kdir:
        kdir = f"/lib/modules/{os.uname().release}/build"
        if not Path(kdir).exists():
            raise Failure(SKIPPED, f"{kdir} is missing: install the running kernel's headers")
    if kdir:
        return Kernel(["--kdir", Tree(Path(kdir)).path], loads_here(arguments))
    return Kernel(["--guest", arguments.value("--guest") or "uml"])


def save_module(module: Path, kernel: Kernel, arguments: Arguments, command: list[str]) -> int:
    target = arguments.value("--module")
    shutil.copy(module, target)
    say(f"built {target}; load {kernel.module}/kbench.ko and then it, "
        f"and run: kbench {shlex.join(command)}")
    return 0


def run_words(arguments: Arguments, suites: list[str], variants: list[str]) -> list[str]:
    return [",".join(suites), *(["-f", ",".join(variants)] if variants else []),
            *spell(arguments.for_run)]


def keep_files(arguments: Arguments, folder: Path) -> dict[str, str]:
    """Copy the files that options name, and name the copies. Returns the old names by the new."""
    folder.mkdir()
    names: dict[str, str] = {}

    def keep(option: Option) -> Option:
        name, value = option
        sign = "@" if value and value.startswith("@") else ""
        if not value or not (sign or name == "--sizes-from") or option not in arguments.for_run:
            return option
        path, copy = value.removeprefix(sign), f"{folder.name}/{len(names)}-"
        try:
            with sys.stdin.buffer if path == "-" else open(path, "rb") as file:
                (folder.parent / copy).write_bytes(file.read(MAX_FILE_BYTES + 1))
        except OSError as error:
            raise Failure(USAGE, f"{name} {value}: {error.strerror}") from None
        names[copy] = path
        return name, sign + copy

    arguments.options = [keep(option) for option in arguments.options]
    return names


@contextlib.contextmanager
def loaded(kernel: Kernel, module: Path) -> Iterator[None]:
    """Only --here comes this way."""
    assert kernel.is_here
    header = kernel.tree.path / "include/generated/utsrelease.h"
    if f'"{os.uname().release}"' not in header.read_text():
        raise Failure(USAGE, f"{kernel.tree.path} is not the running kernel's build tree")
    with contextlib.ExitStack() as stack:
        has_kbench = Path("/sys/module/kbench").exists()
        for path in (module,) if has_kbench else (kernel.module / "kbench.ko", module):
            output(["insmod", path], f"cannot load {path.name}; dmesg may say why", status=FAILED)
            stack.callback(run, ["rmmod", path.stem], show="stderr")
        yield


class Runner:
    """Runs the tool where the module is loaded, with the host's files."""

    def __init__(self, arguments: Arguments, work: Path) -> None:
        self.arguments = arguments
        self.typed = Arguments(arguments.operands, list(arguments.options))
        self.work = work
        self.files = keep_files(arguments, work / "kbench-files")

    def timeout(self, nr_suites: int) -> str:
        budget = re.fullmatch(r"(\d{1,5})(\.\d*)?s?", self.arguments.value("--max-time"))
        seconds = max(DEFAULT_SECONDS * nr_suites, int(budget[1]) if budget else 0)
        return self.arguments.value("--timeout") or str(TIMEOUT_FACTOR * seconds)

    def measure(self, kernel: Kernel, module: Path, suites: list[str], variants: list[str],
                boot: Words = ()) -> Report:
        words = [*run_words(self.arguments, suites, variants), "--side", "kernel"]
        if kernel.is_here:
            with loaded(kernel, module):
                done = run([os.environ["KBENCH_TOOL"], *words], self.work,
                           env={"KBENCH_RELAY": "1"})
        else:
            # The kernel's log says why a suite was refused. User-Mode Linux prints the
            # place of a crash at the level of mere information.
            command = (f"insmod {module.name} 2>/dev/null || {{ dmesg | tail -n 3 >&2; exit 2; }}\n"
                       f"dmesg -n 7; KBENCH_RELAY=1 kbench {shlex.join(words)}")
            done = run([VM / "run", *kernel.where, *boot, "--copy", module, "--copy",
                        self.work / "kbench-files", "--timeout", self.timeout(len(suites)), "--",
                        command])
        out, err = done.stdout, done.stderr
        for copy, name in self.files.items():
            out, err = out.replace(copy, json.dumps(name)[1:-1]), err.replace(copy, name)
        sys.stderr.write(err)
        if done.returncode not in (0, FAILED) or not out.startswith("{"):
            # This is also the way out for "-f help".
            sys.stdout.write(out if not done.returncode else "")
            raise Failure(done.returncode if 0 <= done.returncode < GUEST_FAILED else FAILED)
        return dict(json.loads(out))

    def save(self, report: Report, labels: dict[str, str], folder: Optional[Path] = None) -> str:
        report["run"]["labels"] = {**labels, **report["run"].get("labels", {})}
        descriptor, name = tempfile.mkstemp(".json", f"{labels.get('placement', 'run')}-",
                                            folder or self.work)
        with open(descriptor, "w") as file:
            json.dump(report, file)
        return name
