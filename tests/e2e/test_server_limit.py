"""The verdict on what limits a server: on real runs, on chosen numbers, and live."""

import json
import lzma
import signal
import sys

import pytest
from recording import recording_of

import fake_cuda
from browser import CHROMIUM, Browser
from documents import GPU, MS, START, US, Document, S, finding_ids, frame, graphsignal, report
from documents import sampled as estimated
from fake_engine import Engine
from fake_nvml import FakeNvml
from harness import ROOT, Signals, wait_for
from stack_documents import add_stacks

VLLM = "vllm serve org/model"
SGLANG = "python -m sglang.launch_server --model-path org/model"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"


def real(name):
    return lzma.decompress((ROOT / f"tests/fixtures/vllm/{name}.json.xz").read_bytes())


@pytest.mark.parametrize(
    ("name", "limit", "findings"),
    [
        ("1b-one-user", "cpu", ["host_bound", "hidden_in_graphs"]),
        ("8b-mixed", "gpu", ["hidden_in_graphs"]),
        ("8b-mixed-again", "gpu", ["hidden_in_graphs"]),
        # Whole runs of the first release, whose totals include two minutes of starting.
        ("engine-killed", "cpu", ["failed", "lost_records"]),
        ("clean-stop", "unknown", ["hidden_in_graphs"]),
    ],
)
def test_real_runs_of_vllm(name, limit, findings):
    shown = report("-", input=real(name))
    assert (shown["engine"]["verdict"]["limit"], finding_ids(shown)) == (limit, findings)


def test_the_text_starts_with_the_verdict_and_says_it_once():
    text = graphsignal("report", "-", input=real("1b-one-user")).stdout
    assert text.splitlines()[3] == "What limits this server? The CPU."
    assert text.count("VLLM::EngineCor/main") == 1
    assert "enforce-eager" not in text and "Turn on" not in text


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_says_it_once(tmp_path):
    html = graphsignal("report", "--html", "-", input=real("1b-one-user")).stdout
    (tmp_path / "page.html").write_text(html)
    with Browser() as page:
        page.open((tmp_path / "page.html").as_uri())
        assert wait_for(lambda: page.texts("#verdict b")) == ["The CPU"]
        assert page.texts("#findings b") == ["Time is hidden in graphs"]


class Server(Document):
    """A recording of 10 s. With `start`, a whole run that took so many seconds to start."""

    def __init__(self, command=VLLM, light=False, start=0, idle=0):
        super().__init__(start + idle + 10)
        self.is_light, self.start, self.idle = light, start, idle
        self.is_sglang = "sglang" in command
        self.thread(1, command, 0)
        self.add("engine_scraped_nanoseconds", "counter", {}, total=(idle + 10) * S)
        self.add("engine_startup_nanoseconds", "counter", {}, total=start * S)

    def thread(self, pid, command, share):
        """Its start keeps it on a CPU throughout."""
        tags = {"process.pid": str(pid)}
        process = {"kind": "process", "tags": tags | {"process.root_pid": "1"}}
        process["attributes"] = {"process.command_line": command}
        process["first_seen_ts"] = START // S - (0 if self.start else 100)
        self.content["resources"].append(process | {"last_seen_ts": START // S + 999})
        for name, seconds in [
            ("process_threads_cpu_nanoseconds", self.start + 10 * share),
            ("engine_startup_cpu_nanoseconds", self.start),
        ]:
            frames = [{"name": "python/main", "value": int(seconds * S), "samples": 9}]
            self.add(name, "profile", tags, frames=frames)
        return self

    def readings(self, name, counts):
        counts = dict(sorted((bound, count) for bound, count in counts.items() if count))
        stats = {"count": sum(counts.values()), "sum": sum(k * n for k, n in counts.items())}
        stats |= {"min": 0, "max": max(counts), "bins": list(counts), "counts": [*counts.values()]}
        return self.add(f"engine_{name}", "histogram", {}, **stats)

    def load(self, running=1, seen=10, serving=10, queued=0, cache=31, preemptions=0):
        """Requests ran at `seen` of the readings, and some waited at `queued` of them."""
        counter = "sglang:num_retracted_requests" if self.is_sglang else "vllm:num_preemptions"
        self.add(counter, "counter", {}, total=preemptions)
        self.add("engine_serving_nanoseconds", "counter", {}, total=serving * S)
        self.readings("running_requests", {0: self.idle + 10 - seen, running: seen})
        self.readings("waiting_requests", {0: self.idle + 10 - queued, 7: queued})
        return self.readings("queued_cache_usage_percent", {cache: queued}) if queued else self

    def work(self, busy, thread=0.3, collectives=0, pid=7, graphs=False, seconds=10, **more):
        """Steps of 10 ms. The shares are of that time. A start adds 20 s of GPU work."""
        make, steps = estimated if self.is_light else frame, 100 * seconds
        work = [make("gemm", steps, int((busy - collectives) * 10 * MS))]
        work += [make(ALL_REDUCE, steps, int(collectives * 10 * MS))] if collectives else []
        gaps = {int((1 - busy) * 10 * MS): steps}
        if self.start:
            work.append(make("autotune", 20_000, MS))
            tags = {"process.pid": str(pid), "kind": "busy"}
            self.add("engine_startup_work_nanoseconds", "counter", tags, total=20 * S)
            gaps[(self.start + self.idle - 20) * S] = 1
        parts = {"graphs" if graphs else "kernels": work, "pid": pid, "rank": pid - 7, **more}
        _ = self.light(**parts) if self.is_light else self.process(gaps=gaps, **parts)
        return self.thread(pid, "worker", thread)

    def activity(self, bandwidth, tensor):
        for name, share in ("bandwidth", bandwidth), ("tensor", tensor):
            self.add(f"engine_gpu_{name}_nanoseconds", "counter", GPU, total=int(share * 10 * S))
        return self

    def verdict(self, **more):
        return self.report(**more)["engine"]["verdict"]


CASES = {
    "no_requests": lambda server: server.load(seen=0, serving=0),
    "cpu": lambda server: server.load().work(0.4, thread=0.97),
    "gpu": lambda server: server.load(31).work(0.95),
    "gpu_bandwidth": lambda server: server.load(31).work(0.95).activity(0.62, 0.12),
    "gpu_arithmetic": lambda server: server.load(3).work(0.95).activity(0.2, 0.7),
    "kv_cache": lambda server: server.load(11, queued=9, cache=95).work(0.4, thread=0.97),
    "communication": lambda server: (
        server.load().work(0.95, collectives=0.5).work(0.95, collectives=0.6, pid=8)
    ),
}


@pytest.mark.parametrize("light", [False, True])
@pytest.mark.parametrize("whole", [{}, {"start": 120, "idle": 300}], ids=["recording", "whole"])
@pytest.mark.parametrize("limit", CASES)
def test_each_limit_is_named(limit, whole, light):
    shown = CASES[limit](Server(light=light, **whole)).report()
    verdict = shown["engine"]["verdict"]
    assert verdict["limit"] == limit, verdict
    assert verdict["evidence"] and verdict["next_step"]
    assert finding_ids(shown) == (["host_bound"] if limit == "cpu" else [])


@pytest.mark.sanitized
def test_a_whole_run_is_measured_without_its_start_and_idle_time(build):
    verdict = CASES["cpu"](Server(start=120, idle=300)).verdict(build=build)
    assert verdict["gpu_share"] == pytest.approx(0.4, abs=0.02)
    assert verdict["thread"] == {
        "pid": "7",
        "name": "python/main",
        "share": pytest.approx(0.97, abs=0.04),
    }


def test_a_rank_that_waits_for_a_slow_thread_is_not_limited_by_communication():
    server = Server().load().work(0.98, collectives=0.7).work(0.4, 0.97, collectives=0.05, pid=8)
    assert server.verdict()["thread"]["pid"] == "8"


def test_collectives_that_other_kernels_hide_are_not_the_limit():
    server = Server().load().work(0.95, collectives=0.5)
    tags = next(m["tags"] for m in server.content["metrics"] if "device_busy" in m["name"])
    assert server.verdict()["limit"] == "communication"
    server.add("cuda_device_exposed_collective_nanoseconds", "counter", tags, total=S)
    assert server.verdict()["limit"] == "gpu"


@pytest.mark.parametrize(("whole", "limit"), [({}, "cpu"), ({"start": 120}, "unknown")])
def test_only_recordings_of_several_nodes_are_free_of_the_start(tmp_path, whole, limit):
    head = Server(**whole).load().work(0.98, collectives=0.7)
    head.add("vllm:generation_tokens", "counter", {}, total=1000)
    worker = Server(f"{VLLM} --headless", **whole).work(0.4, 0.97, collectives=0.05, pid=8)
    metrics = worker.content["metrics"]
    metrics[:] = [metric for metric in metrics if not metric["name"].startswith("engine_")]
    shown = report(head.save(tmp_path / "head.json"), worker.save(tmp_path / "worker.json"))
    assert shown["engine"]["verdict"]["limit"] == limit, shown["engine"]["verdict"]


def sample_idle_stacks(server):
    (sampled,) = [
        m for m in server.content["metrics"] if m["name"] == "cuda_stack_idle_nanoseconds"
    ]
    for line in sampled["stats"]["frames"]:
        line["samples"] = line["value"] // (10 * MS)
    server.add("cuda_sampled_nanoseconds", "counter", {"process.pid": "7"}, total=430 * S)


def test_the_lines_are_those_of_the_steps_and_not_of_the_wait_for_requests():
    def stack(*functions):
        path = "/venv/lib/python3.12/site-packages/vllm/v1/core.py"
        return [(name, path, 10 * number) for number, name in enumerate(functions, 1)]

    idle = [
        (stack("run_busy_loop", "_process_input_queue"), 300 * S),
        (stack("compile_or_warm_up_model", "execute_model", "capture"), 100 * S),
        (stack("run_busy_loop", "_process_engine_step", "schedule"), 4 * S),
        (stack("run_busy_loop", "_process_engine_step", "execute_model", "prepare"), 2 * S),
    ]
    server = add_stacks(CASES["cpu"](Server(start=120, idle=300)), {"process.pid": "7"}, idle=idle)
    sample_idle_stacks(server)
    named = "67% falls at schedule(), vllm/v1/core.py:30; 33% at prepare(), vllm/v1/core.py:40."
    assert named in server.verdict()["evidence"]
    assert "the GPU waits for the host in" not in server.shown()


def test_lines_are_not_named_for_stalls_that_the_verdict_leaves_out():
    compiling = [("run_batch", "/venv/lib/python3.12/site-packages/sglang/scheduler.py", 10)]
    server = CASES["cpu"](Server(SGLANG, start=120, idle=300))
    add_stacks(server, {"process.pid": "7"}, idle=[(compiling, 40 * S)])
    sample_idle_stacks(server)
    verdict = server.verdict()
    assert verdict["limit"] == "cpu" and "scheduler.py" not in verdict["evidence"]


@pytest.mark.parametrize(
    ("busy", "thread", "limit"), [(0.8, 0.88, "cpu"), (0.8, 0.78, "gpu"), (0.9, 0.97, "gpu")]
)
def test_the_busier_of_a_thread_and_a_gpu_with_room_is_the_limit(busy, thread, limit):
    assert Server(SGLANG).load().work(busy, thread).verdict()["limit"] == limit


@pytest.mark.parametrize(("active", "limit"), [(10, "gpu_bandwidth"), (15, "gpu")])
def test_the_bandwidth_that_other_programs_use_is_not_the_servers(active, limit):
    server = CASES["gpu_bandwidth"](Server(start=120, idle=300))
    verdict = server.add(
        "engine_gpu_active_nanoseconds", "counter", GPU, total=active * S
    ).verdict()
    assert verdict["limit"] == limit
    assert ("Other programs" in verdict["evidence"]) == (verdict["bandwidth_share"] is None)


@pytest.mark.parametrize(
    ("light", "busy", "active"),
    [(True, 0.8, 0.95), (False, 0.98, 1.18)],
    ids=["low estimate", "two more rounds in a window"],
)
def test_the_use_of_tensor_cores_is_of_nvmls_own_busy_time(light, busy, active):
    server = Server(light=light).load(3).work(busy).activity(0.2, 0.8 * active)
    server.add("engine_gpu_active_nanoseconds", "counter", GPU, total=int(active * 10 * S))
    assert server.verdict()["tensor_share"] == pytest.approx(0.8)


def test_a_busy_front_end_is_named():
    verdict = Server().load(31).work(0.4).thread(5, "api server", 0.99).verdict()
    assert verdict["thread"]["pid"] == "5" and "--api-server-count" in verdict["next_step"]


def test_a_cache_is_not_blamed_for_a_queue_of_another_cause():
    capped = Server(f"{VLLM} --max-num-seqs 7").load(7, queued=10).work(0.95).activity(0.6, 0.1)
    assert capped.verdict()["next_step"].startswith("Raise --max-num-seqs.")
    prefilling = Server().load(31, queued=10, cache=95).work(0.95).activity(0.2, 0.7)
    assert prefilling.verdict()["limit"] == "gpu_arithmetic"


def test_sglang_queues_before_its_cache_is_full():
    """SGLang 0.5.17 behaved so when it had room for 9 of 16 requests."""

    def limit(command):
        server = Server(command).load(9, queued=0).work(0.95)
        server.content["metrics"] = [
            metric for metric in server.content["metrics"] if "waiting" not in metric["name"]
        ]
        server.readings("waiting_requests", {0: 5, 7: 5})
        server.readings("queued_cache_usage_percent", {55: 1, 63: 1, 79: 2, 95: 1})
        return server.verdict()["limit"]

    assert limit(SGLANG) == "kv_cache"
    assert limit(f"{SGLANG} --max-running-requests 9") == "gpu"


@pytest.mark.parametrize("command", [VLLM, SGLANG])
def test_preemptions_show_a_small_cache_without_a_queue(command):
    verdict = Server(command).load(31, preemptions=40).work(0.95).verdict()
    assert verdict["limit"] == "kv_cache" and "40 times" in verdict["evidence"]


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        (Server().load().work(0.4, thread=0.1), "neither is clearly"),
        (Server().load().work(0.2, thread=0.97, coverage=0.5), "paused"),
        (Server().load(), "no GPU work"),
        (Server().load(seen=0, serving=0).work(0.9), "Yet its GPU was busy"),
        (Server().load(seen=0, serving=0, queued=9), "Yet requests were waiting"),
        (
            Server().load().work(0.95, graphs=True).work(0.95, graphs=True, pid=8),
            "hidden in graphs",
        ),
        (Server(f"{VLLM} -pp 2").load().work(0.4, thread=0.97), "another GPU or stage"),
        (Server(light=True).load().work(0.84, thread=0.88), "both are close to being the limit"),
        # Short bursts in every second, and a thread that polls between them.
        (Server(SGLANG, light=True).load(31, seen=3).work(0.3, thread=1), "came and went"),
    ],
    ids=[
        "no thread",
        "paused",
        "no GPU",
        "long prompt",
        "stuck",
        "graphs",
        "pipeline",
        "close",
        "bursts",
    ],
)
def test_it_says_why_it_cannot_tell(server, reason):
    verdict = server.verdict()
    assert verdict["limit"] == "unknown" and reason in verdict["evidence"]


def test_short_requests_in_quick_succession_are_no_gaps_of_the_host():
    """Each is one step of 4 ms, and the next comes 6 ms after it."""
    server = Server(SGLANG).load(seen=4).work(0.4, thread=1)
    server.add("sglang:e2e_request_latency_seconds", "histogram", {}, count=1000, sum=4.2)
    assert server.verdict()["limit"] == "gpu"


@pytest.mark.parametrize(
    ("limit", "command", "advised", "not_advised"),
    [
        ("cpu", VLLM, "More requests", "--"),
        ("cpu", f"{VLLM} --enforce_eager", "Remove --enforce-eager", "async"),
        ("cpu", f"{VLLM} --no-async-scheduling", "Remove --no-async-scheduling", "eager"),
        ("cpu", f"{SGLANG} --disable-overlap-schedule", "Remove --disable-overlap", "graph"),
        ("cpu", f"{SGLANG} --cuda-graph-backend-decode disabled", "decode disabled", "overlap"),
        ("cpu", f"{SGLANG} --cuda-graph-backend-decode=full", "More requests", "--"),
        ("gpu_bandwidth", VLLM, "--quantization fp8_per_tensor", "already"),
        ("gpu_bandwidth", f"{VLLM} -q awq", "--speculative-config", "quantization"),
        ("gpu_bandwidth", f"{VLLM}-FP8 --spec-method ngram", "More requests", "--"),
        ("gpu_bandwidth", f"{VLLM} --config a.yaml", "may have these already", "Remove"),
        ("gpu_bandwidth", "sh serve.sh", "may have these already", "Remove"),
        ("gpu_bandwidth", SGLANG, "--speculative-algorithm", "fp8_per_tensor"),
        ("gpu_arithmetic", f"{SGLANG} --disable-radix-cache", "Remove --disable-radix", "prefix"),
        ("kv_cache", VLLM, "Raise --gpu-memory-utilization", "bytes"),
        ("kv_cache", f"{VLLM} --kv-cache-memory-bytes=9", "Raise --kv-cache-memory", "utilization"),
        ("kv_cache", f"{VLLM} --gpu-memory-utilization .97 --kv-cache-dtype fp8", "Give", "--"),
        ("kv_cache", f"{SGLANG} --max-total-tokens 4096", "--max-total-tokens", "--mem-fraction"),
        ("kv_cache", f"{SGLANG} --kv-cache-dtype auto", "--kv-cache-dtype fp8_e4m3", "--max"),
        ("communication", f"{VLLM} -tp 2", "Lower --tensor-parallel-size", "custom"),
        ("communication", f"{SGLANG} --tp 2", "Lower --tp-size", "custom"),
    ],
)
def test_the_next_step_fits_the_command(limit, command, advised, not_advised):
    next_step = CASES[limit](Server(command)).verdict()["next_step"]
    assert advised in next_step and not_advised not in next_step


@pytest.mark.parametrize("command", [VLLM, SGLANG])
@pytest.mark.parametrize(("capability", "has_fp8"), [("8.0", False), ("8.9", True), ("12.0", True)])
def test_only_a_gpu_that_can_is_advised_to_compute_in_8_bits(command, capability, has_fp8):
    server = CASES["gpu"](Server(command)).gpu()
    server.content["resources"][-1]["attributes"]["compute_capability"] = capability
    assert ("--quantization" in server.verdict()["next_step"]) == has_fp8


def test_times_per_token_that_are_too_high_say_why():
    def text_of(name):
        return " ".join(graphsignal("report", "-", input=real(name)).stdout.split())

    assert "Its kernels show 1152 steps" in text_of("1b-one-user")
    assert "about 20% too high" in text_of("1b-one-user")
    assert "per generated token, all with the server's start" in text_of("clean-stop")
    assert "too high" not in text_of("8b-mixed") and "all with" not in text_of("8b-mixed")


def load_metrics(running, waiting=0, cache=0.0):
    gauges = {"num_requests_running": running, "num_requests_waiting": waiting}
    gauges["kv_cache_usage_perc"] = cache
    return "".join(f"# TYPE vllm:{name} gauge\nvllm:{name} {n}\n" for name, n in gauges.items())


BANDWIDTH_TOTALS = ["gpu_memory_bandwidth_nanoseconds", "engine_gpu_bandwidth_nanoseconds"]


def test_a_live_run_keeps_its_start_and_its_load_apart(launch, build, tmp_path):
    engine, nvml = Engine(tmp_path), FakeNvml(tmp_path, build)
    server = f"{engine.program('vllm')} serve --port {engine.port}"
    work = f"{fake_cuda.program(build)} 'kernel autotune ns={US} count=7'"
    run = launch(
        *["sh", "-c", f"exec 3<&0; {work} <&3 & {server}"],
        options=["--engine=vllm"],
        env=engine.env | nvml.environment() | fake_cuda.environment(build),
    )
    run.signals_when(lambda s: s.number("cuda_device_busy_nanoseconds"))

    def limit():
        return json.loads(run.get("/report"))["engine"]["verdict"]["limit"]

    engine.answer("/metrics", load_metrics(running=0))
    run.signals_when(lambda s: (s.number("engine_scraped_nanoseconds") or 0) > S, seconds=60)
    assert limit() == "no_requests"
    run.signals_when(lambda s: s.number("engine_gpu_bandwidth_nanoseconds") is not None)
    idle = {name: run.signals().number(name) for name in BANDWIDTH_TOTALS}
    engine.answer("/metrics", load_metrics(running=9, waiting=20, cache=0.97))
    wait_for(lambda: limit() == "kv_cache", 60)
    with recording_of(run.process.pid, tmp_path / "recording.json"):
        pass
    recorded = Signals(json.loads((tmp_path / "recording.json").read_text()))
    saved = run.finish()
    assert saved.number("engine_startup_work_nanoseconds", kind="busy") == 7 * US
    serving = saved.number("engine_serving_nanoseconds")
    assert S < serving < saved.number("engine_scraped_nanoseconds") - S
    # The stand-in always uses 55.75% of its bandwidth, and the idle seconds must not count.
    assert idle["engine_gpu_bandwidth_nanoseconds"] == 0 < idle["gpu_memory_bandwidth_nanoseconds"]
    # A recording has the GPU's activity up to its edges, however short it is.
    of_gpu, of_engine = map(recorded.number, BANDWIDTH_TOTALS)
    assert of_engine == of_gpu >= 0.5575 * 0.15 * S
    assert recorded.number("gpu_tensor_activity_nanoseconds") == pytest.approx(
        of_gpu * 40.125 / 55.75
    )


def test_the_end_of_a_recorded_load_is_no_reading_of_it(launch, tmp_path):
    engine, path = Engine(tmp_path), tmp_path / "recording.json"
    engine.answer("/metrics", load_metrics(running=32))
    run = launch(engine.program("vllm"), "serve", "--port", engine.port, env=engine.env)
    run.signals_when(lambda s: s.number("engine_scraped_nanoseconds") is not None, seconds=60)
    with recording_of(run.process.pid, path):
        began = run.signals().number("engine_scraped_nanoseconds")
        run.signals_when(lambda s: s.number("engine_scraped_nanoseconds") > began)
        engine.answer("/metrics", load_metrics(running=0))
    running = report(path)["engine"]["running"]
    assert (running["mean"], running["latest"]) == (32, 0)


SPINS_WHEN_TOLD = """
import time
print("ready")
input()
while time.thread_time() < 0.3:
    pass
print("spun")
input()
"""


def test_a_recording_has_a_threads_time_up_to_its_end(launch, tmp_path):
    run, path = launch(sys.executable, "-Suc", SPINS_WHEN_TOLD), tmp_path / "recording.json"
    run.await_output("ready")
    with recording_of(run.process.pid, path):
        run.send("go")
        run.await_output("spun")
    threads = Signals(json.loads(path.read_text())).values("process_threads_cpu_nanoseconds")
    assert 0.2 * S < sum(threads.values()) < 0.32 * S


def test_an_engine_that_is_slow_to_stop_was_not_down(launch, tmp_path):
    engine = Engine(tmp_path)
    engine.answer("/health")
    engine.answer("/metrics", load_metrics(running=0))
    server = f"{engine.program('vllm')} serve --port {engine.port}"
    run = launch("sh", "-c", f"trap '' TERM; {server}", options=["--engine=vllm"], env=engine.env)
    run.signals_when(lambda signals: signals.resources("engine"), seconds=60)
    run.process.terminate()
    engine.answer("/metrics", how="slow")
    engine.answer("/health", how=500)
    checks = engine.requests().count("/health None")
    wait_for(lambda: engine.requests().count("/health None") > checks + 2, 60)
    saved = run.finish()
    assert saved.number("engine_down_events") == 0
    assert not any("metrics are missing" in message for message in saved.messages())


SGLANG_ENDS = """
import os, signal, time
signal.signal(signal.SIGTERM, lambda *_: (print({!r}), os.kill(os.getpid(), signal.SIGKILL)))
print("ready")
time.sleep(60)
"""
CRASHED = "[2026-01-02 03:04:05] Subprocess scheduler_0 (pid=8) crashed with exit code -9. Trigg"
DRAINED = "[2026-01-02 03:04:05] Gracefully exiting... Remaining number of requests 0."


@pytest.mark.parametrize(
    ("engine", "last_words", "findings"),
    [("sglang", DRAINED, []), ("sglang", CRASHED, ["failed"]), ("vllm", DRAINED, ["failed"])],
)
def test_sglang_stops_by_killing_itself(launch, engine, last_words, findings):
    run = launch(sys.executable, "-uc", SGLANG_ENDS.format(last_words))
    run.await_output("ready")
    run.process.terminate()
    saved = run.finish(-signal.SIGKILL)
    saved["resources"].append({"kind": "engine", "tags": {"engine.name": engine}, "attributes": {}})
    shown = report("-", input=json.dumps(saved).encode())
    assert finding_ids(shown) == findings
    assert any("signal 9" in error["message"] for error in shown["errors"]) == bool(findings)


@pytest.mark.parametrize(
    ("name", "limit", "evidence", "passes"),
    [
        ("1b-one-user", "cpu", "sglang::schedul/main", 2056),
        ("8b-32-users", "gpu_bandwidth", "busy for 98%", 518),
        ("1b-32-users-light", "cpu", "ran for 88%", 1816),
    ],
)
def test_real_runs_of_sglang(name, limit, evidence, passes):
    """Its scheduler polled while idle, as it does by default."""
    shown = report(ROOT / f"tests/fixtures/sglang/{name}.json.gz")
    verdict = shown["engine"]["verdict"]
    assert verdict["limit"] == limit and evidence in verdict["evidence"]
    assert (shown["steps"]["source"], shown["steps"]["count"]) == ("engine", passes)


def test_wall_times_of_iterations_say_what_they_leave_out():
    text = graphsignal("report", ROOT / "tests/fixtures/sglang/8b-32-users.json.gz").stdout
    assert "The wall times leave out 7 that held prompts" in " ".join(text.split())
