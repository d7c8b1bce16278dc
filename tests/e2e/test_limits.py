"""Each limit that is reached shows in `errors`."""

import pytest

from light_runs import DENSE, frames

pytest_plugins = ["fake_cuda"]


def shapes(count):
    return " ; ".join(f"kernel k grid={grid + 1}" for grid in range(count))


def limit_entries(saved):
    return [message for message in saved.messages() if "docs/limits.md" in message]


@pytest.mark.parametrize(
    ("script", "effect"),
    [
        ("kernel k distinct=33000", "(name_limit)"),
        ("kernel k length=17000", "are cut"),
        ("kernel k grid=1 distinct=24600", "launch shapes"),
        (
            " ; ".join(f"graph 1 {{ kernel {k} distinct=4200 }} ; replay 1" for k in "ab"),
            "graph nodes",
        ),
        ("graph 1 { kernel k count=8200 } ; replay 1", "graph nodes"),
        ("frame parts p 1 distinct=251", "(probe_limit)"),
        ("repeat 33 { push deep } ; kernel k ; repeat 33 { pop }", "(nvtx_range)"),
        ("repeat 33 { spawn 4 { kernel k } }", "merged as `exited`"),
    ],
    ids=["names", "length", "shapes", "kinds of node", "nodes", "probes", "ranges", "processes"],
)
def test_a_limit_is_named(cuda, script, effect):
    (entry,) = limit_entries(cuda(script, options=["--nvtx"]).finish())
    assert effect in entry


def test_a_run_that_just_fits_has_no_entry(cuda):
    saved = cuda(shapes(32), "kernel shapeless ; kernel long length=16384").finish()
    assert limit_entries(saved) == []


@pytest.mark.parametrize("options", [[], ["--light"]], ids=["exact", "light"])
def test_a_warm_up_that_uses_up_a_kernels_shapes_leaves_later_sizes_apart(cuda, options):
    later = [(1793, 9000), (2048, 9000), (2049, 20_000), (70_000, 500_000)]
    load = " ; ".join(f"kernel k grid={grid} ns={ns} count=50" for grid, ns in later)
    saved = cuda(shapes(32), load, options=options, env=DENSE).finish()
    variants = frames(saved)["k"]["variants"]
    assert {v["name"]: (v["samples"], v["value"]) for v in variants if v["samples"] > 1} == {
        "blocks=1793..2048": (100, pytest.approx(100 * 9000, rel=0.01)),
        "blocks=2049..2560": (50, pytest.approx(50 * 20_000, rel=0.01)),
        "blocks=65537..81920": (50, pytest.approx(50 * 500_000, rel=0.01)),
    }
    assert limit_entries(saved) == []
