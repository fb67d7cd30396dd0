# SPDX-License-Identifier: GPL-2.0-only
"""Files that must agree: the spec with the header, and variants with their object code."""

import re
from pathlib import Path

import pytest

from support import TOP, kernel, sh, vm


def test_the_header_is_what_the_kernels_generator_makes_of_the_spec():
    source = kernel("source")
    # The generator wants the schema one folder up, and MAINTAINERS at the top.
    sh(f"mkdir -p include/uapi && touch MAINTAINERS && "
       f"cp {source}/Documentation/netlink/genetlink.yaml include && "
       f"cp {TOP}/include/uapi/kbench.yaml include/uapi").ok()
    header = sh(f"/usr/bin/python3 -B {source}/tools/net/ynl/ynl-gen-c.py --mode uapi --header "
                "--spec include/uapi/kbench.yaml", 60).ok()
    assert header == (TOP / "include/uapi/kbench.h").read_text()


def test_released_numbers_never_change():
    released = (TOP / "selftests/data/protocol-v1.txt").read_text().splitlines()
    Path("numbers.c").write_text("#include <uapi/kbench.h>\n" + "".join(
        '_Static_assert({} == {}, "");\n'.format(*line.split()) for line in released))
    assert len(released) >= 75
    sh(f"gcc -fsyntax-only -I{TOP}/include numbers.c").ok()


@pytest.fixture(scope="module", params=["user/common/suites", "x86-6.12/module/common/suites"])
def code(request):
    """The disassembly of each variant, as SUITE.VARIANT."""
    if request.param.startswith("x86"):
        vm("--guest x86-6.12", "true").ok()
    functions = {}
    for suite in ("find_bit", "memcpy", "memmove", "memset"):
        listing = sh(f"objdump -dr {TOP}/build/{request.param}/{suite}.o").ok()
        # A scan has a function for each body.
        for name, text in re.findall(r"^\w+ <run_(\w+?)(?:_call|_inline)?>:\n(.*?)\n(?:\n|\Z)",
                                     listing, re.M | re.S):
            functions[f"{suite}.{name}"] = functions.get(f"{suite}.{name}", "") + text
    return functions


def called(text):
    return set(re.findall(r"R_X86_64_PLT32\s+(\w+)", text))


def test_a_routine_under_test_is_really_called(code):
    for suite in ("memcpy", "memmove", "memset"):
        assert suite in called(code[f"{suite}.{suite}"])
    assert "memcpy" in called(code["find_bit.memcpy"])
    assert "kb_vector_copy" in called(code["memcpy.vector"])
    search = {"_find_next_bit", "mirror_next"}
    for variant in ("for_each_set_bit", "find_next_bit"):
        assert search & called(code[f"find_bit.{variant}"])
    for variant in ("word_walk", "test_bit", "const_word"):
        assert not search & called(code[f"find_bit.{variant}"])


def test_no_loop_is_removed_vectorised_or_replaced_by_a_call(code):
    loops = [name for name in code if name.endswith("_loop")]
    assert len(loops) >= 6
    for name in loops:
        assert not called(code[name]) & {"memcpy", "memmove", "memset"}
        assert not re.search(r"%[xyz]mm|\brep ", code[name])
        store = r"(%\w+[lb]|\$0x5a)" if "byte" in name else r"%r\w+"
        assert re.search(rf"\tmovb? +{store},\S*\(%r(?!sp)", code[name]), name
    assert "rep movsb" in code["memcpy.rep_movsb"] and "rep stos" in code["memset.rep_stosb"]
