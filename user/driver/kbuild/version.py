# SPDX-License-Identifier: GPL-2.0-only
"""One state of the kernel's source, and the objects that are compiled from it."""

import functools
import json
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple, Optional

from elf.objects import Object
from elf.reader import SHF_STRINGS, Elf
from kbuild.kernel import Kernel
from kbuild.recipes import Recipe, absolute, program_stamp
from source.change import Files
from source.overlay import Overlay
from system import USAGE, Failure, cause, contents, digest, replace, run, stamp

# The compiler finds every version's source under this one name, as an open folder. Sanitizers
# write a file's path into the object, so two paths would make the same code differ.
SOURCE = Path("/proc/self/fd/9")


class CompileError(Failure):
    def __init__(self, log: str) -> None:
        super().__init__(USAGE, cause(log))
        self.log = log


class Compiled(NamedTuple):
    object: Object
    warnings: str
    # The bytes of stack that each function takes.
    frames: dict[str, int]
    # The files that the compiler read, by their paths in the tree.
    inputs: list[str]
    # A digest of those files and of the command.
    state: str


class Version:
    """The tree as it is, but for some files. Its objects are cached under its name."""

    def __init__(self, kernel: Kernel, name: str, files: Optional[Files] = None,
                 flags: tuple[str, ...] = ()) -> None:
        self.kernel = kernel
        self.flags = flags
        self.tree = kernel.tree
        self.name = name
        self.files = {str(self.tree.source / file): data for file, data in (files or {}).items()
                      if contents(self.tree.source / file) != data}
        self.folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=kernel.work))
        self.overlay = Overlay(self.tree.source, {
            os.path.relpath(path, self.tree.source): data for path, data in self.files.items()
        }, self.folder / "source") if self.files else None
        self.compiled: dict[Recipe, Compiled] = {}
        # Most objects read the same few hundred headers.
        self.stamp = functools.cache(stamp)

    def redirect(self, path: Path) -> Path:
        """The file or folder to read in place of one of the kernel's source."""
        tree = self.tree
        is_generated = tree.path != tree.source and path.is_relative_to(tree.path)
        if is_generated or not path.is_relative_to(tree.source):
            return path
        return SOURCE / path.relative_to(tree.source)

    def words(self, recipe: Recipe) -> list[str]:
        words: list[str] = []
        for word in recipe.compiler:
            # A name after -include may also be one for the compiler to search for.
            if words[-1:] in (["-I"], ["-include"], ["-idirafter"]) and (
                    recipe.cwd / word).exists():
                word = str(self.redirect(absolute(recipe.cwd, word)))
            elif word.startswith("-I") and word != "-I":
                word = f"-I{self.redirect(absolute(recipe.cwd, word[2:]))}"
            words.append(word)
        source = self.redirect(recipe.source)
        if self.overlay and source != recipe.source:
            # Through a link to its folder, "../" would lead out of the overlay.
            self.overlay.open(source.parent.relative_to(SOURCE))
        return [*words, *self.flags, f"-fmacro-prefix-map={SOURCE}/=", str(source)]

    def original(self, text: str) -> str:
        """The compiler's words, with the tree's own names for its files."""
        return text.replace(f"{SOURCE}/", f"{self.tree.source}/")

    def call(self, recipe: Recipe, words: list[str]) -> tuple[str, str]:
        root = self.overlay.root if self.overlay else self.tree.source
        # Debian's objtool is a wrapper that picks a program by this variable of kbuild's.
        env = {"SRCARCH": "x86"} if self.tree.has("X86") else {}
        done = run(["sh", "-c", f'exec "$@" {SOURCE.name}<"$0"', root, *words], recipe.cwd,
                   env=env)
        if done.returncode:
            raise CompileError(self.original(done.stderr))
        return done.stdout, self.original(done.stderr)

    def preprocess(self, recipe: Recipe) -> str:
        # A counter would make every declaration after an edit differ.
        return self.call(recipe, [*self.words(recipe), "-w", "-U__COUNTER__", "-D__COUNTER__=0",
                                  "-E", "-P"])[0]

    def splitting_flags(self, recipe: Recipe) -> list[str]:
        """A section for each function and variable, where that leaves the code as it is.

        On other architectures gcc reaches a file's variables from one anchor. Without it
        a function would use other registers than its neighbours in the running kernel know
        of, unless tracing has made gcc give such knowledge up.
        """
        is_traced = any(word == "-pg" or word.startswith("-fpatchable-function-entry")
                        for word in recipe.compiler)
        has_anchors = (self.tree.has("CC_IS_GCC") and not self.tree.is_x86 and recipe.built
                       and not is_traced)
        return ["-ffunction-sections", *([] if has_anchors else ["-fdata-sections"]), "-g0",
                *(["-mno-relax"] if self.tree.has("RISCV") else [])]

    def own_flags(self, recipe: Recipe) -> list[str]:
        # Unlike x86-64, User-Mode Linux has a red zone, and a leaf's locals there go uncounted.
        no_red_zone = ["-mno-red-zone"] if self.tree.has("UML") else []
        return [*self.splitting_flags(recipe), *no_red_zone, "-fstack-usage"]

    def state_of(self, recipe: Recipe, inputs: list[str]) -> str:
        return digest(recipe, self.own_flags(recipe), program_stamp(recipe.compiler[0]), [
            self.files[path] if path in self.files else self.stamp(path) for path in inputs])

    def compile(self, recipe: Recipe, target: Path) -> dict[str, object]:
        _, warnings = self.call(recipe, [*self.words(recipe), *self.own_flags(recipe), "-MD", "-MF",
                                         f"{target}.d", "-c", "-o", str(target)])
        for words in recipe.later or self.kernel.objtool:
            self.call(recipe, [*words, str(target)])
        listing = self.original(Path(f"{target}.d").read_text(errors="surrogateescape"))
        inputs = [os.path.normpath(os.path.join(recipe.cwd, word.replace("\\ ", " ")))
                  for word in re.findall(r"(?:\\ |[^\s\\])+", listing.partition(": ")[2])]
        usage = (contents(target.with_suffix(".su")) or b"").decode(errors="replace")
        frames = {name: int(size) for name, size in re.findall(r":([\w.]+)\t(\d+)", usage)}
        return {"state": self.state_of(recipe, inputs), "warnings": warnings, "inputs": inputs,
                "frames": frames}

    def get(self, recipe: Recipe) -> Compiled:
        if recipe in self.compiled:
            return self.compiled[recipe]
        name = f"{self.name}-{recipe.source.stem}-{digest(recipe)}"
        target, kept = self.folder / f"{name}.o", self.kernel.cache / name
        # One file holds the object and what it was made from, so that they cannot part.
        line, _, code = (contents(kept) or b"{}").partition(b"\n")
        facts = json.loads(line)
        if facts and facts["state"] == self.state_of(recipe, facts["inputs"]):
            target.write_bytes(code)
        else:
            facts = self.compile(recipe, target)
            replace(kept, json.dumps(facts).encode() + b"\n" + target.read_bytes())
        self.compiled[recipe] = Compiled(Object(Elf(target), self.tree.name_of(recipe)),
                                         facts["warnings"], facts["frames"], facts["inputs"],
                                         facts["state"])
        return self.compiled[recipe]

    def object(self, recipe: Recipe) -> Object:
        return self.get(recipe).object

    def is_built(self, recipe: Recipe) -> bool:
        """Whether the kernel was linked from just this version of an object."""
        assert recipe.built
        made, inputs = stamp(recipe.built), self.get(recipe).inputs
        if made > stamp(self.tree.path / "vmlinux"):
            return False
        if not any(path in self.files or stamp(path) > made and "/generated/" not in path
                   for path in inputs):
            return True
        # The files have been edited since, so only the compiler can tell.
        proof = self.kernel.cache / f"proof-{digest(made, self.get(recipe).state)}"
        if not proof.exists():
            target = self.folder / f"{proof.name}.o"
            self.call(recipe, [*self.words(recipe), "-g0", "-c", "-o", str(target)])
            for words in recipe.later:
                self.call(recipe, [*words, str(target)])
            if loaded_part(Elf(target)) == loaded_part(as_built(recipe.built, "").elf):
                proof.touch()
        return proof.exists()


def loaded_part(elf: Elf) -> list[tuple[str, bytes]]:
    """Without the strings, in which the source's own path may stand."""
    return [(section.name, elf.contents(index)) for index, section in enumerate(elf.sections)
            if section.is_loaded and not section.flags & SHF_STRINGS and section.size
            and section.name != ".modinfo"]


@functools.cache
def as_built(path: Path, name: str) -> Object:
    return Object(Elf(path), name)
