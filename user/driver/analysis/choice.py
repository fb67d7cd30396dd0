# SPDX-License-Identifier: GPL-2.0-only
"""Choose the benchmarks for a patch, by the functions and lines that each was seen to run."""

import functools
from dataclasses import dataclass, field
from typing import Optional

from bind import suites
from bind.arm import CannotBind
from bind.module import arm_alone
from elf.objects import walk
from bind.suites import Benchmark
from measure.trace import Tracer, watch
from kbuild.recipes import Recipe
from kbuild.version import CompileError, Version
from request import Request
from system import USAGE, Failure, parallel, step
from analysis import header_users
from analysis.analysis import Analysis
from analysis.coverage import Edit, unmet
from analysis.marks import Marks, records_in

# With more variants, each row would get too few samples in the time that a verdict may take.
MOST_VARIANTS = 12
# For one edit: variants that reach it only through other code, which dilutes the change.
MOST_INDIRECT = 3
# A common header is compiled into no more objects than this, unless one benchmark needs more.
MOST_OBJECTS = 10
# A line that is not in every other operation must run this often, so that a microsecond more in
# it would still be over the usual threshold.
RAREST_NS = 50_000


@dataclass(eq=False)
class Candidate:
    """One variant of a benchmark."""

    benchmark: Benchmark
    suite: str
    variant: suites.Variant
    # The kernel's functions that it was seen to enter, and the functions of its own loop.
    entered: set[str] = field(default_factory=set)
    own: set[str] = field(default_factory=set)
    # What that loop refers to outside its file.
    calls: set[str] = field(default_factory=set)
    # The marks that it runs often enough; or None, if that is not known.
    marks: Optional[set[str]] = None

    @property
    def runs(self) -> set[str]:
        return self.entered | self.own | (self.marks or set())

    def is_direct(self, functions: set[str]) -> bool:
        return not functions.isdisjoint(self.own | self.calls & self.entered)

    @property
    def title(self) -> str:
        return f"{self.suite} {self.variant.name}"


def best_for(evidence: set[str], functions: set[str],
             candidates: list[Candidate]) -> list[Candidate]:
    """Of those that run any of the evidence: those that call one of the functions directly if any
    does, then the usual ones if any is. Those that run most of it come first, then the narrowest.
    """
    running = [each for each in candidates if each.runs & evidence]
    direct = [each for each in running if each.is_direct(functions)] or running
    usual = [each for each in direct if not each.variant.on_request] or direct
    return sorted(usual, key=lambda each: (-len(each.runs & evidence), len(each.entered)))


def hosts_of(evidence: set[str], marks: Marks) -> set[str]:
    """The functions among it, and those that hold its marks."""
    return evidence.union(*(marks.holders.get(each, ()) for each in evidence))


class Chooser:
    def __init__(self, request: Request, analysis: Analysis, base: Version,
                 named: list[str]) -> None:
        """Base is the version that the kernel to be traced was built from."""
        self.request = request
        self.analysis = analysis
        self.base = base
        self.named = named
        self.is_automatic = not named and not request.variants
        self.tracer = Tracer(request, base)

    def usable(self, operand: str) -> Optional[Benchmark]:
        """A benchmark of the library may not suit this version or configuration of the kernel."""
        benchmark = suites.find(self.base.kernel, operand, self.request.reserved)
        try:
            # Binding all of the library would be a fifth of a short verdict.
            proof = self.base.kernel.cache / f"binds-{self.tracer.state_of(benchmark)}"
            if not proof.exists():
                arm_alone(self.base, [benchmark])
                proof.touch()
        except Failure as failure:
            if operand not in self.named:
                return None
            if isinstance(failure, CompileError):
                raise Failure(USAGE, f"{operand} does not compile", failure.log) from None
            raise Failure(USAGE, str(failure)) from None
        return benchmark

    @functools.cached_property
    def benchmarks(self) -> list[Benchmark]:
        has = self.base.tree.config
        operands = self.named or [*suites.BUILT_IN, *(
            name for name in suites.LIBRARY
            if all(has.get(option, "y") == "y" for option in suites.needs_of(name)))]
        with step("compiling the benchmarks"):
            suites.layout(self.base.kernel)
            return [each for each in parallel(self.usable, operands) if each]

    @functools.cached_property
    def candidates(self) -> list[Candidate]:
        read = {each: suites.read(self.base.kernel, self.base.object(each.recipe))
                for each in self.benchmarks}
        suites.check_names(list(read.values()), self.request.variants)
        found = [Candidate(each, suite.name, variant) for each, suite in read.items()
                 for variant in suites.choose(suite.variants, self.request.variants or ["all"])]
        for each in found:
            pieces = walk([each.variant.run] if each.variant.run else [])
            each.own = {f"{each.benchmark.operand}:{symbol.name}" for piece in pieces
                        if piece.section.is_code for symbol in piece.symbols}
            each.calls = {reference.relocation.symbol.name for piece in pieces
                          for reference in piece.references if not reference.target}
        return found

    def trace(self, candidates: list[Candidate], with_parameters: bool) -> None:
        benchmarks = list(dict.fromkeys(each.benchmark for each in candidates))
        with_parameters &= bool(self.request.parameters)
        entered = self.tracer.entered(benchmarks, with_parameters) if self.tracer.sees_all else {}
        for each in candidates:
            each.entered = (entered.get((each.suite, each.variant.name), set())
                            if self.tracer.sees_all else each.calls)

    def add_benchmarks(self, benchmarks: list[Benchmark]) -> None:
        """A header's inline code is in the benchmarks' own loops too."""
        analysis, reserved = self.analysis, self.request.reserved
        analysis.compile({each.operand: ([suites.find(version.kernel, each.operand, reserved).recipe
                                          for version in analysis.versions], each)
                          for each in benchmarks})

    def reading_benchmarks(self) -> list[Benchmark]:
        files = {str(self.base.tree.source / name) for name in self.analysis.change.edited
                 if self.analysis.has_code_edits(name)}
        return [each for each in self.benchmarks
                if not files.isdisjoint(self.base.get(each.recipe).inputs)]

    def possible_users(self, readers: list[Recipe]) -> list[Recipe]:
        analysis = self.analysis
        headers = [name for name in analysis.change.edited if analysis.has_code_edits(name)
                   and not set(readers).isdisjoint(analysis.readers(name))]
        functions = header_users.edited_functions(analysis.change, headers)
        if not functions:
            return readers
        # A macro may give a function another name than it has in the source.
        functions = functions.union(*(each.functions for each in analysis.compared.values()))
        return header_users.users_of(functions, readers, self.base)

    def follow_headers(self, entered: set[str], uses_library: bool) -> None:
        """Compile the objects that a common header changes, if they have an entered function."""
        analysis, candidates = self.analysis, self.candidates if uses_library else []
        readers = analysis.common_readers
        own = {each.recipe: each for each in self.reading_benchmarks()} if candidates else {}
        if self.tracer.sees_all:
            files = self.tracer.files_of(entered) if readers else set()
            readers = [each for each in readers if analysis.name_of(each) in files]
        # A changed type is in every reader, so one tells.
        affected = analysis.affected([*own, *readers][:1])
        if not any(each.layout for each in analysis.compared.values()):
            affected = analysis.affected(self.possible_users([*own, *readers]))
        for name, declarations in analysis.compared.items():
            changes_assembly = name.endswith(".S") and (declarations.old or declarations.new)
            if declarations.layout or changes_assembly:
                raise CannotBind(f"it changes {declarations.layout or name}")
        if len(affected) > MOST_OBJECTS and candidates and self.tracer.sees_all:
            affected = self.narrow(affected, own)
        self.add_benchmarks([each for recipe, each in own.items() if recipe in affected])
        analysis.add([recipe for recipe in affected if recipe not in own])

    def narrow(self, affected: dict[Recipe, Optional[set[str]]],
               own: dict[Recipe, Benchmark]) -> dict[Recipe, Optional[set[str]]]:
        """Keep the candidates that need the fewest objects compiled, and those objects."""
        files = {self.analysis.name_of(recipe): recipe for recipe in affected}
        where = {name: files[file] for _, file, names in self.tracer.index if file in files
                 for name in names}

        def objects(candidate: Candidate) -> set[Recipe]:
            pairs = [(name, where[name]) for name in candidate.entered & where.keys()]
            if candidate.benchmark.recipe in affected:
                pairs += [(name, candidate.benchmark.recipe) for name in candidate.own]
            return {recipe for name, recipe in pairs if (names := affected[recipe]) is None
                    or name.rpartition(":")[2].partition(".")[0] in names}

        needs = {each: objects(each) for each in self.candidates}
        kept: set[Recipe] = set()
        for each in sorted(needs, key=lambda each: (
                each.variant.on_request, len(needs[each]), len(each.entered))):
            if not self.is_automatic or not kept or len(kept | needs[each]) <= MOST_OBJECTS:
                kept |= needs[each]
        self.candidates = [each for each in self.candidates if needs[each] <= kept]
        return {recipe: affected[recipe] for recipe in kept}

    def reaching(self, marks: Marks) -> list[Candidate]:
        """Those that may run the change. What only a changed table leads to was never traced."""
        units = self.analysis.of_kernel
        near = self.analysis.changed.union(*marks.holders.values(), *(
            map(unit.identity, code.functions) for unit in units if unit.data
            for code in unit.sides))
        return [each for each in self.candidates if each.runs & near]

    def count(self, candidates: list[Candidate], marks: Marks, with_parameters: bool) -> None:
        """Learn which marks they run."""
        for each in candidates:
            each.marks = None
        if not candidates or not marks.names:
            return
        request = self.request if with_parameters else self.request.changed(parameters=())
        names = list(dict.fromkeys(each.suite for each in candidates))
        variants = list(dict.fromkeys(each.variant.name for each in candidates))
        sessions = marks.sessions(list(dict.fromkeys(each.benchmark for each in candidates)))
        with step("looking which changed lines run"):
            texts = parallel(lambda session: watch(request, session, names, variants), sessions,
                             1 if self.base.kernel.is_here else len(sessions))
        by_name = {(each.suite, each.variant.name): each for each in candidates}
        for record in records_in("".join(texts)):
            if runner := by_name.get((record.suite, record.variant)):
                least = min(record.ops / 2, record.ns / RAREST_NS)
                runner.marks = (runner.marks or set()).union(
                    mark for mark, count in record.counts.items() if count >= least)

    def likeliest(self, marks: Marks) -> list[Candidate]:
        """Those whose lines are counted first, which for most patches is enough."""
        reaching, found = self.reaching(marks), []
        for function in sorted(self.analysis.changed):
            best = best_for({function}, {function}, reaching)
            found += best[:MOST_VARIANTS if best and best[0].is_direct({function}) else
                          MOST_INDIRECT]
        return list(dict.fromkeys(found))

    def by_lines(self, edits: list[Edit], marks: Marks) -> list[Candidate]:
        """The variants that run the changed lines."""
        possible = self.reaching(marks) if self.tracer.sees_all else self.candidates
        first = possible if self.named else self.likeliest(marks)
        self.count(first, marks, bool(self.named))
        if unmet(edits, set().union(*(each.runs for each in first)), marks):
            self.count([each for each in possible if each not in first], marks, False)
        evidence = set().union(*(edit.evidence for edit in edits))
        # One that failed under the patch left no count, and must fail again in the timed run.
        failed = [each for each in first if each.marks is None and marks.names
                  and each.runs & self.analysis.changed]
        return [each for each in self.candidates if each.runs & evidence or each in failed]

    def choose(self, wanted: list[set[str]], needs: list[set[str]], marks: Marks,
               reaching: list[Candidate]) -> list[Candidate]:
        """Wanted has the evidence of each edit, and needs that of each line."""
        if not self.is_automatic:
            return self.as_named(reaching)
        chosen = [each for each in reaching if each.marks is None and marks.marked][:MOST_INDIRECT]
        suitable: list[Candidate] = []
        wanted = [each for each in wanted if any(one.runs & each for one in reaching)]
        for evidence in wanted:
            hosts = hosts_of(evidence, marks)
            best = best_for(evidence, hosts, reaching)
            quota = min(MOST_VARIANTS if best[0].is_direct(hosts) else MOST_INDIRECT,
                        max(MOST_VARIANTS // len(wanted), 1))
            quota -= sum(each in best for each in chosen)
            chosen += [each for each in best if each not in chosen][:max(quota, 0)]
            suitable += best
        for evidence in needs:
            if not any(each.runs & evidence for each in chosen):
                chosen += best_for(evidence, hosts_of(evidence, marks), reaching)[:1]
        # One variant may run all edits of a large patch, and is too little to judge it by.
        chosen = list(dict.fromkeys(chosen + suitable))[:max(len(chosen), MOST_INDIRECT)]
        return [each for each in reaching if each in chosen]

    def as_named(self, reaching: list[Candidate]) -> list[Candidate]:
        """A file's bodies and what -f names always run. Of a suite, those that run the change."""
        chosen = []
        for benchmark in self.benchmarks:
            own = [each for each in self.candidates if each.benchmark == benchmark]
            theirs = [each for each in own if each in reaching]
            usual = [each for each in own if not each.variant.on_request]
            if self.request.variants:
                chosen += own if self.named or theirs or not reaching else []
            elif benchmark.operand.endswith(".c"):
                chosen += usual
            else:
                chosen += [each for each in theirs if each in usual] or theirs or usual
        return chosen
