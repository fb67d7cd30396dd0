# SPDX-License-Identifier: GPL-2.0-only
"""kbench try: from one C file to a table."""

import shlex
import shutil
import sys
from pathlib import Path

from bind import disassembly, module, suites
from bind.objects import Object
from guest import boot
from kbuild.kernel import Kernel
from kbuild.origin import Origin
from kbuild.version import CompileError, Version
from request import Request
from system import USAGE, Failure, output, say, step, together

# Each of the four offsets in a cache line, twice.
NR_PLACEMENTS = 8


def compile_file(version: Version, benchmark: suites.Benchmark) -> Object:
    """The compiler's own words are the best guide to a user's mistake."""
    try:
        with step(f"compiling {benchmark.operand}"):
            together(lambda: version.get(benchmark.recipe), lambda: version.kernel.vmlinux,
                     lambda: suites.layout(version.kernel))
    except CompileError as error:
        raise Failure(USAGE, f"{benchmark.operand} does not compile", error.log) from None
    sys.stderr.write(version.get(benchmark.recipe).warnings)
    return version.object(benchmark.recipe)


def whole_module(kernel: Kernel, code: Object) -> Path:
    """It registers itself, so there can be only one of it."""
    folder = kernel.work / "module"
    folder.mkdir()
    output([kernel.tree.prefix + "objcopy", code.elf.path, folder / "code.o"], "cannot copy")
    # modpost reads this record, which kbuild writes only for objects that it makes.
    (folder / ".code.o.cmd").touch()
    return module.kbuild_module(kernel, folder, ["code.o"])


def save_module(request: Request, kernel: Kernel, built: Path, words: list[str]) -> int:
    target = request.value("module")
    shutil.copy(built, target)
    command = shlex.join(words)
    for copy, _, name in (each.partition("=") for each in request.values("kept")):
        command = command.replace(copy, shlex.quote(name))
    say(f"built {target}; load {kernel.module}/kbench.ko and then it, and run: kbench {command}")
    return 0


def main(request: Request) -> int:
    if len(request.values("operand")) != 1:
        raise Failure(USAGE, "try takes one FILE.c (kbench try --help)")
    operand = request.value("operand")
    suites.check_operand(operand)
    request = boot.keep_files(request)
    origin = Origin(request, needs_objects=bool(suites.needs_of(operand)))
    tree = origin.turn_on(origin.tree(origin.settings, [{}]), {operand: suites.needs_of(operand)},
                          [{}])
    if warning := origin.warning_for(tree):
        say(warning)
    kernel = origin.kernel(tree)
    version = Version(kernel, "base")
    benchmark = suites.find(kernel, operand, request.value("reserved"))
    code = compile_file(version, benchmark)
    if request.has("asm"):
        return disassembly.show_suite(version, code, request.variants)

    if suites.is_module(code):
        names, built = suites.registered_by(kernel, code), whole_module(kernel, code)
    else:
        names = [suites.read(kernel, code).name]
        built = module.build(kernel, module.plan_alone(version, [benchmark],
                                                       1 if request.counts else NR_PLACEMENTS))
    if request.has("module"):
        return save_module(request, kernel, built, boot.run_words(request, names, request.variants))
    report = boot.measure(request, boot.Session(kernel, built), names, request.variants)
    report["run"]["command"] = shlex.join(["try", *request.values("typed")])
    return boot.finish(request, report)
