# SPDX-License-Identifier: GPL-2.0-only
"""From the changed code to the benchmarks that run it, and an account of what they leave out."""

from dataclasses import dataclass, field

from analysis import coverage, layouts, stand_in, workload_choice
from analysis.account import Account
from analysis.analysis import PROSE
from analysis.choice import Candidate, hosts_of
from analysis.coverage import Edit, Need
from analysis.marks import Marks
from bind.arm import CannotBind
from kbuild.version import CompileError
from measure import in_place
from measure.program import Program
from measure.session import Crashed
from request import Request
from stages.changes import SIDES, Changes
from stages.kernel import warning_for
from system import NR_CPUS, beside, some
from vm.machine import is_emulated

# Code that grows by this factor, and by this many bytes, may win only while it is in the cache.
COLD_FACTOR, COLD_BYTES = 1.5, 512


@dataclass
class Choice:
    account: Account
    marks: Marks
    chosen: list[Candidate] = field(default_factory=list)
    programs: list[Program] = field(default_factory=list)

    @property
    def runs(self) -> set[str]:
        """The functions and marks that will run."""
        return set().union(*(each.runs for each in self.chosen),
                           *(each.runs for each in self.programs))

    @property
    def suites(self) -> list[str]:
        return list(dict.fromkeys(each.suite for each in self.chosen))

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(each.variant.name for each in self.chosen))

    @property
    def grows_much(self) -> bool:
        old, new = (int(self.account.labels[f"code_{side}"]) for side in SIDES)
        return new >= max(COLD_FACTOR * old, old + COLD_BYTES)


def start_account(request: Request, found: Changes) -> Account:
    change, tree, chooser = found.analysis.change, found.base.tree, found.chooser
    labels = {"patch": change.title, "base": change.base[:12],
              "config": found.built.origin.describe(),
              "method": "two kernels" if found.reason else "one boot", "why": found.reason}
    account = Account(chooser.is_automatic and not found.programs,
                      labels={key: value for key, value in labels.items() if value})
    if warning := warning_for(tree, change.before):
        account.notes["old_build"] = warning
    if layout := layouts.describe(found.analysis):
        account.notes["layout"] = layout
    return account


def has_several_cpus(request: Request, found: Changes) -> bool:
    return found.base.tree.has("SMP") and (request.cpus or NR_CPUS) > 1


def add_workloads(request: Request, found: Changes, choice: Choice, edits: list[Edit]) -> None:
    """For the lines that the library leaves out; or for all, if CPUs may contend in them."""
    tracer, marks, kernel = found.chooser.tracer, choice.marks, found.built.kernel
    contends = has_several_cpus(request, found) and (
        request.cpus or stand_in.touches_shared_data(found.analysis))
    needs = coverage.unmet(edits, set() if contends else choice.runs, marks)
    if not needs or not tracer.sees_all or found.reason or request.module or request.arch or (
            in_place.obstacle(kernel, len(found.analysis.changed))
            or is_emulated(kernel.tree.arch.name, request.counts)):
        return
    search = workload_choice.Search(request, tracer, marks)
    hosts = hosts_of(set().union(*(need.evidence for need in needs)), marks)
    # A function that is new was never traced, but its changed callers were.
    traced = {name for _, _, names in tracer.index for name in names}
    try:
        choice.programs = search.choose([need.evidence for need in needs],
                                        hosts & traced or found.analysis.changed)
    except Crashed as crash:
        # The patch may be to blame, so this is no pass. What the library runs is still known.
        choice.account.doubts["workloads"] = f"under a workload {crash}"
        return
    if coverage.unmet(edits, choice.runs, marks) and (shortfall := search.shortfall()):
        choice.account.notes["workloads"] = shortfall


def by_lines(request: Request, found: Changes, choice: Choice,
             edits: list[Edit]) -> list[Candidate]:
    """Returns all the variants that run the change."""
    chooser, marks, reaching = found.chooser, choice.marks, []
    marks.compile([])
    if found.programs and marks.names:
        workload_choice.count(request, marks, found.programs)
    if found.uses_library:
        reaching = chooser.by_lines(edits, marks)
        needs = [set(need.evidence) for need in coverage.unmet(edits, set(), marks)]
        choice.chosen = chooser.choose([edit.evidence for edit in edits], needs, marks, reaching)
        # The user's parameters suit only some benchmarks, so the first look was without them.
        if not chooser.named and request.parameters:
            chooser.trace(choice.chosen, with_parameters=True)
            chooser.count(choice.chosen, marks, with_parameters=True)
    if choice.account.is_chosen:
        add_workloads(request, found, choice, edits)
    return reaching


def by_functions(found: Changes, choice: Choice) -> list[Candidate]:
    """For when lines cannot be counted. What is timed may still be slower, or wrong."""
    choice.marks.marked.clear()
    if not found.uses_library:
        return []
    changed, reaching = found.analysis.changed, found.chooser.reaching(choice.marks)
    choice.chosen = found.chooser.choose([{name} for name in sorted(changed)], [], choice.marks,
                                         reaching)
    return reaching


def select(request: Request, found: Changes, choice: Choice, edits: list[Edit]) -> list[Candidate]:
    obstacle = "" if found.chooser.tracer.can_boot else "that kernel cannot be booted here"
    try:
        if not obstacle and not request.asm:
            return by_lines(request, found, choice, edits)
    except (CannotBind, CompileError, Crashed) as failure:
        obstacle = str(failure)
    if obstacle:
        choice.account.doubts["traced"] = f"which lines run was not seen, as {obstacle}"
    return by_functions(found, choice)


def add_remarks(request: Request, found: Changes, choice: Choice, others: list[Candidate]) -> None:
    account, analysis = choice.account, found.analysis
    # The same machine code here says nothing of other configurations, unless the source is too.
    if set(account.states.values()) == {coverage.SAME_CODE} and any(
            analysis.has_code_edits(name) and not PROSE.match(name)
            for name in analysis.change.edited):
        account.doubts["coverage"] = "no measured code changes"
    if others:
        account.notes["others"] = ("Other benchmarks run it too: "
                                   f"{some((each.title for each in others), 2)}.")
    is_alone = not (choice.programs and has_several_cpus(request, found)) and not any(
        word.startswith("--threads") for word in request.parameters)
    if is_alone and account.has_measured and stand_in.touches_shared_data(analysis):
        account.notes["one_cpu"] = "This ran on one CPU, so contention is not in it."


def choose(request: Request, found: Changes) -> Choice:
    """If nothing is chosen, nothing is worth running."""
    analysis, marks = found.analysis, Marks(request, found.analysis, found.base)
    choice = Choice(start_account(request, found), marks, programs=found.programs)
    account = choice.account
    edits = coverage.list_edits(marks, account.is_chosen)
    if request.after_config or request.after_cc:
        edits.append(Edit(".config", None, [Need(0, frozenset(analysis.changed))]
                          * bool(analysis.changed)))
    is_idle = not analysis.changed and not any(unit.data for unit in analysis.of_kernel)
    settings = found.built.origin.settings
    # The guest that shows which lines run is not timed, so a compiler may work beside it.
    with beside(lambda: stand_in.objection(request, analysis, settings)) as objecting:
        reaching = [] if is_idle else select(request, found, choice, edits)
    if objection := objecting.result():
        account.doubts["x86"] = objection.reason
    # A time for code that x86-64 does not run must not fail a patch.
    if is_idle or objection and objection.is_only_here:
        choice.chosen, choice.programs, reaching = [], [], []
        marks.compile([])
    account.entries = {(edit.file, edit.function or ""): edit.entry(choice.runs, marks)
                       for edit in edits}
    account.count_sizes(analysis, choice.runs)
    add_remarks(request, found, choice, [each for each in reaching if each not in choice.chosen
                                         and account.is_chosen])
    if not account.has_measured and "traced" not in account.doubts:
        choice.programs = []
    return choice
