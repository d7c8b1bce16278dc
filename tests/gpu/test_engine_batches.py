"""Time by batch size on real vLLM and SGLang, against what the engines say of their own steps.

With BATCHES_EVIDENCE=FOLDER, the recordings, a short trace of each and the servers' logs are kept
there. They show the order and the grids of the launches, which is all that a wrong sign needs.
"""

import lzma
import os
import urllib.request
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from engine_loads import LONG_PROMPTS, MANY_USERS, ONE_USER, Served
from engine_models import LLAMA_1B
from engine_servers import Plan, serving
from engine_setups import ENGINES, VLLM
from recording import recording_of
from setups import AUTO, GRAPH, LIGHT, NODE, NVTX

from documents import graphsignal, report
from harness import opener
from step_names import named_steps

pytestmark = pytest.mark.alone

SETUPS = {"default": GRAPH, "light": LIGHT, "auto": AUTO, "node": NODE}
# Tracing the nodes slows a graph down, so those two modes have other times.
TIMED_MODES = ["default", "light"]
NAMING = Plan(LLAMA_1B, NVTX, flags=("--profiler-config.profiler=cuda",))
DECODING = [ONE_USER, MANY_USERS]
LOADS = [*DECODING, LONG_PROMPTS]
SECONDS = 3
WITHIN = 0.05


def each(loads):
    return pytest.mark.parametrize("load", loads, ids=lambda load: load.name)


@dataclass(frozen=True)
class Recording:
    shown: dict
    served: Served

    @property
    def rows(self):
        return {(row["phase"], row["size"]): row for row in self.shown["engine"]["batches"]}

    def steps(self, phase):
        return sum(row["steps"] for row in self.rows.values() if row["phase"] == phase)


def keep(path, name):
    if folder := os.environ.get("BATCHES_EVIDENCE"):
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, f"{name}.xz").write_bytes(lzma.compress(path.read_bytes(), preset=2))


def record(server, name, load):
    (path,), served = server.record(name, load, SECONDS)
    keep(path, path.name)
    trace = path.with_suffix(".trace.json")
    # It waits for the records.
    with recording_of(server.head.process.pid, path.with_suffix(".traced.json")):
        replace(load, answer_tokens=min(4, load.answer_tokens)).send(server.url)
    graphsignal("trace", "--pid", server.head.process.pid, "--last=2s", "-o", trace)
    keep(trace, trace.name)
    print(f"\n{name}\n{graphsignal('report', path, env={'COLUMNS': '120'}).stdout}")
    return Recording(report("--top=0", path), served)


@pytest.fixture(scope="module", params=ENGINES, ids=lambda engine: engine.name)
def recordings(request, tmp_path_factory):
    """By mode and load. The mode "named", which vLLM alone has, also holds its step names."""
    engine = request.param
    if not engine.is_at_hand():
        pytest.skip(f"needs {engine.title}, which `make engines` fetches")
    plans = {mode: Plan(LLAMA_1B, setup) for mode, setup in SETUPS.items()}
    plans |= {"named": NAMING} if engine == VLLM else {}
    made = {}
    with serving(engine, list(plans.values()), tmp_path_factory.mktemp(engine.name)) as servers:
        for mode, server in zip(plans, servers, strict=True):
            if mode == "named":
                opener.open(urllib.request.Request(f"{server.url}/start_profile", b""), timeout=60)
            for load in LOADS:
                name = f"{engine.name}-{mode}-{load.name.replace(' ', '-')}"
                made[mode, load] = record(server, name, load)
            keep(server.head.log, f"{engine.name}-{mode}.log")
    return made


def vllms_own_steps(recordings, load):
    if ("named", load) not in recordings:
        pytest.skip("only vLLM names its steps in NVTX")
    return named_steps(recordings["named", load].shown)


def true_decode_ns(recordings, load):
    """Without step names, it is the time of the graph that the default mode replayed most."""
    if ("named", load) in recordings:
        return vllms_own_steps(recordings, load)["decode", load.users].gpu_mean_ns
    shapes = [v for graph in recordings["default", load].shown["graphs"] for v in graph["variants"]]
    return max(shapes, key=lambda shape: shape["ns"])["mean_ns"]


@each(LOADS)
def test_every_row_has_the_count_and_time_of_vllms_own_steps(recordings, load):
    truth = vllms_own_steps(recordings, load)
    rows = recordings["named", load].rows
    assert {kind: row["steps"] for kind, row in rows.items()} == {
        kind: steps.count for kind, steps in truth.items()
    }
    for kind, steps in truth.items():
        assert rows[kind]["gpu_mean_ns"] == pytest.approx(steps.gpu_mean_ns, rel=WITHIN), kind


@each(DECODING)
@pytest.mark.parametrize("mode", SETUPS)
def test_the_users_are_the_usual_batch(recordings, mode, load):
    recording = recordings[mode, load]
    usual = max(recording.rows.values(), key=lambda row: row["steps"])
    assert (usual["phase"], usual["size"]) == ("decode", load.users)
    assert not recording.shown["engine"]["batches_skipped"] and not recording.steps("unknown")


@pytest.mark.parametrize("mode", SETUPS)
def test_one_user_has_a_step_for_each_token(recordings, mode):
    recording = recordings[mode, ONE_USER]
    served = recording.served
    assert recording.rows["prefill", ONE_USER.prompt_tokens]["steps"] == served.requests
    # SGLang's overlapped scheduler may run one step more before it sees that a request has ended.
    assert 0 <= served.generated_tokens - recording.steps("decode") <= served.requests


@each(DECODING)
@pytest.mark.parametrize("mode", TIMED_MODES)
def test_a_decode_step_has_its_true_time(recordings, mode, load):
    row = recordings[mode, load].rows["decode", load.users]
    assert row["gpu_mean_ns"] == pytest.approx(true_decode_ns(recordings, load), rel=WITHIN)


@pytest.mark.parametrize("mode", SETUPS)
def test_long_prompts_show_as_prefill(recordings, mode):
    recording = recordings[mode, LONG_PROMPTS]
    rows = [row for row in recording.rows.values() if row["phase"] == "prefill"]
    tokens = sum(row["steps"] * row["tokens_mean"] for row in rows)
    assert tokens == pytest.approx(recording.served.prompt_tokens, rel=0.02)
    shares = [row["share"] for row in rows]
    # In so short a recording, light mode may have timed no step of a rare size.
    assert (mode == "light" and None in shares) or sum(shares) > 0.8
    others = [row["share"] or 0 for row in recording.rows.values() if row not in rows]
    assert sum(filter(None, shares)) > 4 * sum(others)


def test_light_modes_prefill_is_within_its_margin_of_the_default_modes(recordings):
    exact, light = (recordings[mode, LONG_PROMPTS].rows for mode in TIMED_MODES)
    kind = max(light, key=lambda kind: light[kind]["steps"] * kind[1] * (kind in exact))
    per_token = exact[kind]["gpu_mean_ns"] / exact[kind]["tokens_mean"]
    error = abs(light[kind]["gpu_mean_ns"] - per_token * light[kind]["tokens_mean"])
    print(f"\n{light[kind]}\n{exact[kind]}")
    assert error <= max(light[kind]["margin_ns"], WITHIN * light[kind]["gpu_mean_ns"])
