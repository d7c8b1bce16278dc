"""An engine's time by batch size in light mode, when only a few of its launches are timed."""

import json

import pytest
from recording import recording_of

from documents import MS, US, Document, frame, report, sampled, untimed
from engine_steps import ATTENTION, KV_WRITE, Llama, kernel
from light_runs import frames

pytest_plugins = ["fake_cuda", "light_runs"]

# It buys about as many timings on the stand-ins as the usual budget does on a GPU.
SPARSE = {"GRAPHSIGNAL_LIGHT_BUDGET": "0.03"}
ENGINE = {"process.pid": "7", "engine": "vLLM"}


def test_long_prompts_after_a_warm_up_show_as_prefill(light, tmp_path):
    llama = Llama()
    run = light(*(f"{line} ; sleep 5" for line in llama.warm_up()), budget=SPARSE)
    steps = {tokens: llama.step(tokens // 2000, tokens) for tokens in (2000, 4000, 6000)}
    load = [f"{steps[tokens] * 1} ; sleep 20" for tokens in (2000, 6000, 2000, 6000, 4000)]
    path = tmp_path / "load.json"
    with recording_of(run.process.pid, path):
        run.do(*load * 20)
    run.finish()
    rows = report(path)["engine"]["batches"]
    assert [row["tokens_mean"] for row in rows if row["gpu_mean_ns"]] == list(steps)
    for row in rows:  # A margin may be passed one time in twenty, and twice the margin hardly ever.
        error = abs(row["gpu_mean_ns"] - steps[row["tokens_mean"]].forward.ns)
        assert error <= 2 * row["margin_ns"]
    assert 0.97 < sum(row["share"] for row in rows) < 1


def test_a_kernel_that_grows_with_the_load_in_one_shape_is_timed_again(light):
    opening = kernel("_prepare_pos_seq_lens_kernel", 2)
    short = opening + kernel(ATTENTION, 132, 2 * US) * 2000
    products = kernel("product", 132, 100 * US) + kernel("product", 132, 700 * US)
    long = opening + (kernel(ATTENTION, 132, 150 * US) + products) * 4
    run = light(f"repeat 40 {{ {short.line} ; sleep 10 }}", budget=SPARSE)
    run.do(f"repeat 150 {{ {long.line} ; sleep 10 }}")
    assert frames(run.finish())[ATTENTION]["max"] == pytest.approx(150 * US, rel=0.02)


def test_a_timing_that_waited_for_another_stream_does_not_lengthen_decode_steps(light):
    layers = (kernel("product", 132, 100 * US) + kernel(KV_WRITE)) * 4

    def step(preparing_ns):
        opening = kernel("_prepare_pos_seq_lens_kernel", 2)
        return opening + kernel("add", 1, preparing_ns) + layers + kernel("_post_update_kernel")

    run = light(f"repeat 5 {{ {(step(US) * 8).line} ; sleep 5 }}", "sleep 300")
    run.do(f"repeat 40 {{ {(step(US) * 6 + step(700 * US)).line} ; sleep 5 }}")
    shown = report("-", input=json.dumps(run.finish()).encode())
    (row,) = shown["engine"]["batches"]
    assert row["gpu_mean_ns"] == pytest.approx(layers.ns + 3 * US, rel=0.02)


@pytest.mark.parametrize(
    ("earlier_ns", "other_steps"),
    [([100 * US], 0), ([800 * US, 6 * MS], 0), ([800 * US, 6 * MS], 250)],
    ids=["shorter contexts", "disturbed", "disturbed, and another size first"],
)
def test_a_decode_graph_does_not_keep_the_times_of_an_earlier_load(
    light, tmp_path, earlier_ns, other_steps
):
    def layers(attention_ns):
        return (kernel(KV_WRITE) + kernel(ATTENTION, 132, attention_ns // 4)) * 4

    def steps(attention_ns, count):
        opening, end = kernel("_prepare_pos_seq_lens_kernel", 2), kernel("_post_update_kernel")
        step = f"{opening.line} ; replay 0 ; {end.line} ; sleep 5"
        return f"update 0 {{ {layers(attention_ns).line} }} ; repeat {count} {{ {step} }}"

    run = light(f"{layers(US).line} ; graph 0 {{ {layers(US).line} }}")
    run.do(*(steps(ns, 10) for ns in earlier_ns * 2), "sleep 1500")
    other = kernel("_prepare_pos_seq_lens_kernel", 9) + layers(US) + kernel("_post_update_kernel")
    run.do(*[f"{other.line} ; sleep 5"] * other_steps)
    path = tmp_path / "load.json"
    with recording_of(run.process.pid, path):
        run.do(steps(800 * US, 150))
    run.finish()
    (row,) = report(path)["engine"]["batches"]
    assert row["steps"] == 150
    assert row["gpu_mean_ns"] == pytest.approx(layers(800 * US).ns + 2 * US, rel=0.02)


def served(*batches, kernels_ns=1000 * MS):
    document = Document().light([sampled("k", 1000, kernels_ns // 1000)])
    return document.add("engine_batches_nanoseconds", "profile", ENGINE, frames=list(batches))


@pytest.mark.parametrize(
    ("kernels_ns", "launches", "share"),
    [(700 * MS, 990, 0.9), (1400 * MS, 990, 0.9), (1800 * MS, 490, 0.5)],
    ids=["low total", "high total", "with launches before the first step"],
)
def test_shares_do_not_follow_the_error_of_the_kernels_total(kernels_ns, launches, share):
    document = served(sampled("prefill up to 2048", 100, 9 * MS), kernels_ns=kernels_ns)
    split = [frame("forward", launches, MS), frame("rest", 10, 10 * MS)]
    document.add("engine_launches_nanoseconds", "profile", ENGINE, frames=split)
    (row,) = document.report()["engine"]["batches"]
    assert row["share"] == pytest.approx(share)


def test_many_steps_without_a_time_are_not_hidden_behind_rare_ones():
    document = served(
        sampled("decode 31", 2, MS),
        sampled("decode 32", 500, MS),
        sampled("prefill up to 128", 50, 2 * MS),
        untimed("prefill up to 2048", 40),
    )
    shown = " ".join(document.shown("--top=3").split())
    assert "2048 tokens: 40 steps, time unknown" in shown and "batch 31" not in shown
    assert "decode ~50.2%, prefill at least ~10.0%." in shown
