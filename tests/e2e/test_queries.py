"""The queries of /signals and /run."""

import json
import time
import urllib.error

import pytest

import fake_cuda
from harness import Signals

pytest_plugins = ["fake_cuda"]

KERNELS = "cuda_kernels_nanoseconds"


@pytest.mark.sanitized
def test_a_window_holds_the_recent_past_alone(cuda):
    run = cuda("kernel warm ; kernel k ns=90000 ; kernel k ns=10 ; copy device_to_host bytes=7")
    run.signals_when(lambda s: s.number("cuda_device_busy_nanoseconds") == 91_010)
    since = time.time_ns() + 2 * 10**9  # By then a moment after the first work is remembered.
    run.signals_when(lambda s: s["payload_ns"] > since + 10**9)
    run.send("kernel k ns=2000 count=5 grid=3 ; copy device_to_host bytes=100")
    run.signals_when(lambda s: s.number("cuda_device_busy_nanoseconds") == 101_010)

    query = f"?window={(time.time_ns() - since) // 10**6}ms"
    window = Signals(json.loads(run.get("/run" + query)))
    assert window["format"] == 1
    assert abs(window["start_ns"] - since) < 2 * 10**9
    assert window.number("cuda_device_busy_nanoseconds") == 10_000
    assert window.number("cuda_memcpy_bytes") == 100
    assert window.number("cuda_trace_coverage") == 1
    (frame,) = window.series(KERNELS)[0]["stats"]["frames"]
    assert (frame["name"], frame["value"], frame["samples"]) == ("k", 10_000, 5)
    assert (frame["min"], frame["max"], frame["extremes_bounded"]) == (1984, 2015, True)
    assert frame["durations"] == [1984, 5]
    assert [(v["samples"], v["min"], v["max"]) for v in frame["variants"]] == [(5, 2000, 2000)]

    whole = run.signals("?window=10m")
    assert whole["start_ns"] == run.signals()["start_ns"]
    assert whole.kernels() == {"warm": 1, "k": 7}
    run.finish()


@pytest.mark.sanitized
def test_name_pid_and_top_select(cuda):
    run = cuda(
        "spawn 1 { kernel child }",
        "pid ; kernel a ns=500 ; kernel b ns=400 ; kernel c ns=30 count=2 ; kernel d ns=1",
    )
    run.signals_when(lambda s: len(s.kernels()) == 5)
    (pid,) = fake_cuda.printed_pids(run)
    names = {metric["name"] for metric in run.signals("?name=cuda_g*s_nano%2A")["metrics"]}
    assert names == {"cuda_graphs_nanoseconds"}
    chosen = run.signals(f"?pid={pid}&top=2")
    assert chosen.values(KERNELS) == {"a": 500, "b": 400, "other": 61}
    assert chosen.kernels()["other"] == 3
    assert chosen.series("graphsignal_lost_records")
    run.finish()


@pytest.mark.sanitized
def test_a_bad_query_gets_400_and_the_reason(launch):
    run = launch("cat")
    for path, reason in {
        "/signals?window=11m": "window must be a duration",
        "/signals?window=0": "window must be a duration",
        "/signals?window=-1s": "window must be a duration",
        "/run?window=nan": "window must be a duration",
        "/signals?window": "window must be a duration",
        "/signals?top=0": "top must be a whole number from 1, not '0'",
        "/signals?pid=me": "pid must be a process id",
        "/signals?name=": "name must be a pattern",
        "/signals?name=a%00b": "NUL",
        "/signals?readable=%ff": "readable must be 0 or 1",
        "/signals?top=1&windw=5s": "unknown parameter 'windw'; this path takes: window name",
        "/trace?window=5s": "this path takes: last",
    }.items():
        with pytest.raises(urllib.error.HTTPError) as refusal:
            run.get(path)
        assert refusal.value.code == 400
        assert reason in json.load(refusal.value)["error"]
    run.finish()
