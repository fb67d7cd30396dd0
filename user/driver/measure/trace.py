# SPDX-License-Identifier: GPL-2.0-only
"""Run benchmarks under the tracer, to learn which of the kernel's functions each really enters."""

import functools
import json
import re
from dataclasses import replace as with_fields

from bind import module, suites
from elf.reader import STB_LOCAL, Elf, Symbol
from bind.entries import JUMP_BYTES, site_of
from elf.objects import Object
from bind.suites import Benchmark
from kbuild.kernel import Kernel
from kbuild.version import Version
from measure.session import CONTROL, DEFAULT_SECONDS, Session, run_tool
from request import Request
from system import SKIPPED, USAGE, Failure, contents, digest, numbers, replace, stamp, step
from vm.machine import Machine, is_emulated

# Such code is gone after boot, runs where a hook cannot, or is the host's under User-Mode Linux.
UNHOOKABLE_SECTION = re.compile(r"\.(init|exit|head|meminit|entry|static_call)\.|.*stub")
UNHOOKABLE_FILE = re.compile(r"arch/um/(os-Linux|drivers)/|arch/x86/um/(os-Linux|stub|setjmp)|"
                             r".*(thunk|retpoline|ftrace)")
# A hook's own time is outside any sample, so the budget only has to be large.
SECONDS = 900

# The functions that each variant entered, by suite and variant.
Entered = dict[tuple[str, str], set[str]]


def identity(file: str, symbol: Symbol) -> str:
    """A name that is unique in the kernel."""
    return f"{file}:{symbol.name}" if symbol.binding == STB_LOCAL else symbol.name


def untimed_machine(kernel: Kernel) -> Machine:
    """An emulator is so slow that timer ticks would seem to be part of every operation, unless
    its clock goes by instructions."""
    return Machine(cpus=1, counts=not kernel.is_here and is_emulated(kernel.tree.arch.name))


def watch(request: Request, session: Session, names: list[str], variants: list[str]) -> str:
    """Run benchmarks under the module's observer, and return what it saw."""
    done = run_tool(request.untimed(SECONDS), session, names, variants,
                    f" >/dev/null; s=$?; cat {CONTROL}; exit $s",
                    DEFAULT_SECONDS * len(names))
    if done.status == USAGE or "seen\n" not in done.out:
        raise Failure(USAGE if done.status == USAGE else SKIPPED, details=done.err)
    return done.out


class Tracer:
    """It works in a guest for x86-64. Elsewhere only what a benchmark calls itself is known."""

    def __init__(self, request: Request, version: Version) -> None:
        self.request = request
        self.version = version
        self.kernel = kernel = version.kernel
        tree = kernel.tree
        self.can_boot = not (request.module and (tree.lacks or not tree.arch.name))
        # Hooking every function rewrites all of the kernel's code, which only a guest may risk.
        is_guest = self.can_boot and (not kernel.is_here or tree.has("UML"))
        # With KASAN, the hooks' own code calls functions that are hooked.
        self.sees_all = tree.is_x86 and tree.has("64BIT") and is_guest and not tree.has("KASAN")
        self.state = digest(stamp(tree.path / "vmlinux"))

    @functools.cached_property
    def index(self) -> list[tuple[int, str, list[str]]]:
        """Each function that can be hooked: the address for that, its file, and its names."""
        kept = self.kernel.cache / "functions.json"
        known = json.loads(contents(kept) or "{}")
        if known.get("state") != self.state:
            with step("listing the kernel's functions"):
                known = {"state": self.state, "functions": self.list_functions()}
            replace(kept, json.dumps(known).encode())
        return list(known["functions"])

    def list_functions(self) -> list[tuple[int, str, list[str]]]:
        vmlinux, tree = self.kernel.vmlinux, self.kernel.tree
        assert vmlinux
        found: dict[int, tuple[int, str, list[str]]] = {}
        for recipe in tree.recipes:
            file = tree.name_of(recipe)
            # Assembly keeps to the calling convention only where it stands in for C.
            if UNHOOKABLE_FILE.match(file) or file.endswith(".S") and not re.search(
                    r"(^|/)(lib|crypto)/", file):
                continue
            assert recipe.built
            code = Object(Elf(recipe.built), file)
            located = vmlinux.symbols_of(file, code.elf.symbols)
            for name, (piece, symbol) in code.functions.items():
                # Another size means a weak function that another file replaces.
                if name not in located or located[name].size != symbol.size or (
                        UNHOOKABLE_SECTION.match(piece.section.name)):
                    continue
                site = site_of(self.kernel, located[name])
                if vmlinux.room(located[name]) >= site - located[name].value + JUMP_BYTES["um"]:
                    found.setdefault(site, (site, file, []))[2].append(identity(file, symbol))
        return sorted(found.values())

    def state_of(self, benchmark: Benchmark) -> str:
        """It changes with the kernel, and with all that the benchmark is compiled from."""
        return digest(self.state, self.version.get(benchmark.recipe).state)

    def files_of(self, entered: set[str]) -> set[str]:
        return {file for _, file, names in self.index if not entered.isdisjoint(names)}

    def session(self, benchmarks: list[Benchmark], observer: str) -> Session:
        plan = module.plan_alone(self.version, benchmarks, 1)
        plan.traced = [site for site, _, _ in self.index]
        return Session(self.kernel, module.build(self.kernel, plan), [f"observe={observer}"],
                       with_fields(untimed_machine(self.kernel), append=("rodata=off",)))

    def run(self, request: Request, benchmarks: list[Benchmark], names: list[str]) -> Entered:
        session = self.session(benchmarks, "trace")
        with step(f"tracing what {len(names)} benchmarks run" if len(names) > 1 else
                  f"tracing what {names[0]} runs"):
            text = watch(request, session, names, ["all"])
        return {(suite, variant): {name for each in numbers(ranges) for name in self.index[each][2]}
                for suite, variant, ranges in re.findall(r"(?m)^entered (\S+) (\S+) ?(.*)", text)}

    def looks_in(self, text: str) -> dict[str, int]:
        """For each function, how many looks at a program found it entered."""
        return {name: int(nr) for site, nr in re.findall(r"(\d+):(\d+)", text)
                for name in self.index[int(site)][2]}

    def entered(self, benchmarks: list[Benchmark], with_parameters: bool) -> Entered:
        request = self.request if with_parameters else self.request.changed(parameters=())
        found: Entered = {}
        missing = []
        for each in benchmarks:
            code = self.version.object(each.recipe)
            name = suites.read(self.kernel, code).name
            state = digest(self.state_of(each), request.parameters, request.kept and request.work)
            kept = self.kernel.cache / f"trace-{name}-{digest(each.recipe, with_parameters)}.json"
            known = json.loads(contents(kept) or "{}")
            if known.get("state") == state:
                found.update({(name, variant): set(names)
                              for variant, names in known["variants"].items()})
            else:
                missing.append((each, name, state, kept))
        if missing:
            found.update(self.run(request, [each[0] for each in missing],
                                  [each[1] for each in missing]))
            for _, name, state, kept in missing:
                replace(kept, json.dumps({"state": state, "variants": {
                    variant: sorted(names) for (suite, variant), names in found.items()
                    if suite == name}}).encode())
        return found
