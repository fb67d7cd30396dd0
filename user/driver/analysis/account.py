# SPDX-License-Identifier: GPL-2.0-only
"""What a verdict says beside its figures: coverage, sizes and conditions."""

import shlex
from dataclasses import dataclass, field
from typing import Optional

from measure.session import Report
from request import Request
from system import some
from analysis.analysis import Analysis
from analysis.coverage import MEASURED, NOT_BUILT, NOT_RUN, SAME_CODE, Entry

# When architectures differ in what became of an edit, the first of these counts.
STATES = (MEASURED, NOT_RUN, SAME_CODE, NOT_BUILT)


@dataclass
class Account:
    # Whether kbench chose the benchmarks.
    is_chosen: bool = False
    entries: dict[tuple[str, str], Entry] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    # Sentences by name: why it is no pass, and what else a reader must know.
    doubts: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def states(self) -> dict[tuple[str, str], str]:
        return {key: entry.state for key, entry in self.entries.items()}

    def add_architecture(self, arch: str, other: "Account", answers: Optional[str]) -> None:
        """Answers says how the checks went there, if anything ran."""
        if not self.labels:
            self.is_chosen = other.is_chosen
            self.labels = {key: value for key, value in other.labels.items()
                           if not key.endswith(("before", "after")) and key != "why"}
        for key, entry in other.entries.items():
            self.entries[key] = min(entry, self.entries.get(key, entry),
                                    key=lambda each: STATES.index(each.state))
        self.doubts.update(other.doubts)
        sizes = ", ".join(f"{kind} {other.labels[f'{kind}_before']} -> "
                          f"{other.labels[f'{kind}_after']}" for kind in ("code", "data", "stack"))
        self.notes[f"arch_{arch}"] = (f"{arch}: {answers}; {sizes} bytes." if answers else
                                      f"{arch}: nothing was measured ({other.summary()}).")
        # That an edit was measured on one architecture says nothing of another.
        missed = [("part of " if entry.has_run else "") + (function or file)
                  for (file, function), entry in other.entries.items() if entry.state == NOT_RUN]
        if missed and (self.is_chosen or not other.has_measured):
            self.doubts[f"not_run_{arch}"] = f"{some(missed)} did not run on {arch}"
        elif missed:
            self.notes[f"not_run_{arch}"] = f"Not run on {arch}: {some(missed)}."

    @property
    def has_measured(self) -> bool:
        return any(entry.has_run for entry in self.entries.values())

    def summary(self) -> str:
        return ", ".join(f"{f'{function} in ' if function else ''}{file}: {state}"
                         for (file, function), state in list(self.states.items())[:6])

    def count_sizes(self, analysis: Analysis, loops: set[str]) -> None:
        """Of the changed functions. Loops has the benchmarks' own that ran."""
        totals = {name: [0, 0] for name in ("code", "data", "stack")}
        names = set()
        for unit in analysis.differences.values():
            changed = {name for name in unit.functions
                       if not unit.benchmark or unit.identity(name) in loops}
            names |= changed
            # The compiler reports a clone's frame under a name that ends otherwise.
            stems = {name.partition(".")[0] for name in changed}
            for side, version in enumerate(analysis.versions):
                code = (unit.before, unit.after)[side]
                frames = [size for each in version.compiled.values() if each.object is code
                          for name, size in each.frames.items() if name.partition(".")[0] in stems]
                totals["code"][side] += unit.code_bytes(code, changed)
                totals["data"][side] += 0 if unit.benchmark else unit.data_bytes()[side]
                totals["stack"][side] = max([totals["stack"][side], *frames])
        for name, pair in totals.items():
            self.labels.update({f"{name}_before": str(pair[0]), f"{name}_after": str(pair[1])})
        self.labels["changed"] = ",".join(sorted(names)[:100])

    def add_to(self, report: Report, request: Request) -> Report:
        words = request.typed
        end = words.index("--") if "--" in words else len(words)
        shown = [word for index, word in enumerate(words) if index >= end or not (
            word in ("-v", "--verbose") or word.startswith(("-o", "--output", "--format"))
            or index and words[index - 1] in ("-o", "--output", "--format"))]
        command = shlex.join(["kbench", *shown])
        report["run"]["labels"] = {**self.labels, "command": command,
                                   **report["run"].get("labels", {})}
        coverage: list[dict[str, object]] = []
        for (file, function), (state, lines, has_run) in self.entries.items():
            coverage.append({"file": file, "function": function or None, "state": state})
            if lines:
                coverage[-1].update(lines_not_run=lines, partly=has_run)
        report["patch"] = {"chosen": self.is_chosen, "coverage": coverage, "doubts": self.doubts,
                           "notes": self.notes}
        return report
