# SPDX-License-Identifier: GPL-2.0-only
"""Work that is put off until it is needed, or done beside other work, is still done once."""

import random
import shutil
from pathlib import Path

from bench.changes import plant, spin
from support import VM, driver, kernel, sh, wait_for


def test_the_marked_copy_is_compiled_beside_the_patch_and_not_again(monkeypatch, tmp_path):
    # No earlier run may have left this very edit in the cache.
    Path("test.diff").write_text(plant("lib/math/gcd.c", "gcd", spin(random.randrange(100, 9999))))
    version, compiled = driver("kbuild.version").Version, []
    compile_for_real = version.compile

    def meet_the_other(self, recipe, target):
        if recipe.source.name == "gcd.c" and self.name != "base":
            compiled.append(self.name)
            wait_for(lambda: len(compiled) > 1)
        return compile_for_real(self, recipe, target)

    monkeypatch.setattr(version, "compile", meet_the_other)
    request = driver("request").Request(tmp_path, guest="uml", operands=("test.diff",))
    origin = driver("stages.kernel").origin_of(request, True)
    change = driver("stages.source").read(request, origin.source)[0]
    built = driver("stages.kernel").for_change(request, origin, change, ["math"], [])
    found = driver("stages.changes").in_one_kernel(request, built, change, ["math"], [])
    choice = driver("stages.choice").choose(request, found)
    assert sorted(compiled) == ["marked1", "other"]
    assert choice.account.states == {("lib/math/gcd.c", "gcd"): "measured"}


def objects_in(tree):
    return {path.relative_to(tree): path.stat().st_mtime_ns for folder in ("fs", "mm", "net")
            for path in (tree / folder).rglob("*.o")}


def test_the_first_table_needs_a_part_of_the_kernel_and_the_rest_is_added_later(monkeypatch):
    """To spare minutes, the first build is given most of its objects, though none of net/unix."""
    whole, source, cache = kernel("uml"), kernel("source"), Path("cache").resolve()
    guests, trees = driver("guests"), driver("kbuild.tree")
    cache.mkdir()
    (cache / source.name).symlink_to(source)

    def configure_from_whole(source, folder, plan):
        driver("kbuild.workspace").copy_build(trees.Tree(whole), source, folder)
        shutil.rmtree(folder / "net/unix")
        return trees.Tree(folder)

    monkeypatch.setenv("KBENCH_CACHE", str(cache))
    monkeypatch.setattr(guests.stock, "source", lambda version: source)
    monkeypatch.setattr(guests.make, "configure", configure_from_whole)
    partial = guests.tree_of(guests.find("uml"), may_be_partial=True).path
    table = sh(f"{VM}/run --into module -- 'kbench find_bit'").ok()
    assert "for_each_set_bit and test_bit, in 83 cases" in table
    assert list(cache.glob("linux-*/tree")) == [partial] and not (partial / "net/unix").exists()

    later = Path(sh(f"{VM}/kernel uml").ok().strip())
    compiled = objects_in(later).items() - objects_in(partial).items()
    assert {str(path.parent) for path, _ in compiled} == {"net/unix"}
    assert trees.Tree(later).members == {later / path.relative_to(whole)
                                         for path in trees.Tree(whole).members}
