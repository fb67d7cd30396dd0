# SPDX-License-Identifier: GPL-2.0-only
"""What the lines under a table claim, for results whose times are made up."""

import pytest

from support import sample, save, sh


def made(like, ns, quality="quiet", **changes):
    result = next(each for each in sample()["results"] if each["variant"] == like)
    return {**result, "side": "kernel", "ghz": 3.0, "quality": quality, "ns": ns,
            "ns_low": 0.997 * ns, "ns_high": 1.003 * ns, "samples": [[ns] * 3] * 8, **changes}


def answer(*results):
    save("made.json", {**sample(), "omitted": [], "results": results})
    return " ".join(sh("kbench report made.json").ok().split("In the kernel")[1].split())


def copy(size, ns, quality="quiet"):
    params = {**made("vector", ns)["params"], "size": size}
    return made("vector", ns, quality, params=params, bytes=size)


@pytest.mark.parametrize("first, second, wanted", [
    ((100,), (140,), "word_walk wins, by 1.4x"),
    ((140,), (100,), "test_bit wins, by 1.4x"),
    ((100,), (101,), "no winner"),
    ((100, "noisy"), (120, "noisy"), "no winner"),
    ((100, "noisy"), (140,), "word_walk wins, by 1.4x"),
    ((100,), (190, "noisy"), "no winner"),
    ((100,), (300, "noisy"), "word_walk wins, by 3.0x"),
])
def test_a_winner_is_named_only_beyond_what_noise_can_do(first, second, wanted):
    walk = made("word_walk", *first)
    assert wanted in answer(walk, made("test_bit", *second, params=walk["params"]))


def test_equal_code_at_another_clock_rate_ties():
    walk = made("word_walk", 100)
    assert "no winner" in answer(walk, made("test_bit", 150, ghz=2.0, params=walk["params"]))


def test_the_density_where_the_winner_changes():
    results = []
    for nr, each_ns, bit_ns in ((1, 10, 100), (8, 50, 100), (32, 100, 100), (64, 200, 100)):
        params = {"bits": 64, "set": nr, "pattern": "even", "pool": 1, "body": "call"}
        results += [made("for_each_set_bit", each_ns, params=params),
                    made("test_bit", bit_ns, params=params)]
    assert ("test_bit wins at 100% (up to 2.0x), loses at 1.6% to 12.5% (up to 10x), ties at 50%."
            in answer(*results))


def test_a_cliff_is_a_rise_in_time_a_byte_that_noise_cannot_explain():
    assert "2.0x from 4K to 8K" in answer(copy(4096, 50), copy(8192, 200))
    assert "No clear cliff" in answer(copy(4096, 50), copy(8192, 110))
    assert "No clear cliff" in answer(copy(4096, 50), copy(8192, 200, "noisy"))
