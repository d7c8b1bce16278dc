"""Light mode's times: estimates from samples, within a budget."""

import time

import pytest

from light_runs import GRAPHS, KERNELS, frames, mean_ns

pytest_plugins = ["fake_cuda", "light_runs"]

STEP = "repeat 50 { kernel big ns=90000 ; kernel small ns=4000 count=9 ; sleep 1 }"


def all_timed(run, metric=KERNELS, times=1):
    def condition():
        found = frames(run.signals("?readable=1"), metric).values()
        return found and all(frame["timed"] >= times for frame in found)

    return condition


@pytest.mark.parametrize("gap", [0, 1500, 4000])
def test_the_offset_is_measured_and_taken_off(light, gap):
    run = light(env={"FAKE_CUDA_GAP_NS": str(gap)})
    steps = 50 * run.repeat_until(STEP, all_timed(run, times=5))
    saved = run.finish()
    assert saved.kernels() == {"big": steps, "small": 9 * steps}
    expected = {"big": 90000 * steps, "small": 9 * 4000 * steps}
    assert saved.values(KERNELS) == pytest.approx(expected, rel=0.001)
    assert saved.number("cuda_time_estimated") == 1
    assert saved.number("cuda_time_margin_ratio") > 0


def test_the_margin_shrinks_as_samples_come(light):
    run = light(STEP)
    run.repeat_until(STEP, lambda: (run.signals().number("cuda_time_margin_ratio") or 1) < 0.1)
    assert 0.02 <= run.finish().number("cuda_time_margin_ratio") < 0.1


def test_each_shape_has_its_own_time(light):
    run = light()
    line = "repeat 50 { kernel k grid=1 ns=2000 count=20 ; kernel k grid=9 ns=700000 ; sleep 1 }"
    run.repeat_until(line, all_timed(run, times=50))
    variants = frames(run.finish())["k"]["variants"]
    assert [mean_ns(variant) for variant in variants] == pytest.approx([700000, 2000], rel=0.001)


def test_copies_memsets_and_replays_are_timed(light):
    run = light("graph 0 { kernel a ns=30000 ; kernel b ns=20000 ; node conditional }")
    line = (
        "repeat 50 { copy host_to_device pinned=1 ns=70000 ; memset device ns=8000 ; replay 0 ;"
        " sleep 1 }"
    )
    expected = {"cuda_memcpy_nanoseconds": 70000, "cuda_memset_nanoseconds": 8000, GRAPHS: 50000}
    run.repeat_until(line, lambda: all(all_timed(run, metric)() for metric in expected))
    saved = run.finish()
    means = {metric: mean_ns(*frames(saved, metric).values()) for metric in expected}
    assert means == pytest.approx(expected, abs=601)


@pytest.mark.parametrize(
    ("work", "metric"),
    [
        ("copy device_to_host pinned=1", "cuda_memcpy_nanoseconds"),
        ("memset device", "cuda_memset_nanoseconds"),
    ],
)
def test_a_tiny_transfer_that_waited_for_other_work_gives_no_timing(light, work, metric):
    """Beside SGLang's prefill, a copy of 16 bytes on a second stream once read 8.6 ms."""
    run = light()
    line = f"repeat 25 {{ {work} bytes=16 ns=8600000 ; {work} bytes=16 ns=2000 ; sleep 1 }}"
    run.repeat_until(line, all_timed(run, metric, times=10))
    assert mean_ns(*frames(run.finish(), metric).values()) == pytest.approx(2000, abs=601)


@pytest.mark.parametrize(("budget", "periods"), [(100, 1), (100, 20), (3, 20)])
def test_sampling_does_not_lock_onto_a_period(light, budget, periods):
    period = "kernel k ns=10000 count=3 ; kernel k ns=90000"
    # Slowly at first, or a few early samples would stand for most of so short a run.
    run = light(
        f"repeat 40 {{ {period} ; sleep 10 }}", budget={"GRAPHSIGNAL_LIGHT_BUDGET": str(budget)}
    )
    run.do(f"repeat 1000 {{ repeat {periods} {{ {period} }} ; sleep 1 }}")
    frame = frames(run.finish())["k"]
    assert frame["value"] == pytest.approx(frame["samples"] * 30000, rel=0.3)
    # Five deviations, so that chance does not fail the test.
    assert abs(frame["value"] - frame["samples"] * 30000) <= 5 * frame["variance"] ** 0.5


def test_totals_never_go_down_when_a_kernel_becomes_faster(light):
    run = light()
    run.repeat_until("repeat 20 { kernel k ns=5000000 ; sleep 1 }", all_timed(run))
    seen = [frames(run.signals("?readable=1"))["k"]]
    for _ in range(3):
        run.repeat_until(
            "repeat 20 { kernel k ns=1000 count=5 ; sleep 1 }",
            lambda: frames(run.signals("?readable=1"))["k"]["timed"] > seen[-1]["timed"],
        )
        seen.append(frames(run.signals("?readable=1"))["k"])
    seen.append(frames(run.finish())["k"])
    for key in ("value", "samples", "counted", "timed", "estimated", "variance"):
        assert [frame[key] for frame in seen] == sorted(frame[key] for frame in seen), key


def test_a_rare_kernel_is_timed_soon_beside_a_common_one(light):
    run = light("repeat 200 { kernel common count=200 ; sleep 1 }", budget={})
    run.do("repeat 20 { kernel common count=2000 ; kernel rare ns=7000 ; sleep 20 }")
    rare = frames(run.finish())["rare"]
    assert rare["value"] == pytest.approx(20 * 7000, rel=0.001)


def test_what_was_never_timed_is_unknown(light):
    once = frames(light("kernel once ns=5000").finish())["once"]
    assert (once["samples"], once["timed"], once["estimated"], once["value"]) == (1, 0, 0, 0)


def test_idle_gaps_are_unknown_and_busy_time_is_the_estimate(light):
    run = light()
    run.repeat_until(STEP, all_timed(run))
    saved = run.finish()
    total = sum(saved.values(KERNELS).values())
    assert saved.number("cuda_device_kernel_nanoseconds") == pytest.approx(total, rel=0.001)
    assert not saved.series("cuda_device_idle_gap_nanoseconds")


# With stacks, timings start at up to three times the budget's pace, from an advance.
@pytest.mark.parametrize(("options", "pace"), [(["--no-stacks"], 1), ([], 3)])
def test_sampling_keeps_to_the_budget(light, options, pace):
    began = time.monotonic()
    line = "repeat 1000 { kernel k count=300 ; sleep 1 }"
    usual = light(line, options=options, budget={}).census()
    seconds = time.monotonic() - began
    # At 0.1%, a second pays for 200 samples of 5 us, and no sample costs less.
    assert 0 < usual["samples"] < 100 + 200 * pace * seconds
    assert light(line, options=options).census()["samples"] > 10 * usual["samples"] / pace


def test_samples_go_where_the_time_is(light):
    line = "repeat 1500 { kernel long ns=900000 ; kernel short ns=1000 count=30 ; sleep 1 }"
    found = frames(light(line, budget={"GRAPHSIGNAL_LIGHT_BUDGET": "0.3"}).finish())
    assert found["long"]["timed"] > found["short"]["timed"] > 0


def test_a_budget_of_zero_only_counts(light):
    run = light("graph 0 { kernel inside ns=900000 }", budget={"GRAPHSIGNAL_LIGHT_BUDGET": "0"})
    run.do(STEP, "repeat 100 { replay 0 ; sleep 1 }")
    assert set(run.census().values()) == {0}
    saved = run.finish()
    assert (saved.kernels(), list(saved.graphs().values())) == ({"big": 50, "small": 450}, [100])
