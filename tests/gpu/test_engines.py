"""Real vLLM and SGLang with dummy weights. Each engine's servers need about 75 GB together.

`-k vllm` or `-k sglang` picks one engine. The servers start once, and the tests read recordings.
"""

import itertools
import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from engine_loads import LONG_PROMPTS, MANY_USERS, ONE_USER
from engine_models import LLAMA_1B, LLAMA_8B
from engine_servers import SMALL_CACHE, Plan, serving
from engine_setups import ENGINES, SGLANG
from setups import AUTO, GRAPH, LIGHT, NODE

from documents import finding_ids, graphsignal, report

pytestmark = pytest.mark.alone

MODES = {"default": GRAPH, "light": LIGHT}
SECONDS = 5
REPEATS = 5


def plans_of(engine):
    # SGLang prepares a step while the last one runs, and so nearly keeps up even with the 1B model.
    serial = ("--disable-overlap-schedule",) if engine == SGLANG else ()
    plans = {("1B", "auto"): Plan(LLAMA_1B, AUTO), ("1B", "node"): Plan(LLAMA_1B, NODE)}
    for mode, setup in MODES.items():
        plans["1B", mode] = Plan(LLAMA_1B, setup)
        plans["8B", mode] = Plan(LLAMA_8B, setup)
        plans["cramped", mode] = Plan(LLAMA_1B, setup, SMALL_CACHE)
        plans["host-bound", mode] = Plan(LLAMA_1B, setup, flags=serial)
    return plans


class Fleet:
    """One engine's servers. Each recording is made when a test first asks for it."""

    def __init__(self, servers):
        self.servers = servers
        self._recorded = {}

    def record(self, name, mode, load, seconds=SECONDS, repeat=0):
        """Returns the recording's path, and what the engine's replies say that it served."""
        server = self.servers[name, mode]
        key = server, load, seconds, repeat
        if key not in self._recorded:
            title = f"recording{len(self._recorded)}"
            (path,), served = server.record(title, load, seconds)
            self._recorded[key] = path, served
        return self._recorded[key]

    def record_rounds(self, mode, rounds, repeat=0):
        """With a limit in seconds instead, a few users might start one more round on their own."""
        return self.record("8B", mode, replace(MANY_USERS, requests_each=rounds), 0, repeat)[0]

    def engine(self, name, mode, load):
        """The part of the report that is on the engine."""
        return report(self.record(name, mode, load)[0])["engine"]


@pytest.fixture(scope="module", params=ENGINES, ids=lambda engine: engine.name)
def fleet(request, tmp_path_factory):
    engine = request.param
    if not engine.is_at_hand():
        pytest.skip(f"needs {engine.title}, which `make engines` fetches")
    plans = plans_of(engine)
    distinct = list(dict.fromkeys(plans.values()))
    with serving(engine, distinct, tmp_path_factory.mktemp(engine.name)) as servers:
        yield Fleet({key: servers[distinct.index(plan)] for key, plan in plans.items()})


@pytest.mark.parametrize("mode", [*MODES, "auto", "node"])
@pytest.mark.parametrize("load", [ONE_USER, MANY_USERS, LONG_PROMPTS], ids=lambda load: load.name)
def test_a_recording_has_the_engines_own_count_of_tokens(fleet, mode, load):
    path, served = fleet.record("1B", mode, load, SECONDS if mode in MODES else 0)
    shown = report(path)
    assert served.generated_tokens == served.requests * load.answer_tokens
    assert shown["engine"]["generated_tokens"] == served.generated_tokens
    assert shown["engine"]["prompt_tokens"] == served.prompt_tokens
    assert shown["kernels"]


@pytest.mark.parametrize("mode", MODES)
def test_loads_that_differ_in_their_prompts_pass_in_every_pair(fleet, mode):
    """With the larger model, since the smaller one's pace follows the host's changing speed."""
    paths = [fleet.record_rounds(mode, 2, repeat) for repeat in range(REPEATS)]
    for before, after in itertools.permutations(paths, 2):
        result = json.loads(graphsignal("diff", "--json", "--fail-above=5", before, after).stdout)
        print(f"\n{mode}: GPU {result['gpu']}, wall {result['wall']}")
        assert result["unit"] == "token"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("name", "load", "limit"),
    [
        ("host-bound", ONE_USER, "cpu"),
        ("8B", MANY_USERS, "gpu_bandwidth"),
        ("8B", LONG_PROMPTS, "gpu_arithmetic"),
        ("8B", None, "no_requests"),
        ("cramped", MANY_USERS, "kv_cache"),
    ],
    ids=["cpu", "bandwidth", "arithmetic", "idle", "cache"],
)
def test_the_verdict_names_the_limit(fleet, mode, name, load, limit):
    verdict = fleet.engine(name, mode, load)["verdict"]
    print(f"\n{verdict}")
    # Only Hopper and newer GPUs tell bandwidth from arithmetic.
    is_told_apart = verdict["bandwidth_share"] is not None
    assert verdict["limit"] == ("gpu" if limit.startswith("gpu") and not is_told_apart else limit)
    if limit == "cpu":
        assert verdict["thread"]["pid"] == str(fleet.servers[name, mode].core_pid())


@pytest.mark.parametrize("mode", MODES)
def test_a_short_recording_has_the_same_use_of_bandwidth_as_a_longer_one(fleet, mode):
    short, long = (report(fleet.record_rounds(mode, n))["engine"]["verdict"] for n in (2, 4))
    if long["bandwidth_share"] is None:
        pytest.skip("needs a Hopper or newer GPU")
    print(f"\n{short}\n{long}")
    assert short["bandwidth_share"] == pytest.approx(long["bandwidth_share"], rel=0.05)


@pytest.fixture(scope="module")
def ended(fleet):
    """Ends the servers, so its tests come last. The cramped ones lose their engine to SIGKILL."""
    loaded, idle = (fleet.servers["cramped", mode] for mode in MODES)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(MANY_USERS.send, loaded.url, SECONDS)
        time.sleep(SECONDS / 2)
        for server in loaded, idle:
            os.kill(server.core_pid(), signal.SIGKILL)
        sending.exception()
    for server in set(fleet.servers.values()) - {loaded, idle}:
        server.terminate()
    for server in fleet.servers.values():
        server.await_end()
    return {key: report(server.head.saved_run) for key, server in fleet.servers.items()}


@pytest.mark.parametrize("mode", MODES)
def test_sigkill_to_the_engine_is_reported(ended, mode):
    failure = ended["cramped", mode]["findings"][0]
    print(f"\n{failure}")
    assert failure["id"] == "failed" and "ended by a signal" in failure["evidence"]


@pytest.mark.parametrize("mode", MODES)
def test_sigterm_to_the_server_is_not(ended, mode):
    faults = {"failed", "lost_records", "engine_down", "cuda_error", "nccl_error"}
    for name in "1B", "8B":
        assert not faults & set(finding_ids(ended[name, mode]))


@pytest.mark.parametrize("mode", MODES)
def test_a_whole_run_is_judged_without_its_start(ended, mode):
    verdict = ended["8B", mode]["engine"]["verdict"]
    print(f"\n{verdict}")
    assert verdict["limit"].startswith("gpu")
